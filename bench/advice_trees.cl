/* Each work-group sums its numbers by a tree in local memory. */
#define GROUP 256
#define IN_GROUPS __attribute__((reqd_work_group_size(GROUP, 1, 1)))

/* Adds the upper `half_size` sums to the lower. */
#define FOLD(half_size)                                                                            \
    if (me < (half_size))                                                                          \
        sums[me] += sums[me + (half_size)];

#define WAIT_AND_FOLD(half_size)                                                                   \
    barrier(CLK_LOCAL_MEM_FENCE);                                                                  \
    FOLD(half_size)

#define FOLD_TO_32                                                                                 \
    WAIT_AND_FOLD(128)                                                                             \
    WAIT_AND_FOLD(64)                                                                              \
    WAIT_AND_FOLD(32)

#define FOLD_LAST(fold) fold(16) fold(8) fold(4) fold(2) fold(1)

kernel void any_size(global const uint *src, global uint *dst) {
    local uint sums[GROUP];
    uint me = get_local_id(0);
    sums[me] = src[get_global_id(0)];
    for (uint half_size = get_local_size(0) / 2; half_size > 0; half_size /= 2) {
        WAIT_AND_FOLD(half_size)
    }
    if (me == 0)
        dst[get_group_id(0)] = sums[0];
}

IN_GROUPS kernel void fixed_size(global const uint *src, global uint *dst) {
    local uint sums[GROUP];
    uint me = get_local_id(0);
    sums[me] = src[get_global_id(0)];
    FOLD_TO_32
    FOLD_LAST(WAIT_AND_FOLD)
    if (me == 0)
        dst[get_group_id(0)] = sums[0];
}

/* WRONG, and here to show it: this trusts the first 32 work-items to run in step. */
IN_GROUPS kernel void racy(global const uint *src, global uint *dst) {
    local volatile uint sums[GROUP];
    uint me = get_local_id(0);
    sums[me] = src[get_global_id(0)];
    FOLD_TO_32
    FOLD_LAST(FOLD)
    if (me == 0)
        dst[get_group_id(0)] = sums[0];
}

/* Each work-item first sums 64 numbers by itself, so there are 64 times fewer trees. */
IN_GROUPS kernel void serial_first(global const uint4 *src, global uint *dst) {
    local uint sums[GROUP];
    uint me = get_local_id(0);
    uint4 four = 0;
    for (int i = 0; i < 16; i++)
        four += src[(get_group_id(0) * 16 + i) * GROUP + me];
    sums[me] = four.x + four.y + four.z + four.w;
    FOLD_TO_32
    FOLD_LAST(WAIT_AND_FOLD)
    if (me == 0)
        dst[get_group_id(0)] = sums[0];
}
