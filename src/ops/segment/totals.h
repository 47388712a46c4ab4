/* An object's totals, which the host adds up from its records. */
#ifndef CLF_OPS_SEGMENT_TOTALS_H
#define CLF_OPS_SEGMENT_TOTALS_H

#include "ops/segment/record.h"

#include <clfleet/measure.h>

__extension__ typedef __int128 clf_i128;

/* What is measured, and so which parts records and totals have. */
typedef struct {
    unsigned wanted, axes;
    size_t shape[CLF_MAX_AXES];
    clf_type label_type, value_type;
    bool has_extremes, has_places, has_moments;
    unsigned sum_digits, square_digits; /* 0 for a sum that is not needed. */
    size_t record_bytes, total_bytes;
} clf_measuring;

/* Without an image, `value_type` is any. */
clf_measuring clf_measuring_of(unsigned wanted, unsigned axes, const size_t *shape,
                               clf_type label_type, clf_type value_type);

/* `numbers` has, as far as they are needed: the first and the last place along each axis, as two
 * i64 in one number; the sum of places along each; and the digits of the sum, of the sum weighted
 * along each axis, and of the sum of squares. */
typedef struct {
    uint64_t label, area, least, greatest; /* All but the area are keys. */
    int64_t least_at, greatest_at;
    int top_digit, specials;
    clf_i128 numbers[];
} clf_totals;

#define CLF_MOST_TOTAL_BYTES                                                                       \
    (sizeof(clf_totals) + sizeof(clf_i128) * (CLF_MAX_AXES * (2 + CLF_SUM_DIGITS) +                \
                                              CLF_SUM_DIGITS + CLF_SQUARE_DIGITS))

void clf_totals_of(const clf_measuring *how, const clf_record *record, clf_totals *totals);

/* The order can't change the result. */
void clf_totals_add(const clf_measuring *how, clf_totals *own, const clf_totals *more);

/* The type that clf_table_column gives. */
clf_type clf_property_type(const clf_measuring *how, clf_property which);

void clf_totals_get(const clf_measuring *how, const clf_totals *totals, clf_property which,
                    unsigned axis, void *value);

#endif
