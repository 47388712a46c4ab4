/* Follows prelude.cl, and adds the global offset of a range that has one. */
#if CLF_ORIGIN_0 || CLF_ORIGIN_1 || CLF_ORIGIN_2

/* A constant that was folded into the kernel's arithmetic could round differently. */
CLF_INLINE size_t clf_origin(uint d) {
    size_t origin = d < CLF_DIMENSIONS ? (size_t)CLF_OF(CLF_ORIGIN, d) : 0;
    return origin ? origin + clf_hidden_zero() : 0;
}

/* A launch's own offset includes the origin, unless it carries another number instead. */
CLF_INLINE size_t clf_missing_origin(uint d) {
    return d != CLF_LONG_DIMENSION && clf_is_carrier(d) ? clf_origin(d) : 0;
}

CLF_INLINE size_t clf_offset_global_id(uint d) {
    return d < CLF_DIMENSIONS ? clf_global_id(d) + clf_missing_origin(d) : 0;
}

CLF_INLINE size_t clf_offset_group_id(uint d) {
    if (d != CLF_AXIS)
        return clf_group_id(d);
    return clf_own_group(d) +
           clf_in_groups(clf_start(d) + clf_missing_origin(d) - clf_origin(d), d);
}

#if __OPENCL_C_VERSION__ >= 200
CLF_INLINE size_t clf_place(uint d) {
    return clf_offset_global_id(d) - clf_origin(d);
}

CLF_INLINE size_t clf_offset_linear_id(void) {
    return (clf_place(2) * clf_global_size(1) + clf_place(1)) * clf_global_size(0) + clf_place(0);
}
#undef get_global_linear_id
#define get_global_linear_id clf_offset_linear_id
#endif

#undef get_global_id
#undef get_global_offset
#undef get_group_id
#define get_global_id clf_offset_global_id
#define get_global_offset clf_origin
#define get_group_id clf_offset_group_id
#endif
