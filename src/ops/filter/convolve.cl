/* Convolution. The host has turned the weights round, and put each column's together. */

INLINE work prepare(WIDE(IN) input) {
    return CONVERT(input, REAL);
}

/* Adds rows [top, end) of one column of each window. */
INLINE void add_column(view v, int z, int x, int top, int end, NUMBERS REAL *weights,
                       vec sums[RUN]) {
    UNROLL_SOME
    for (int y = top; y < end; y++) {
        if (SKIPS_ZEROS && weights[y] == 0)
            continue;
#pragma unroll
        for (int i = 0; i < RUN; i++)
            sums[i] = multiply_add((vec)weights[y], AT(v, z, y + i, x), sums[i]);
    }
}

/* A sum of thousands would drift if it took them one by one, so it takes batches. */
#define BATCH 128
#define HAS_BATCHES (SIZE_Z * SIZE_Y * SIZE_X > 2 * BATCH)

INLINE void make_run(view v, NUMBERS REAL *weights, WIDE(VALUE) results[RUN]) {
    vec sums[RUN];
#pragma unroll
    for (int i = 0; i < RUN; i++)
        results[i] = sums[i] = 0;
#pragma unroll 1
    for (int z = 0, terms = 0; z < SIZE_Z; z++) {
        UNROLL
        for (int x = 0; x < SIZE_X; x++, weights += SIZE_Y) {
            for (int top = 0; top < SIZE_Y; top += BATCH) {
                const int end = top + BATCH < SIZE_Y ? top + BATCH : SIZE_Y;
                add_column(v, z, x, top, end, weights, sums);
                if (!HAS_BATCHES || (terms += end - top) < BATCH)
                    continue;
                terms = 0;
#pragma unroll
                for (int i = 0; i < RUN; i++) {
                    results[i] += sums[i];
                    sums[i] = 0;
                }
            }
        }
    }
#pragma unroll
    for (int i = 0; i < RUN; i++)
        results[i] = HAS_BATCHES ? results[i] + sums[i] : sums[i];
}
