#include "ops/segment/totals.h"

#include "base/sizes.h"
#include "base/type.h"
#include "ops/reduce/keys.h"

#include <float.h>
#include <math.h>
#include <string.h>

#define BOX (CLF_OBJECT_BOX_START | CLF_OBJECT_BOX_END)
#define PLACES (CLF_OBJECT_ARGMIN | CLF_OBJECT_ARGMAX)
#define SPREADS (CLF_OBJECT_VARIANCE | CLF_OBJECT_STD)
#define SUMS (CLF_OBJECT_SUM | CLF_OBJECT_MEAN | SPREADS | CLF_OBJECT_CENTER_OF_MASS)

__extension__ typedef unsigned __int128 u128;

typedef struct {
    int64_t first, last;
} span;

/* Where each part starts among the numbers. */
typedef struct {
    size_t place_sums, sum, moments, squares, end;
} parts;

static parts parts_of(const clf_measuring *how) {
    parts at = {.place_sums = how->wanted & BOX ? how->axes : 0};
    at.sum = at.place_sums + (how->wanted & CLF_OBJECT_CENTROID ? how->axes : 0);
    at.moments = at.sum + how->sum_digits;
    at.squares = at.moments + (how->has_moments ? how->axes * how->sum_digits : 0);
    at.end = at.squares + how->square_digits;
    return at;
}

clf_measuring clf_measuring_of(unsigned wanted, unsigned axes, const size_t *shape,
                               clf_type label_type, clf_type value_type) {
    bool is_narrow = clf_type_size(value_type) <= 2;
    clf_measuring how = {
        .wanted = wanted | CLF_OBJECT_LABEL | CLF_OBJECT_AREA,
        .axes = axes,
        .label_type = label_type,
        .value_type = value_type,
        .has_extremes = wanted & (CLF_OBJECT_MIN | CLF_OBJECT_MAX | PLACES),
        .has_places = wanted & PLACES,
        .has_moments = wanted & CLF_OBJECT_CENTER_OF_MASS,
        .sum_digits = wanted & SUMS ? (is_narrow ? 1 : CLF_SUM_DIGITS) : 0,
        .square_digits = wanted & SPREADS ? (is_narrow ? 1 : CLF_SQUARE_DIGITS) : 0,
    };
    memcpy(how.shape, shape, axes * sizeof *shape);
    size_t words = how.sum_digits * (how.has_moments ? 3 : 1) + how.square_digits;
    how.record_bytes = sizeof(clf_record) + (how.has_extremes ? sizeof(clf_record_extremes) : 0) +
                       words * sizeof(clf_i64);
    how.total_bytes = sizeof(clf_totals) + parts_of(&how).end * sizeof(clf_i128);
    return how;
}

static span span_at(const clf_totals *totals, unsigned axis) {
    span found;
    memcpy(&found, &totals->numbers[axis], sizeof found);
    return found;
}

static void set_span(clf_totals *totals, unsigned axis, span own) {
    memcpy(&totals->numbers[axis], &own, sizeof own);
}

static int64_t index_of(const clf_measuring *how, const clf_record *record, clf_u32 place) {
    return record->corner + (place >> 16) * (int64_t)how->shape[how->axes - 1] + (place & 0xffff);
}

void clf_totals_of(const clf_measuring *how, const clf_record *record, clf_totals *totals) {
    const parts at = parts_of(how);
    const clf_record_extremes *extremes = (const clf_record_extremes *)(record + 1);
    const clf_i64 *sum = (const clf_i64 *)(extremes + how->has_extremes);
    const size_t digits = how->sum_digits;
    *totals = (clf_totals){record->label, record->area, .top_digit = record->top_digit,
                           .specials = record->specials};
    if (how->has_extremes) {
        totals->least = extremes->least;
        totals->greatest = extremes->greatest;
        totals->least_at = index_of(how, record, extremes->least_at);
        totals->greatest_at = index_of(how, record, extremes->greatest_at);
    }
    for (size_t i = 0; i < digits; i++)
        totals->numbers[at.sum + i] = sum[i];
    for (size_t i = 0; i < how->square_digits; i++)
        totals->numbers[at.squares + i] = sum[digits * (how->has_moments ? 3 : 1) + i];
    const span spans[] = {
        {record->first_column, record->last_column}, {record->first_row, record->last_row}, {0, 0}};
    const clf_u32 place_sums[] = {record->column_sum, record->row_sum, 0};
    size_t rest = (size_t)record->corner;
    for (unsigned axis = how->axes; axis--;) {
        size_t back = clf_min(how->axes - 1 - axis, 2);
        int64_t corner = (int64_t)(axis ? rest % how->shape[axis] : rest);
        rest = axis ? rest / how->shape[axis] : 0;
        if (how->wanted & BOX)
            set_span(totals, axis, (span){corner + spans[back].first, corner + spans[back].last});
        if (how->wanted & CLF_OBJECT_CENTROID)
            totals->numbers[at.place_sums + axis] =
                (clf_i128)corner * record->area + place_sums[back];
        for (size_t i = 0; how->has_moments && i < digits; i++)
            totals->numbers[at.moments + axis * digits + i] =
                (clf_i128)corner * sum[i] + (back < 2 ? sum[(2 - back) * digits + i] : 0);
    }
}

