/* The mean, as a fold. Sums of a few bytes are made in 16 bits, and all others in REAL. The host
 * gives the SCALE of the terms, the DIVISOR of their sum and its INVERSE. */

INLINE work fold(work a, work b) {
    return a + b;
}

/* The second step corrects the quotient's rounding, so that a whole mean comes out whole. */
INLINE vec mean_of(vec total, REAL divisor, REAL inverse) {
    const vec mean = total * inverse, excess = multiply_add(mean, (vec)divisor, -total);
    const vec corrected = multiply_add(-excess, (vec)inverse, mean);
    if (IN_IS_FLOAT)
        return corrected == corrected ? corrected : mean;
    return corrected;
}

#if !IS_GENERAL
INLINE work prepare(WIDE(IN) input) {
    return CONVERT(input, WORK) * (WORK)SCALE;
}

#if VALUE_IS_FLOAT
INLINE vec restore(work sum) {
    return mean_of(CONVERT(sum, REAL), DIVISOR, INVERSE);
}
#else
#define AREA (SIZE_Y * SIZE_X)

/* The mean goes straight to the output, and an odd area leaves no tie to break. */
INLINE WIDE(VALUE) restore(work sum) {
    return CONVERT((work)(sum + (WORK)(AREA / 2)) / (WORK)AREA, VALUE);
}
#endif
#endif
