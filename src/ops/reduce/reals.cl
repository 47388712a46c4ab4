/* Sums of floats, and of their squares.
 *
 * A strand is one lane of a column. It is added up in order, with each rounding error kept, and the
 * result goes into the record exactly. So only ROW_WORDS decides the bits of a sum, and neither
 * LANES nor the division of the work does. */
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
    word_lanes each = {mask};
    WORD all = 0;
    for (int i = 0; i < LANES; i++)
        all |= each.lane[i];
    return all != 0;
}

INLINE void take_sums(sums *s, words values, words absent) {
    add_compensated(&s->sum, AS_REALS(values & ~absent));
    s->missing -= absent;
}

/* The exponent of a scale is in the same place as a float's, so it is added to a position. */
INLINE term term_of(WORD bits, WORD scale, int power) {
    int exponent = (bits & ~TOP_BIT) >> FRACTION_BITS;
    int scaling = (int)(scale >> FRACTION_BITS) - (int)(POWER(0) >> FRACTION_BITS);
    ulong fraction = bits & (((WORD)1 << FRACTION_BITS) - 1);
    return (term){fraction | (ulong)(exponent > 0) << FRACTION_BITS,
                  max(exponent - 1, 0) - power * scaling, bits & TOP_BIT ? -1 : 1};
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
    reals share = 1 / JOIN(convert_double, LANES)(max(counts, (WORD)1));
#else
    reals share = JOIN(convert_float, LANES)(TOP_BIT / max(counts, (WORD)1)) * 0x1p-31f;
#endif
    reals mean = (sum.value + sum.error) * share * AS_REALS(2 * POWER(0) - scale);
    return clamp(mean, -LARGEST, LARGEST);
}

/* Adds a * b * 2^shift. */
INLINE void add_product(record r, term a, term b, int shift) {
    term low = {a.magnitude * b.magnitude, a.position + b.position + shift, a.sign * b.sign};
    add_term(r, WORD_SQUARES, low);
    if (BITS == 64)
        add_term(r, WORD_SQUARES,
                 (term){mul_hi(a.magnitude, b.magnitude), low.position + 64, low.sign});
}

/* What was scaled up has only zeros below position 0. */
INLINE void add_square(record r, WORD bits, WORD scale) {
    term t = term_of(bits, scale, 2);
    int position = t.position + ORIGIN;
    add_term(r, WORD_SQUARES,
             (term){t.magnitude >> clamp(-position, 0, 63), max(position, 0), t.sign});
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
    word_lanes p = {AS_WORDS(pivot)}, n = {counts & is_sound}, scales = {scale};
    word_lanes q[] = {{AS_WORDS(squares.value)}, {AS_WORDS(squares.error)}};
    word_lanes s[] = {{AS_WORDS(sum.value)}, {AS_WORDS(sum.error)}}, sum_scales = {sum_scale};
    for (int i = 0; i < LANES; i++) {
        if (!n.lane[i])
            continue;
        term centre = term_of(p.lane[i], 0, 0);
        for (int part = 0; part < 2; part++) {
            add_square(r, q[part].lane[i], scales.lane[i]);
            add_product(r, centre, term_of(s[part].lane[i], sum_scales.lane[i], 1), 1);
        }
        add_product(r, centre, (term){centre.magnitude * n.lane[i], centre.position, -centre.sign},
                    0);
    }
}
#endif

INLINE void record_strand(record r, WORD value, WORD error, WORD scale) {
    if ((value & ~TOP_BIT) < INFINITE_BITS) {
        add_term(r, CLF_WORD_SUM, term_of(value, scale, 1));
        add_term(r, CLF_WORD_SUM, term_of(error, scale, 1));
    } else {
        add_to_word(r, CLF_WORD_PLUS_INFINITE, value != (TOP_BIT | INFINITE_BITS));
        add_to_word(r, CLF_WORD_MINUS_INFINITE, value != INFINITE_BITS);
    }
}

/* A strand that overflowed is added up again, scaled down. Then only an element can spoil it. */
INLINE void record_sums(record r, column c, const sums *s) {
    word_lanes counts = {ROWS - s->missing};
    WORD count = 0;
    for (int i = 0; i < LANES; i++)
        count += counts.lane[i];
    add_to_word(r, CLF_WORD_COUNT, count);
    if (!SUM_DIGITS)
        return;
    compensated sum = s->sum;
    words is_large = ~are_sound(sum);
    word_lanes scales = {select((words)POWER(0), (words)POWER(-SHRINK_SUM), is_large)};
    if (is_any(is_large))
        sum = scaled_sum(c, AS_REALS(scales.all));
    word_lanes value = {AS_WORDS(sum.value)}, error = {AS_WORDS(sum.error)};
    for (int i = 0; i < LANES; i++)
        record_strand(r, value.lane[i], error.lane[i], scales.lane[i]);
#if SQUARE_DIGITS
    record_squares(r, c, sum, scales.all, counts.all);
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