/* Each side first drops so many of its lowest digits. */
static void add_digits(clf_i128 *own, size_t own_drop, const clf_i128 *more, size_t more_drop,
                       size_t count) {
    for (size_t i = 0; i < count; i++)
        own[i] = (i + own_drop < count ? own[i + own_drop] : 0) +
                 (i + more_drop < count ? more[i + more_drop] : 0);
}

void clf_totals_add(const clf_measuring *how, clf_totals *own, const clf_totals *more) {
    const parts at = parts_of(how);
    own->area += more->area;
    own->specials |= more->specials;
    if (more->least < own->least || (more->least == own->least && more->least_at < own->least_at)) {
        own->least = more->least;
        own->least_at = more->least_at;
    }
    if (more->greatest > own->greatest ||
        (more->greatest == own->greatest && more->greatest_at < own->greatest_at)) {
        own->greatest = more->greatest;
        own->greatest_at = more->greatest_at;
    }
    for (unsigned axis = 0; axis < at.place_sums; axis++) {
        span a = span_at(own, axis), b = span_at(more, axis);
        set_span(own, axis,
                 (span){a.first < b.first ? a.first : b.first, a.last > b.last ? a.last : b.last});
    }
    for (size_t i = at.place_sums; i < at.sum; i++)
        own->numbers[i] += more->numbers[i];
    size_t own_drop = clf_less((size_t)more->top_digit, (size_t)own->top_digit);
    size_t more_drop = clf_less((size_t)own->top_digit, (size_t)more->top_digit);
    own->top_digit += (int)own_drop;
    for (size_t i = at.sum; i < at.squares; i += how->sum_digits)
        add_digits(own->numbers + i, own_drop, more->numbers + i, more_drop, how->sum_digits);
    add_digits(own->numbers + at.squares, 2 * own_drop, more->numbers + at.squares, 2 * more_drop,
               how->square_digits);
}

/* Two's complement, from the lowest word. It holds an area times a sum of squares. A clf_exact does
 * too, but is a hundred times slower, and a table may have millions of rows. */
#define WIDE_WORDS 6
typedef struct {
    uint64_t words[WIDE_WORDS];
} wide;

static wide carried(const clf_i128 *digits, size_t count) {
    wide number = {{0}};
    clf_i128 carry = 0;
    for (size_t i = 0; i < 2 * (size_t)WIDE_WORDS; i++) {
        carry += i < count ? digits[i] : 0;
        number.words[i / 2] |= (uint64_t)(uint32_t)carry << i % 2 * CLF_DIGIT_BITS;
        carry >>= CLF_DIGIT_BITS;
    }
    return number;
}

static wide add_product(wide total, wide a, wide b) {
    for (size_t i = 0; i < WIDE_WORDS; i++) {
        u128 carry = 0;
        for (size_t j = 0; a.words[i] && i + j < WIDE_WORDS; j++, carry >>= 64) {
            carry += (u128)a.words[i] * b.words[j] + total.words[i + j];
            total.words[i + j] = (uint64_t)carry;
        }
    }
    return total;
}

static wide negated(wide number) {
    return add_product((wide){{0}}, number, carried(&(clf_i128){-1}, 1));
}

