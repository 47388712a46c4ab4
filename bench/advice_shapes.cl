/* A work-group sums a block of GROUP * RUN numbers, and leaves a partial sum for each work-item. */
#define GROUP 256
#define RUN 256

/* Neighbouring work-items read neighbouring numbers. */
uint sum_interleaved(global const uint *block) {
    uint sum = 0;
    for (int i = 0; i < RUN; i++)
        sum += block[i * GROUP + get_local_id(0)];
    return sum;
}

/* Each work-item reads a run of its own, as vectors. */
uint sum_run(global const uint *block) {
    uint16 sums = 0;
    for (int i = 0; i < RUN / 16; i++)
        sums += vload16(i, block + get_local_id(0) * RUN);
    uint8 eight = sums.lo + sums.hi;
    uint4 four = eight.lo + eight.hi;
    return four.x + four.y + four.z + four.w;
}

kernel void interleaved(global const uint *src, global uint *dst) {
    dst[get_global_id(0)] = sum_interleaved(src + get_group_id(0) * GROUP * RUN);
}

kernel void runs(global const uint *src, global uint *dst) {
    dst[get_global_id(0)] = sum_run(src + get_group_id(0) * GROUP * RUN);
}

/* A CPU's compiler defines the name of its architecture. */
kernel void either(global const uint *src, global uint *dst) {
#if defined(__x86_64__) || defined(__aarch64__)
    dst[get_global_id(0)] = sum_run(src + get_group_id(0) * GROUP * RUN);
#else
    dst[get_global_id(0)] = sum_interleaved(src + get_group_id(0) * GROUP * RUN);
#endif
}
