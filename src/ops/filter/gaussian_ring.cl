/* The Gaussian for CPUs, if its window is small. It is an operation of window.cl, unrolled for that
 * window, and loads each tap along a row from where it is. */

INLINE work prepare(WIDE(IN) input) {
    return HALF * CONVERT(input, REAL);
}

INLINE void make_columns(view v, NUMBERS REAL *weights, work sums[RUN]) {
#pragma unroll
    for (int i = 0; i < RUN; i++)
        sums[i] = weights[0] * AT(v, 0, BEFORE_Y + i, 0);
#pragma unroll
    for (int k = 1; k <= BEFORE_Y; k++) {
#pragma unroll
        for (int i = 0; i < RUN; i++)
            sums[i] = add_pair(sums[i], weights[k], AT(v, 0, BEFORE_Y + i - k, 0),
                               AT(v, 0, BEFORE_Y + i + k, 0));
    }
}

INLINE void make_run(view v, NUMBERS REAL *weights, WIDE(VALUE) results[RUN]) {
    weights += BEFORE_Y + 1;
#pragma unroll
    for (int i = 0; i < RUN; i++)
        results[i] = weights[0] * AT(v, 0, i, BEFORE_X);
#pragma unroll
    for (int k = 1; k <= BEFORE_X; k++) {
#pragma unroll
        for (int i = 0; i < RUN; i++)
            results[i] = add_pair(results[i], weights[k], AT(v, 0, i, BEFORE_X - k),
                                  AT(v, 0, i, BEFORE_X + k));
    }
}
