/* The mean, as a fold. */

#define AREA ((REAL)(SIZE_Y * SIZE_X))

/* Floats are scaled by a power of two, so that their sum cannot overflow. */
#define SCALE (IN_IS_FLOAT ? (REAL)1 / AREA_CEILING : (REAL)1)

INLINE work prepare(WIDE(IN) input) {
    return CONVERT(input, REAL) * SCALE;
}

INLINE work fold(work a, work b) {
    return a + b;
}

/* The second step corrects the quotient's rounding, so that a whole mean comes out whole. */
INLINE vec restore(work sum) {
    const vec divisor = AREA * SCALE, inverse = 1 / (AREA * SCALE), mean = sum * inverse;
    const vec excess = multiply_add(mean, divisor, -sum);
    return IN_IS_FLOAT ? (excess - excess == 0 ? multiply_add(-excess, inverse, mean) : mean)
                       : multiply_add(-excess, inverse, mean);
}
