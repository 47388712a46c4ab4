/* The kernels of the random programs. Each takes its buffers, and then two numbers. They use only
 * integers, so that all drivers agree. */

kernel void pointwise(global uint *out, global const uint *a, global const uint *b, uint n,
                      uint k) {
    size_t i = get_global_id(0);
    out[i] = a[i] * k + (b[i] >> 1) + (uint)i;
}

/* The range may pass n. Some of the output keeps its old values. */
kernel void guarded(global uint *out, global const uint *in, uint n, uint k) {
    size_t i = get_global_id(0);
    if (i < n && (in[i] & 4))
        out[i] = in[i] ^ k;
}

kernel void in_place(global uint *a, uint n, uint k) {
    size_t i = get_global_id(0);
    a[i] = a[i] * k + (uint)i;
}

kernel void strided(global uchar *out, global const uint *in, uint stride, uint k) {
    size_t i = get_global_id(0);
    out[i * stride] = (uchar)((in[i] * k) >> 24);
}

kernel void stencil(global uint *out, global const uint *in, int width, int height) {
    int x = get_global_id(0), y = get_global_id(1);
    out[y * width + x] = in[y * width + max(x - 1, 0)] + 3 * in[y * width + min(x + 1, width - 1)] +
                         5 * in[max(y - 1, 0) * width + x] +
                         8 * in[min(y + 1, height - 1) * width + x];
}

kernel void histogram(global uint *bins, global const uint *in, uint n, uint k) {
    uint value = in[get_global_id(0)];
    atomic_add(&bins[value % n], value ^ k);
}

/* n is a power of two and k is odd, so no two work-items meet. */
kernel void scatter(global uint *out, global const uint *in, uint n, uint k) {
    uint i = get_global_id(0);
    out[(i * k) & (n - 1)] = in[i];
}

kernel void look_up(global uint *out, global const uint *in, constant uint *table, uint n, uint k) {
    size_t i = get_global_id(0);
    out[i] = table[in[i] % n] + k;
}

kernel void reverse(global uint *out, global const uint *in, uint n, uint k, local uint *group) {
    size_t i = get_global_id(0), j = get_local_id(0);
    group[j] = in[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[i] = group[get_local_size(0) - 1 - j] + k * (uint)get_group_id(0);
}

/* It is given one buffer twice, and the range ends at n or before. */
kernel void shift(global uint *to, global const uint *from, uint n, uint k) {
    size_t i = get_global_id(0);
    to[i + n] = from[i] + k;
}

kernel void ids(global uint *out, uint n, uint k) {
    size_t x = get_global_id(0) - get_global_offset(0);
    size_t y = get_global_id(1) - get_global_offset(1);
    size_t z = get_global_id(2) - get_global_offset(2);
    size_t mixed = get_global_id(0) + 3 * get_global_id(1) + 5 * get_global_id(2) +
                   7 * get_group_id(0) + 11 * get_group_id(1) + 13 * get_group_id(2) +
                   17 * get_num_groups(0) + 19 * get_num_groups(1) + 23 * get_num_groups(2);
    out[(z * get_global_size(1) + y) * get_global_size(0) + x] = (uint)mixed * k;
}

kernel void from_image(global uint *out, read_only image2d_t in, uint width, uint k) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    out[at.y * width + at.x] = as_uint(convert_uchar4(read_imageui(in, at))) + k;
}

kernel void to_image(write_only image2d_t out, global const uint *in, uint width, uint k) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    write_imageui(out, at, convert_uint4(as_uchar4(in[at.y * width + at.x] + k)));
}
