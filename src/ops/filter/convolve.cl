/* Convolution. The host has turned the weights round, and put each column's together.
 *
 * Under weights of both signs, the products of large values would cancel and leave their rounding
 * errors, so differences are weighed instead. Weights that are antisymmetric along an axis are
 * MIRRORED: half of them take each element less its mirror image. Others are RELATIVE: they take
 * each element less a base, and the base is weighed once, by the total of the weights.
 *
 * Weights that could make a partial sum overflow are SCALED by a power of two, and have a header.
 */

#if IS_GENERAL
#define MIRRORED_Z v.window->of.terms.mirrored[0]
#define MIRRORED_Y v.window->of.terms.mirrored[1]
#define MIRRORED_X v.window->of.terms.mirrored[2]
#define RELATIVE v.window->of.terms.relative
#define SCALED v.window->of.terms.scaled
#define BATCH v.window->of.terms.batch
#define SKIPS_ZEROS v.window->of.terms.skips_zeros
#endif

#define DIFFERS (RELATIVE || MIRRORED_Z || MIRRORED_Y || MIRRORED_X)
#define TERMS_Z (SIZE_Z >> MIRRORED_Z)
#define TERMS_Y (SIZE_Y >> MIRRORED_Y)
#define TERMS_X (SIZE_X >> MIRRORED_X)

/* A long sum would drift if it took its terms one by one, so it takes a BATCH of them at a time. */
#define PIECE_Y (BATCH ? BATCH : TERMS_Y)

/* Floats are halved, so that a difference cannot overflow. */
#define DIVISOR ((REAL)(DIFFERS && IN_IS_FLOAT ? 2 : 1))

typedef struct {
    REAL scale;   /* Undoes that of the weights. */
    REAL total;   /* Of the scaled weights. */
    REAL z, y, x; /* The base's place: under the heaviest weight, where it matters most anyway. */
} header;

#if IS_GENERAL
INLINE work prepare_for(view v, WIDE(IN) input) {
#else
INLINE work prepare(WIDE(IN) input) {
#endif
    return CONVERT(input, REAL) * (DIVISOR == 2 ? (REAL)0.5f : (REAL)1);
}

/* Of window `i` in the run. One that is not finite gives way to 0, so that infinities stay so. */
INLINE vec find_base(view v, NUMBERS header *numbers, int i) {
    const vec base = AT(v, (int)numbers->z, (int)numbers->y + i, (int)numbers->x);
    return base - base == (REAL)0 ? base : (vec)0;
}

INLINE vec term(view v, int z, int y, int x, int i, vec base) {
    const vec value = AT(v, z, y + i, x);
    if (RELATIVE)
        return value - base;
    if (DIFFERS)
        return value - AT(v, MIRRORED_Z ? SIZE_Z - 1 - z : z, (MIRRORED_Y ? SIZE_Y - 1 - y : y) + i,
                          MIRRORED_X ? SIZE_X - 1 - x : x);
    return value;
}

/* Adds rows [top, end) of one column of each window. */
INLINE void add_column(view v, int z, int x, int top, int end, NUMBERS REAL *weights,
                       const vec bases[RUN], vec sums[RUN]) {
    UNROLL_SOME
    for (int y = top; y < end; y++) {
        if (SKIPS_ZEROS && weights[y] == 0)
            continue;
#pragma unroll
        for (int i = 0; i < RUN; i++)
            sums[i] = multiply_add((vec)weights[y], term(v, z, y, x, i, bases[i]), sums[i]);
    }
}

/* The host rounds an average's weights to suit this very order of additions: see average.c. */
INLINE void add_terms(view v, NUMBERS REAL *weights, const vec bases[RUN], vec results[RUN]) {
    vec sums[RUN];
#pragma unroll
    for (int i = 0; i < RUN; i++)
        results[i] = sums[i] = 0;
#pragma unroll 1
    for (int z = 0, terms = 0; z < TERMS_Z; z++) {
        UNROLL
        for (int x = 0; x < TERMS_X; x++, weights += TERMS_Y) {
            for (int top = 0; top < TERMS_Y; top += PIECE_Y) {
                const int end = top + PIECE_Y < TERMS_Y ? top + PIECE_Y : TERMS_Y;
                add_column(v, z, x, top, end, weights, bases, sums);
                if (!BATCH || (terms += end - top) < BATCH)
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
        results[i] = BATCH ? results[i] + sums[i] : sums[i];
}

INLINE void make_run(view v, NUMBERS REAL *weights, WIDE(VALUE) results[RUN]) {
    NUMBERS header *numbers = (NUMBERS header *)weights;
    vec bases[RUN];
#pragma unroll
    for (int i = 0; i < RUN; i++)
        bases[i] = RELATIVE ? find_base(v, numbers, i) : (vec)0;
    add_terms(v, SCALED ? (NUMBERS REAL *)(numbers + 1) : weights, bases, results);
#pragma unroll
    for (int i = 0; i < RUN; i++) {
        if (RELATIVE)
            results[i] = multiply_add((vec)numbers->total, bases[i], results[i]);
        if (SCALED)
            results[i] *= DIVISOR * numbers->scale;
    }
}
