/* Erosion and dilation by a footprint, one member at a time. NAN_IS_LEAST says which it is. */

#if HAS_HEIGHTS
#define NEUTRAL ((WORK)(NAN_IS_LEAST ? INFINITY : -INFINITY))
#define restore(value) (value)

INLINE work prepare(WIDE(IN) input) {
    return CONVERT(input, REAL);
}

/* A NaN replaces the result, and nothing replaces a NaN. */
INLINE work take(work result, work value, NUMBERS REAL *height) {
    value = NAN_IS_LEAST ? value - *height : value + *height;
    return (NAN_IS_LEAST ? value < result : value > result) | (value != value) ? value : result;
}
#else
#define WORK_LEAST ((WORK)-1 < 0 ? WORK_TOP_BIT : (WORK)0)
#define NEUTRAL ((WORK)(NAN_IS_LEAST ? ~WORK_LEAST : WORK_LEAST))
#define take(result, value, height) fold(result, value)
#endif

#if !FOLDS_LAYERS
INLINE void make_run(view v, NUMBERS REAL *weights, WIDE(VALUE) results[RUN]) {
    work folded[RUN];
#pragma unroll
    for (int i = 0; i < RUN; i++)
        folded[i] = NEUTRAL;
#define TAKE(z, y, x, index)                                                                       \
    _Pragma("unroll") for (int i = 0; i < RUN; i++) folded[i] =                                    \
        take(folded[i], AT(v, z, y + i, x), weights + index);
        /* A plain kernel that applies the border to each element would be slow to compile unrolled.
         */
#if defined(EACH_ELEMENT) && (SHAPE != SHAPE_PLAIN || IS_SMALL)
    EACH_ELEMENT(TAKE)
#else
#pragma unroll 1
    for (int c = 0, index = 0; c < CHORDS; c++) {
        const chord own = find_chords(weights)[c];
#pragma unroll 1
        for (int y = own.top; y < own.end; y++, index++) {
            TAKE(own.z, y, own.x, index)
        }
    }
#endif
#undef TAKE
#pragma unroll
    for (int i = 0; i < RUN; i++)
        results[i] = restore(folded[i]);
}
#endif
