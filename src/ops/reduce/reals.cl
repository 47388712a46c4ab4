/* Sums of floats, and of their squares.
 *
 * A strand is one component of a column. It is added up in order, with each rounding error kept,
 * and the result goes into the record exactly. So only ROW_WORDS decides the bits of a sum, and
 * neither COMPONENTS nor the division of the work does.
 *
 * Oclgrind 21 gets min, max and clamp wrong unless all their arguments are vectors. */
#if IS_FLOAT

/* A term's position counts from the least denormal. Scaling by 2^-SHRINK keeps the squares of any
 * deviations finite, and 2^GROW keeps those whose sum was under SMALL_SQUARES from underflow. Only
 * elements under SMALL_ELEMENT can differ by so little. */
#if BITS == 64
#define ORIGIN 1074
#define LARGEST DBL_MAX
#define SHRINK 520
#define GROW 700
#define SMALL_SQUARES 0x1p-900
#define SMALL_ELEMENT 0x1p-390
#else
#define ORIGIN 149
#define LARGEST FLT_MAX
#define SHRINK 72
#define GROW 90
#define SMALL_SQUARES 0x1p-80f
#define SMALL_ELEMENT 0x1p-15f
#endif
#define SHRINK_SUM 16
#define PRECISION (FRACTION_BITS + 1)
#define LEAST_NORMAL ((WORD)1 << FRACTION_BITS)

#define POWER(exponent) ((WORD)(ORIGIN - FRACTION_BITS + 1 + (exponent)) << FRACTION_BITS)

typedef struct {
    reals value, error;
} compensated;

typedef struct {
    compensated sum;
    words missing;
} sums;

/* Knuth's two-sum. */
INLINE void add_compensated(compensated *total, reals addend) {
    reals sum = total->value + addend, taken = sum - total->value;
    total->error += (total->value - (sum - taken)) + (addend - taken);
    total->value = sum;
}

INLINE words are_nan(words values) {
    return AS_WORDS((values & ~TOP_BIT) > INFINITE_BITS);
}

INLINE words are_finite(words values) {
    return AS_WORDS((values & ~TOP_BIT) < INFINITE_BITS);
}

/* SKIP is a clf_skip. */
INLINE words are_skipped(words values) {
    return SKIP == 1 ? are_nan(values) : SKIP == 2 ? ~are_finite(values) : (words)0;
}

INLINE words are_sound(compensated total) {
    return are_finite(AS_WORDS(total.value)) & are_finite(AS_WORDS(total.error));
}

INLINE bool is_any(words mask) {
    word_components each = {mask};
    WORD all = 0;
    for (int i = 0; i < COMPONENTS; i++)
        all |= each.component[i];
    return all != 0;
}

INLINE void take_sums(sums *s, words values, words absent) {
    add_compensated(&s->sum, AS_REALS(values & ~absent));
    s->missing -= absent;
}

INLINE ints exponents_of(words bits) {
    return JOIN(convert_int, COMPONENTS)((bits & ~TOP_BIT) >> FRACTION_BITS);
}

/* Each of `values` over its scale, which is a power of two, to the given power. */
INLINE terms terms_of(words values, words scales, int power) {
    ints exponents = exponents_of(values), scaling = exponents_of(scales) - exponents_of(POWER(0));
    words magnitudes =
        (values & (LEAST_NORMAL - 1)) | min(values & INFINITE_BITS, (words)LEAST_NORMAL);
    return (terms){JOIN(convert_ulong, COMPONENTS)(magnitudes),
                   max(exponents - 1, (ints)0) - power * scaling,
                   -JOIN(convert_int, COMPONENTS)(values >> (BITS - 1))};
}

INLINE compensated scaled_sum(column c, reals scale) {
    compensated total = {0};
    EACH_ROW(c, add_compensated(&total, AS_REALS(values & ~(absent | are_skipped(values))) * scale))
    return total;
}

#if SQUARE_DIGITS
INLINE compensated squared_deviations(column c, reals pivot, reals scale) {
    compensated total = {0};
    reals origin = pivot * scale;
    EACH_ROW(c, {
        words gaps = absent | are_skipped(values);
        reals deviation = AS_REALS(AS_WORDS(AS_REALS(values) * scale - origin) & ~gaps);
        add_compensated(&total, deviation * deviation);
    })
    return total;
}

/* Near each strand's mean. Devices may round a division of f32 differently, so there is none. */
INLINE reals pivots(compensated sum, words scale, words counts) {
#if BITS == 64
    reals share = 1 / JOIN(convert_double, COMPONENTS)(max(counts, (words)1));
#else
    reals share = JOIN(convert_float, COMPONENTS)(TOP_BIT / max(counts, (words)1)) * 0x1p-31f;
#endif
    reals mean = (sum.value + sum.error) * share * AS_REALS(2 * POWER(0) - scale);
    return clamp(mean, (reals)-LARGEST, (reals)LARGEST);
}

