/* The fuzz target's seeds are the slices of these. After a change of format, make each again:
 * build/slicer/clfleet-slicer clang-16 NAME --target=spir64 <seeds.cl >../fuzz/seeds/slice/NAME */

kernel void loops(global float *out, global const float *in, int n, int2 step, local int *shared) {
    int x = get_global_id(0), y = get_global_id(1);
    for (int i = x; i < n; i += get_global_size(0)) {
        global const float *row = in + mad24(clamp(y - 1, 0, n), n, i);
        for (uint k = 0; k<step.y && * row> 0; k++)
            shared[get_local_id(0) ^ k] = *row++;
        out[y * n + i / 2 + (i % step.x << 1)] = 0;
    }
}

kernel void atomics(global uint *counts, global uchar *data, ulong n, global uint *flag) {
    const int offsets[] = {-2, 0, 5};
    local uchar tile[32];
    size_t i = get_group_id(1) * get_local_size(1) + get_global_offset(0) + get_work_dim();
    async_work_group_copy(tile, data + i, n & 31, 0);
    atomic_max(counts + (data[i + offsets[i % 3]] >> 2), 1);
    global uint *chosen = i < n / get_num_groups(0) ? flag : counts;
    if (flag)
        *chosen = 1;
}
