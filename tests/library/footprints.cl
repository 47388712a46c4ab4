/* Kernels with the common ways of indexing. They use only integers, which every device computes
 * alike, and all take the same parameters. */

kernel void product(global uint *a, global uint *b, global uint *c, global uint *d, int n) {
    int x = get_global_id(0), y = get_global_id(1);
    uint sum = 0;
    for (int k = 0; k < n; k++)
        sum += a[y * n + k] * b[k * n + x];
    c[y * n + x] = sum;
}

kernel void bodies(global uint *a, global uint *b, global uint *c, global uint *d, int n) {
    int i = get_global_id(0);
    uint force = 0;
    for (int j = 0; j < get_global_size(0); j++)
        force += (a[j] - a[i]) / (1 + abs_diff(a[i], a[j]) % 1000);
    b[i] = force;
}

kernel void sparse_rows(global uint *a, global uint *b, global uint *c, global uint *d, int n) {
    int row = get_global_id(0);
    uint sum = 0;
    for (uint k = a[row]; k < a[row + 1]; k++)
        sum += k * c[b[k]];
    d[row] = sum;
}

/* A group of 16 takes two steps in time, which leaves it 12 results. */
kernel void time_steps(global uint *a, global uint *b, global uint *c, global uint *d, int n) {
    local uint cells[16];
    int me = get_local_id(0), i = get_group_id(0) * 12 + me - 2;
    cells[me] = a[clamp(i, 0, n * n - 1)];
    for (int step = 0; step < 2; step++) {
        barrier(CLK_LOCAL_MEM_FENCE);
        uint next = cells[max(me - 1, 0)] + 2 * cells[me] + 3 * cells[min(me + 1, 15)];
        barrier(CLK_LOCAL_MEM_FENCE);
        cells[me] = next;
    }
    if (me >= 2 && me < 14)
        b[i] = cells[me];
}

kernel void histogram(global uint *a, global uint *b, global uint *c, global uint *d, int n) {
    local uint bins[16];
    int me = get_local_id(0);
    bins[me] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_inc(&bins[a[get_global_id(0)] % 16]);
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_add(&b[me], bins[me]);
}

kernel void transpose(global uint *a, global uint *b, global uint *c, global uint *d, int n) {
    int x = get_global_id(0), y = get_global_id(1);
    b[x * n + y] = a[y * n + x];
}

kernel void fields(global uint *a, global uint *b, global uint *c, global uint *d, int n) {
    int i = get_global_id(0);
    for (int f = 0; f < 3; f++)
        b[f * n + i] += a[f * n + i] * a[3 * n + i];
}

kernel void along_z(global uint *a, global uint *b, global uint *c, global uint *d, int n) {
    int i = get_global_id(1) * n + get_global_id(0);
    uint sum = 0;
    for (int z = 0; z < 5; z++)
        b[z * n * n + i] = sum += a[z * n * n + i];
}

kernel void grid_stride(global uint *a, global uint *b, global uint *c, global uint *d, int n) {
    for (int i = get_global_id(0); i < n * n - 5; i += get_global_size(0))
        b[i] = 3 * a[i] + 1;
}

kernel void column_sums(global uint *a, global uint *b, global uint *c, global uint *d, int n) {
    int x = get_global_id(0);
    uint sum = 0;
    for (int y = 0; y < n; y++)
        sum += a[y * n + x];
    b[x] = sum;
}

/* Row 10 is the pivot. */
kernel void eliminate(global uint *a, global uint *b, global uint *c, global uint *d, int n) {
    int y = get_global_id(0);
    if (y <= 10)
        return;
    uint factor = a[y * n + 10];
    for (int x = 0; x < n; x++)
        a[y * n + x] -= factor * a[10 * n + x];
}

kernel void flag(global uint *a, global uint *b, global uint *c, global uint *d, int n) {
    int i = get_global_id(0);
    b[i] = a[i] / 2;
    if (i == 1000)
        c[1] = 1;
    if (a[i] == 12345)
        c[0] = 1;
}

kernel void greatest(global uint *a, global uint *b, global uint *c, global uint *d, int n) {
    atomic_max(b, a[get_global_id(0)]);
}

kernel void twice(global uint *a, global uint *b, global uint *c, global uint *d, int n) {
    int i = get_global_id(0);
    b[i] = a[i] + 1;
    b[i] *= a[i];
}

kernel void window(global uint *a, global uint *b, global uint *c, global uint *d, int n) {
    int x = get_global_id(0), y = get_global_id(1);
    b[y * n + x] = a[y * n + x] + x * y;
}

kernel void optional(global uint *a, global uint *b, global uint *c, global uint *d, int n) {
    int i = get_global_id(0);
    c[i] = (a ? a[i] : 5) + (b ? b[i] : 7);
}

/* What a work-item is told of its place, along each dimension. */
kernel void places(global uint *a, global uint *b, global uint *c, global uint *d, int n) {
    size_t i = 0;
    for (int k = 2; k >= 0; k--)
        i = i * get_global_size(k) + get_group_id(k) * get_local_size(k) + get_local_id(k);
    for (int k = 0; k < 3; k++) {
        ulong id = get_global_id(k), offset = get_global_offset(k);
        vstore4((uint4)(id, id >> 32, offset, offset >> 32), 3 * i + k, a);
    }
}