/* Adds a * b * 2^shift, whose magnitudes have at most so many bits. */
INLINE void add_products(record r, terms a, terms b, int shift, int bits) {
    terms products = {a.magnitudes * b.magnitudes, a.positions + b.positions + shift,
                      a.are_negative ^ b.are_negative};
    add_terms(r, WORD_SQUARES, products, min(bits, 64));
    if (bits <= 64)
        return;
    products.magnitudes = mul_hi(a.magnitudes, b.magnitudes);
    products.positions += 64;
    add_terms(r, WORD_SQUARES, products, bits - 64);
}

/* What was scaled up has only zeros below position 0. */
INLINE void add_squares(record r, words values, words scales) {
    terms t = terms_of(values, scales, 2);
    t.magnitudes >>=
        JOIN(convert_ulong, COMPONENTS)(clamp(-t.positions - ORIGIN, (ints)0, (ints)63));
    t.positions = max(t.positions + ORIGIN, (ints)0);
    add_terms(r, WORD_SQUARES, t, PRECISION);
}

/* The sum of x^2 is that of (x - p)^2, plus 2p times that of x, less n p^2. Only the first is
 * rounded, and it is small however large the mean is. */
INLINE void record_squares(record r, column c, compensated sum, words sum_scale, words counts) {
    reals pivot = pivots(sum, sum_scale, counts);
    words is_sound = are_sound(sum), scale = POWER(0);
    compensated squares;
    for (int attempt = 0; attempt < 2; attempt++) {
        squares = squared_deviations(c, pivot, AS_REALS(scale));
        words is_large = ~are_sound(squares);
        words is_small = AS_WORDS((squares.value < SMALL_SQUARES) & (fabs(pivot) < SMALL_ELEMENT));
        if (attempt || !is_any(is_sound & (is_large | is_small)))
            break;
        scale =
            select(select(scale, (words)POWER(GROW), is_small), (words)POWER(-SHRINK), is_large);
    }
    terms centres = terms_of(AS_WORDS(pivot) & is_sound, POWER(0), 0), weighted = centres;
    for (int part = 0; part < 2; part++) {
        add_squares(r, AS_WORDS(part ? squares.error : squares.value) & is_sound, scale);
        terms parts = terms_of(AS_WORDS(part ? sum.error : sum.value), sum_scale, 1);
        add_products(r, centres, parts, 1, 2 * PRECISION);
    }
    weighted.magnitudes *= JOIN(convert_ulong, COMPONENTS)(counts);
    weighted.are_negative = ~weighted.are_negative;
    add_products(r, centres, weighted, 0, 2 * PRECISION + 32 - clz(ROWS - 1));
}
#endif

INLINE void record_infinities(record r, words values) {
    words is_spoilt = ~are_finite(values);
    add_to_word(r, CLF_WORD_PLUS_INFINITE,
                is_any(is_spoilt & AS_WORDS(values != (TOP_BIT | INFINITE_BITS))));
    add_to_word(r, CLF_WORD_MINUS_INFINITE, is_any(is_spoilt & AS_WORDS(values != INFINITE_BITS)));
}

/* A strand that overflowed is added up again, scaled down. Then only an element can spoil it. */
INLINE void record_sums(record r, column c, const sums *s) {
    word_components counts = {ROWS - s->missing};
    WORD count = 0;
    for (int i = 0; i < COMPONENTS; i++)
        count += counts.component[i];
    add_to_word(r, CLF_WORD_COUNT, count);
    if (!SUM_DIGITS)
        return;
    compensated sum = s->sum;
    words is_large = ~are_sound(sum);
    words scales = select((words)POWER(0), (words)POWER(-SHRINK_SUM), is_large),
          is_sound = ~is_large;
    if (is_any(is_large)) {
        sum = scaled_sum(c, AS_REALS(scales));
        is_sound = are_sound(sum);
        record_infinities(r, AS_WORDS(sum.value));
    }
    add_terms(r, CLF_WORD_SUM, terms_of(AS_WORDS(sum.value) & is_sound, scales, 1), PRECISION);
    add_terms(r, CLF_WORD_SUM, terms_of(AS_WORDS(sum.error) & is_sound, scales, 1), PRECISION);
#if SQUARE_DIGITS
    record_squares(r, c, sum, scales, counts.all);
#endif
}

#else
INLINE words are_nan(words values) {
    return 0;
}

INLINE words are_skipped(words values) {
    return 0;
}
#endif
