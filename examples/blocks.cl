/* The running sum of a block, by one work-group of 256. Each work-item has `each` elements. */
__attribute__((reqd_work_group_size(256, 1, 1))) kernel void
accumulate(global const uint *block, global uint *sums, uint each) {
    local uint totals[256];
    uint id = get_local_id(0), sum = 0;
    for (uint i = id * each; i < (id + 1) * each; i++)
        sum += block[i];
    totals[id] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);

    sum = 0;
    for (uint other = 0; other < id; other++)
        sum += totals[other];
    for (uint i = id * each; i < (id + 1) * each; i++)
        sums[i] = sum += block[i];
}
