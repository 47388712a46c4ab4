/* Goes before a user's kernel, and makes each work-item function answer for the whole range when a
 * launch is only a box of it. The CLF_ macros hold the clf_layout of plan/grid.h. Where `d` is a
 * constant, as it nearly always is, each function folds to a line or less. */

#define CLF_NOWHERE 3
#define CLF_IN_BUILD 4
#define CLF_INLINE __attribute__((always_inline))
#define CLF_OF(name, d) ((d) == 0 ? name##_0 : (d) == 1 ? name##_1 : name##_2)

CLF_INLINE int clf_is_carrier(uint d) {
    return CLF_CARRIERS >> d & 1;
}

/* Every launch has three dimensions, so this is 0, but no compiler can know that. */
CLF_INLINE size_t clf_hidden_zero(void) {
    return (size_t)get_work_dim() - 3;
}

/* For a launch of under 65535 work-items along x and y, PoCL tells its optimiser that every offset
 * and id is under that too, which gives wrong results. Multiplying by a 1 that could be any number
 * keeps the optimiser from using it. */
CLF_INLINE size_t clf_unbounded(size_t value, uint d) {
    return CLF_LARGE >> d & 1 ? value * (1 + clf_hidden_zero() * (size_t)0x9E3779B97F4A7C15UL)
                              : value;
}

CLF_INLINE size_t clf_offset(uint d) {
    return clf_unbounded(get_global_offset(d), d);
}

CLF_INLINE size_t clf_own_group(uint d) {
    return d == 2 ? clf_unbounded(get_group_id(d), d) : get_group_id(d);
}

/* The first id of this launch. */
CLF_INLINE size_t clf_start(uint d) {
#if CLF_LONG_DIMENSION != CLF_NOWHERE /* rusticl 22 crashes on dimension 3, even in dead code. */
    if (d == CLF_LONG_DIMENSION)
        return (clf_offset(CLF_HIGH_IN) << 30) + clf_offset(d);
#endif
    return clf_is_carrier(d) ? 0 : clf_offset(d);
}

CLF_INLINE size_t clf_global_id(uint d) {
    if (d >= CLF_DIMENSIONS)
        return 0;
    if ((CLF_LARGE | CLF_CARRIERS) >> d & 1)
        return clf_start(d) + clf_own_group(d) * get_local_size(d) + get_local_id(d);
    return get_global_id(d);
}

CLF_INLINE size_t clf_global_size(uint d) {
    if (d >= CLF_DIMENSIONS)
        return 1;
    uint place = CLF_OF(CLF_SIZE_IN, d);
    /* A constant that was folded into the kernel's arithmetic could round differently. */
    if (place == CLF_IN_BUILD)
        return CLF_OF(CLF_SIZE, d) + clf_hidden_zero();
    return place == CLF_NOWHERE ? get_global_size(d) : clf_offset(place);
}

/* A GPU divides far faster in 32 bits. */
CLF_INLINE size_t clf_in_groups(size_t items, uint d) {
    return d == CLF_LONG_DIMENSION ? items / get_local_size(d)
                                   : (uint)items / (uint)get_local_size(d);
}

/* A kernel that asks about groups has launches of whole groups, broken only along the cut. */
CLF_INLINE size_t clf_group_id(uint d) {
    if (d >= CLF_DIMENSIONS)
        return 0;
    return clf_own_group(d) + (d == CLF_AXIS ? clf_in_groups(clf_start(d), d) : 0);
}

CLF_INLINE size_t clf_num_groups(uint d) {
    if (d >= CLF_DIMENSIONS)
        return 1;
    return CLF_OF(CLF_SIZE_IN, d) == CLF_NOWHERE ? get_num_groups(d)
                                                 : clf_in_groups(clf_global_size(d), d);
}

CLF_INLINE size_t clf_global_offset(uint d) {
    return 0 * d;
}

CLF_INLINE uint clf_work_dim(void) {
    return CLF_DIMENSIONS;
}

#if __OPENCL_C_VERSION__ >= 200
CLF_INLINE size_t clf_global_linear_id(void) {
    return (clf_global_id(2) * clf_global_size(1) + clf_global_id(1)) * clf_global_size(0) +
           clf_global_id(0);
}
#undef get_global_linear_id
#define get_global_linear_id clf_global_linear_id
#endif

CLF_INLINE long clf_plane(void) {
    return (long)get_group_id(2);
}

/* Where the kernel can't tell, a launch may be rounded up to whole groups. */
typedef ulong4 clf_counts;

CLF_INLINE int clf_is_filler(uint d, ulong real) {
    size_t place = get_group_id(d) * get_local_size(d) + get_local_id(d);
    return d >= CLF_DIMENSIONS       ? 0
           : d == CLF_LONG_DIMENSION ? place >= real
                                     : (uint)place >= (uint)real;
}

CLF_INLINE int clf_is_skipped(clf_counts real) {
    return clf_is_filler(0, real.x) || clf_is_filler(1, real.y) || clf_is_filler(2, real.z);
}

#if CLF_GUARDED
#define CLF_GUARD                                                                                  \
    if (clf_is_skipped(clf_real))                                                                  \
        return;
#else
#define CLF_GUARD
#endif

/* The kernel is given these parameters and statements for each __global pointer. They move it from
 * the start of the tile's buffer to where the start of the array would be. The cast is for a
 * pointer that is itself const. */
typedef long clf_distance;
typedef __global char *clf_bytes;
#if CLF_PER_PLANE
#define CLF_PARAMETERS(i) clf_distance clf_shift_##i, clf_distance clf_pitch_##i,
#define CLF_ARGUMENTS 0, 0,
#define CLF_MOVE(i, pointer) *(clf_bytes *)&pointer += clf_shift_##i + clf_plane() * clf_pitch_##i;
#else
#define CLF_PARAMETERS(i) clf_distance clf_shift_##i,
#define CLF_ARGUMENTS 0,
#define CLF_MOVE(i, pointer) *(clf_bytes *)&pointer += clf_shift_##i;
#endif

/* An #if can give a parameter another type on another device. This fails the build there. */
#define CLF_SIZED(i, pointer, size)                                                                \
    typedef char clf_type_differs_between_devices_##i[sizeof(*pointer) == size ? 1 : -1];

#undef get_global_id
#undef get_global_size
#undef get_global_offset
#undef get_group_id
#undef get_num_groups
#undef get_work_dim
#define get_global_id clf_global_id
#define get_global_size clf_global_size
#define get_global_offset clf_global_offset
#define get_group_id clf_group_id
#define get_num_groups clf_num_groups
#define get_work_dim clf_work_dim