static long double rounded(wide number) {
    bool is_negative = number.words[WIDE_WORDS - 1] >> 63;
    number = is_negative ? negated(number) : number;
    long double value = 0;
    for (size_t i = WIDE_WORDS; i--;)
        value = value * 0x1p64L + (long double)number.words[i];
    return is_negative ? -value : value;
}

/* The power of two that the lowest digit counts. */
static int scale_of(const clf_measuring *how, const clf_totals *totals) {
    if (!clf_type_is_float(how->value_type))
        return 0;
    int least =
        how->value_type == CLF_F32 ? FLT_MIN_EXP - FLT_MANT_DIG : DBL_MIN_EXP - DBL_MANT_DIG;
    return least + (totals->top_digit + 1 - CLF_SUM_DIGITS) * CLF_DIGIT_BITS;
}

static long double sum_at(const clf_measuring *how, const clf_totals *totals, size_t part) {
    if (totals->specials)
        return totals->specials == CLF_HAS_INFINITY         ? INFINITY
               : totals->specials == CLF_HAS_MINUS_INFINITY ? -INFINITY
                                                            : NAN;
    if (how->sum_digits == 1)
        return (long double)totals->numbers[part];
    return ldexpl(rounded(carried(totals->numbers + part, how->sum_digits)), scale_of(how, totals));
}

/* It is worked out in integers, so nothing cancels. */
static long double variance_of(const clf_measuring *how, const clf_totals *totals) {
    const parts at = parts_of(how);
    const clf_i128 *sum = totals->numbers + at.sum, *squares = totals->numbers + at.squares;
    long double area = (long double)totals->area;
    if (how->sum_digits == 1)
        return (long double)(*squares * totals->area - *sum * *sum) / (area * area);
    wide total = carried(sum, how->sum_digits);
    wide spread =
        add_product((wide){{0}}, (wide){{totals->area}}, carried(squares, how->square_digits));
    spread = add_product(spread, total, negated(total));
    return totals->specials ? NAN
                            : ldexpl(rounded(spread), 2 * scale_of(how, totals)) / (area * area);
}

clf_type clf_property_type(const clf_measuring *how, clf_property which) {
    if (which == CLF_OBJECT_LABEL)
        return how->label_type;
    if (which & (CLF_OBJECT_MIN | CLF_OBJECT_MAX))
        return how->value_type;
    return which & (CLF_OBJECT_AREA | BOX | PLACES) ? CLF_I64 : CLF_F64;
}

static void store_key(clf_type type, uint64_t key, void *value) {
    if (clf_type_is_float(type))
        clf_store_number(type, (double)clf_element_of_key(type, key), value);
    else
        memcpy(value, &(uint64_t){key - clf_key_bias(type)}, clf_type_size(type));
}

static long double real_property(const clf_measuring *how, const clf_totals *totals,
                                 clf_property which, unsigned axis) {
    const parts at = parts_of(how);
    long double area = (long double)totals->area;
    if (which == CLF_OBJECT_CENTROID)
        return (long double)totals->numbers[at.place_sums + axis] / area;
    if (which & SPREADS)
        return which == CLF_OBJECT_STD ? sqrtl(variance_of(how, totals)) : variance_of(how, totals);
    long double sum = sum_at(how, totals, at.sum);
    if (which == CLF_OBJECT_CENTER_OF_MASS)
        return sum_at(how, totals, at.moments + (size_t)axis * how->sum_digits) / sum;
    return which == CLF_OBJECT_MEAN ? sum / area : sum;
}

void clf_totals_get(const clf_measuring *how, const clf_totals *totals, clf_property which,
                    unsigned axis, void *value) {
    if (which == CLF_OBJECT_LABEL)
        store_key(how->label_type, totals->label, value);
    else if (which & (CLF_OBJECT_MIN | CLF_OBJECT_MAX))
        store_key(how->value_type, which == CLF_OBJECT_MIN ? totals->least : totals->greatest,
                  value);
    else if (which == CLF_OBJECT_AREA)
        *(int64_t *)value = (int64_t)totals->area;
    else if (which & PLACES)
        *(int64_t *)value = which == CLF_OBJECT_ARGMIN ? totals->least_at : totals->greatest_at;
    else if (which & BOX)
        *(int64_t *)value = which == CLF_OBJECT_BOX_START ? span_at(totals, axis).first
                                                          : span_at(totals, axis).last + 1;
    else
        *(double *)value = (double)real_property(how, totals, which, axis);
}
