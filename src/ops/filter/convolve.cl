/* Convolution. The host has turned the weights round, and put each column's together. */

INLINE work prepare(WIDE(IN) input) {
    return CONVERT(input, REAL);
}

INLINE void make_run(view v, NUMBERS REAL *weights, WIDE(VALUE) results[RUN]) {
#pragma unroll
    for (int i = 0; i < RUN; i++)
        results[i] = 0;
#pragma unroll 1
    for (int z = 0; z < SIZE_Z; z++) {
        UNROLL
        for (int x = 0; x < SIZE_X; x++, weights += SIZE_Y) {
            UNROLL_SOME
            for (int y = 0; y < SIZE_Y; y++) {
                if (SKIPS_ZEROS && weights[y] == 0)
                    continue;
#pragma unroll
                for (int i = 0; i < RUN; i++)
                    results[i] = multiply_add((vec)weights[y], AT(v, z, y + i, x), results[i]);
            }
        }
    }
}
