/* An affine form is a constant plus multiples of symbols, such as 4 * id + 16. */
#ifndef CLF_ANALYSIS_FORM_H
#define CLF_ANALYSIS_FORM_H

#include "base/sizes.h"

#include <stdbool.h>
#include <stdint.h>

#define CLF_MAX_TERMS 12

/* It holds any factor times any symbol. */
__extension__ typedef __int128 clf_wide;

/* Both ends are included. */
typedef struct {
    clf_wide least, most;
} clf_bounds;

typedef uint32_t clf_symbol;

/* Its symbols are in ascending order, and no factor is 0. */
typedef struct {
    unsigned count;
    int64_t constant;
    clf_symbol symbols[CLF_MAX_TERMS];
    int64_t factors[CLF_MAX_TERMS];
} clf_form;

static inline clf_form clf_form_constant(int64_t number) {
    return (clf_form){.constant = number};
}

static inline clf_form clf_form_symbol(clf_symbol symbol) {
    return (clf_form){.count = 1, .symbols = {symbol}, .factors = {1}};
}

/* Appends a term whose symbol is greater than any that the form has. */
static inline void clf_form_append(clf_form *form, clf_symbol symbol, int64_t factor) {
    form->symbols[form->count] = symbol;
    form->factors[form->count++] = factor;
}

/* 0 if the form does not have the symbol. */
int64_t clf_form_factor(const clf_form *form, clf_symbol symbol);

bool clf_forms_equal(const clf_form *a, const clf_form *b);

/* Sets `sum`, which may be `a` or `b`, to a + factor * b. If a number would overflow or there are
 * too many terms, it returns false and sets nothing. The same goes for the next two. */
bool clf_form_add(const clf_form *a, int64_t factor, const clf_form *b, clf_form *sum);
bool clf_form_scale(const clf_form *form, int64_t factor, clf_form *product);
bool clf_form_shift(const clf_form *form, clf_wide addend, clf_form *sum);

/* As clf_form_add, modulo 2^width, so that only too many terms can fail it. */
bool clf_form_add_wrapping(const clf_form *a, int64_t factor, const clf_form *b, unsigned width,
                           clf_form *sum);

/* Gives the form the smallest numbers that leave it the same modulo 2^width. */
void clf_form_wrap(clf_form *form, unsigned width);

/* The greatest common divisor of its factors, or 0 if it has none. */
uint64_t clf_form_stride(const clf_form *form);

static inline uint64_t clf_magnitude(int64_t number) {
    return number < 0 ? -(uint64_t)number : (uint64_t)number;
}

/* The divisor must be positive. */
static inline clf_wide clf_floor_divide(clf_wide number, clf_wide divisor) {
    return divisor <= 1 ? number : number / divisor - (number % divisor < 0);
}

static inline clf_wide clf_wide_min(clf_wide a, clf_wide b) {
    return a < b ? a : b;
}

static inline clf_wide clf_wide_max(clf_wide a, clf_wide b) {
    return a > b ? a : b;
}

static inline clf_bounds clf_bounds_hull(clf_bounds a, clf_bounds b) {
    return (clf_bounds){clf_wide_min(a.least, b.least), clf_wide_max(a.most, b.most)};
}

static inline bool clf_bounds_cover(clf_bounds outer, clf_bounds inner) {
    return outer.least <= inner.least && inner.most <= outer.most;
}

/* What an integer of that width holds. Of 64 bits unsigned, only the lower half counts. */
static inline clf_bounds clf_bounds_of_type(unsigned width, bool is_signed) {
    clf_wide half = (clf_wide)1 << (width - 1);
    return is_signed ? (clf_bounds){-half, half - 1}
                     : (clf_bounds){0, clf_wide_min(2 * half - 1, INT64_MAX)};
}

#endif
