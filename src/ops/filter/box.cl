/* The mean, as a fold. Sums of a few bytes are made in 16 bits, and all others in REAL. */

#define AREA (SIZE_Y * SIZE_X)

/* Floats are scaled by a power of two, so that their sum cannot overflow. */
#define SCALE (IN_IS_FLOAT ? (REAL)1 / AREA_CEILING : (REAL)1)

INLINE work prepare(WIDE(IN) input) {
    return CONVERT(input, WORK) * (WORK)SCALE;
}

INLINE work fold(work a, work b) {
    return a + b;
}

#if VALUE_IS_FLOAT
/* The second step corrects the quotient's rounding, so that a whole mean comes out whole. The host
 * rounds CEILING_PER_AREA down, so that the first step cannot overflow. */
INLINE vec restore(work sum) {
    const vec total = CONVERT(sum, REAL), divisor = AREA * SCALE;
    const vec inverse = IN_IS_FLOAT ? CEILING_PER_AREA : (REAL)1 / AREA;
    const vec mean = total * inverse, excess = multiply_add(mean, divisor, -total);
    const vec corrected = multiply_add(-excess, inverse, mean);
    if (IN_IS_FLOAT)
        return corrected == corrected ? corrected : mean;
    return corrected;
}
#else
/* The mean goes straight to the output, and an odd area leaves no tie to break. */
INLINE WIDE(VALUE) restore(work sum) {
    return CONVERT((work)(sum + (WORK)(AREA / 2)) / (WORK)AREA, VALUE);
}
#endif
