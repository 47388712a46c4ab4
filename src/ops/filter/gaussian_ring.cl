/* The Gaussian as an operation of window.cl, for CPUs if its window is small or its rows are thin,
 * and of general.cl. It loads each tap along a row from where it is. */

#if IS_GENERAL
#define UNROLL_ALONG _Pragma("unroll 2")
#else
#define UNROLL_ALONG _Pragma("unroll")
#endif

#if HAS_ANY_HEIGHT
#define RADIUS_DOWN(v) (v).radius_y
#define UNROLL_DOWN _Pragma("unroll 8")
#else
#define RADIUS_DOWN(v) BEFORE_Y
#define UNROLL_DOWN UNROLL_ALONG
#endif

INLINE work prepare(WIDE(IN) input) {
    return HALF * CONVERT(input, REAL);
}

#if TRANSPOSES && CLANG_ON_CPU
/* With narrow vectors, loads along a row would bound a wide window. So a run is a square, which is
 * transposed between the passes: a vector is then a column, and neighbouring sums share their
 * loads.
 */
DEFINE_TRANSPOSE(transpose, REAL)

/* The sums that fit 16 registers. The compiler is kept from sharing loads between such groups. */
#define SHARING 4
#define BLUR_SQUARE(sums, TAP, radius)                                                             \
    FOR_UNROLLED(group, RUN / SHARING) {                                                           \
        const int first = group * SHARING;                                                         \
        __asm__ volatile("" ::: "memory");                                                         \
        FOR_UNROLLED(i, SHARING) sums[first + i] = weights[0] * TAP(first + i);                    \
        FOR_UNROLLED(k, radius) {                                                                  \
            FOR_UNROLLED(i, SHARING)                                                               \
            sums[first + i] = add_pair(sums[first + i], weights[k + 1], TAP(first + i - k - 1),    \
                                       TAP(first + i + k + 1));                                    \
        }                                                                                          \
    }

INLINE void make_columns(view v, NUMBERS REAL *weights, work sums[RUN]) {
#define ROW(y) AT(v, 0, BEFORE_Y + (y), 0)
    BLUR_SQUARE(sums, ROW, BEFORE_Y)
    transpose(sums, sums);
}

INLINE void make_run(view v, NUMBERS REAL *weights, WIDE(VALUE) results[RUN]) {
    weights += BEFORE_Y + 1;
#define COLUMN(x) AT(v, 0, (LEAD + (x)) % RUN, BEFORE_X - LEAD + (LEAD + (x)) / RUN * RUN)
    BLUR_SQUARE(results, COLUMN, BEFORE_X)
    transpose(results, results);
}

#else
INLINE void make_columns(view v, NUMBERS REAL *weights, work sums[RUN]) {
    const int radius = RADIUS_DOWN(v);
#pragma unroll
    for (int i = 0; i < RUN; i++)
        sums[i] = weights[0] * AT(v, 0, radius + i, 0);
    UNROLL_DOWN
    for (int k = 1; k <= RADIUS_DOWN(v); k++) {
#pragma unroll
        for (int i = 0; i < RUN; i++)
            sums[i] = add_pair(sums[i], weights[k], AT(v, 0, radius + i - k, 0),
                               AT(v, 0, radius + i + k, 0));
    }
}

INLINE void make_run(view v, NUMBERS REAL *weights, WIDE(VALUE) results[RUN]) {
    weights += RADIUS_DOWN(v) + 1;
#pragma unroll
    for (int i = 0; i < RUN; i++)
        results[i] = weights[0] * AT(v, 0, i, BEFORE_X);
    UNROLL_ALONG
    for (int k = 1; k <= BEFORE_X; k++) {
#pragma unroll
        for (int i = 0; i < RUN; i++)
            results[i] = add_pair(results[i], weights[k], AT(v, 0, i, BEFORE_X - k),
                                  AT(v, 0, i, BEFORE_X + k));
    }
}
#endif
