/* The pointwise steps, which the host's `finish` calls. */

#define NUMBER(type, slot) (*(NUMBERS type *)(constants + 8 * (slot)))

/* `below` is 0, or 255 if the level is under the type's range. */
#define THRESHOLD(value, level, below) (CONVERT(MASK((value) > (level)), uchar) | (uchar)(below))

#define CLAMP(value, type, low, high)                                                              \
    ((value) < (type)(low)    ? (WIDE(type))(low)                                                  \
     : (value) > (type)(high) ? (WIDE(type))(high)                                                 \
                              : (value))

INLINE vec gain(vec value, REAL scale, REAL offset) {
    const vec result = multiply_add(value, (vec)scale, (vec)offset);
    if (HAS_FMA)
        return result;
    /* The product alone may have overflowed. */
    return result - result == (REAL)0 ? result : (value / 2 * scale + offset / 2) * 2;
}

/* Adding this leaves no bits below the units. */
#define ROUNDER ((REAL)(REAL_BYTES == 4 ? 0x1.8p23f : 0x1.8p52f))

#if REAL_BYTES == 8
/* With AVX-512, PoCL 5's pow of a vector gives wrong values in components beside a zero. */
INLINE vec raise(vec x, vec power) {
    double components[COMPONENTS];
    STORE(x, components);
#pragma unroll 1
    for (int i = 0; i < COMPONENTS; i++)
        components[i] = pow(components[i], FIRST_COMPONENT(power));
    return LOAD(components);
}
#else
#define HORNER(sum, x, coefficient) sum = multiply_add(sum, x, (vec)(coefficient))

/* x^power, for x that is not negative, to a few units in the last place. Drivers' pow is several
 * times slower. The polynomials interpolate at Chebyshev's nodes. */
INLINE vec raise(vec x, vec power) {
    const WIDE(int) is_tiny = MASK(x < 0x1p-126f);
    const WIDE(int) bits = BITS_AS(is_tiny ? x * 0x1p24f : x, int);
    /* x is 2^exponent * (1 + f), where 1 + f is between the square roots of a half and of two. */
    const WIDE(int) exponent = (bits - 0x3f3504f3) >> 23;
    const vec f = BITS_AS(bits - (exponent << 23), float) - 1;
    vec log = 0.123109684f;
    HORNER(log, f, -0.20586188f);
    HORNER(log, f, 0.216078226f);
    HORNER(log, f, -0.239169881f);
    HORNER(log, f, 0.287903261f);
    HORNER(log, f, -0.360693268f);
    HORNER(log, f, 0.480910753f);
    HORNER(log, f, -0.721347468f);
    HORNER(log, f, 1.442695f);

    const vec whole = CONVERT(exponent - (is_tiny & 24), float), part = power * (f * log);
    const vec total = multiply_add(power, whole, part);
    const vec n = total + ROUNDER - ROUNDER, rest = multiply_add(power, whole, -n) + part;
    vec result = 0.000154531629f;
    HORNER(result, rest, 0.00133908634f);
    HORNER(result, rest, 0.00961808256f);
    HORNER(result, rest, 0.0555035711f);
    HORNER(result, rest, 0.240226508f);
    HORNER(result, rest, 0.693147188f);
    HORNER(result, rest, 1.0f);
    /* 2^n is applied in halves, each of which is a normal number. */
    const WIDE(int) shift = BITS_AS(total + ROUNDER, int) - 0x4b400000, first = shift >> 1;
    result = BITS_AS(BITS_AS(result, int) + (first << 23), float) *
             BITS_AS((shift - first + 127) << 23, float);
    result = total < -160.0f ? (vec)0 : total > 130.0f ? (vec)INFINITY : result;
    return x > 0.0f && x < INFINITY ? result : x;
}
#endif

INLINE vec gamma(vec value, REAL power, REAL low, REAL span, REAL per_span) {
    vec share = (value - low) * per_span;
    share = share < (REAL)0 ? (vec)0 : share;
    return multiply_add(raise(share, (vec)power), (vec)span, (vec)low);
}

#if !OUT_IS_FLOAT
/* Rounds to the nearest, ties to even, and saturates; NaN becomes 0. */
INLINE WIDE(OUT) round_to_output(vec value) {
#if CLANG_ON_CPU && OUT_BYTES <= 2
    const REAL span = 1 << (8 * OUT_BYTES), low = (OUT)-1 < 0 ? -span / 2 : 0;
    const vec high = low + span - 1;
    if (low)
        value = value == value ? value : (vec)0;
    value = value > low ? value : (vec)low;
    value = value < high ? value : high;
#if REAL_BYTES == 4
    return CONVERT(BITS_AS(value + ROUNDER, int), OUT);
#else
    return CONVERT(BITS_AS(value + ROUNDER, long), OUT);
#endif
#elif COMPONENTS <= 16
    return PASTE(PASTE(convert_, WIDE(OUT)), _sat_rte)(value == value ? value : (vec)0);
#endif
}

/* The integers that are as wide as REAL. */
#if REAL_BYTES == 4
#define WHOLE int
#else
#define WHOLE long
#endif

/* Rounds to the nearest, ties to even. Drivers' rint is slower, and takes at most 16 components. */
INLINE vec nearest_whole(vec value) {
    const vec least_whole = ROUNDER / 3 * 2, shift = value < (REAL)0 ? -least_whole : least_whole;
    return value * value < least_whole * least_whole ? value + shift - shift : value;
}

/* As round_to_output, but a finite value is taken modulo the range of the output. */
INLINE WIDE(OUT) wrap_to_output(vec value) {
    const REAL span = (REAL)(1UL << 4 * OUT_BYTES) * (1UL << 4 * OUT_BYTES);
    const vec whole = nearest_whole(value), rest = whole - span * nearest_whole(whole * (1 / span));
    const WIDE(WHOLE) wrapped = CONVERT(rest < span / 2 ? rest : (vec)(-span / 2), WHOLE);
    return CONVERT(rest == rest ? wrapped : CONVERT(round_to_output(value), WHOLE), OUT);
}
#endif
