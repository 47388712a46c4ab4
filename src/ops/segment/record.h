/* What a work-item finds of one object in its patch, which is a rectangle of one plane. An object
 * has any number of records, and every way of cutting it gives the same totals. The host and the
 * kernels both compile this file.
 *
 * Sums are therefore integers. An element is cut into digits of 32 bits, at places that are fixed
 * for its type, and each digit has a sum of its own. Of floats, only the CLF_SUM_DIGITS from the
 * largest element's top one down are kept, which is at least 65 bits of that element. */
#ifndef CLF_OPS_SEGMENT_RECORD_H
#define CLF_OPS_SEGMENT_RECORD_H

#ifndef __OPENCL_VERSION__
#include "ops/segment/band.h"
#endif

#define CLF_DIGIT_BITS 32

/* A type of up to 16 bits has one digit, and one for its square. */
#define CLF_SUM_DIGITS 3
#define CLF_SQUARE_DIGITS (2 * CLF_SUM_DIGITS)

#define CLF_HAS_NAN 1
#define CLF_HAS_INFINITY 2
#define CLF_HAS_MINUS_INFINITY 4

/* Places count from the patch's corner. Then come any clf_record_extremes, and then words with the
 * digits of the sum, of the sums weighted by row and by column, and of the sum of squares. */
typedef struct {
    clf_u64 label;  /* Its key. */
    clf_i64 corner; /* The index of the patch's first element. */
    clf_u32 area;
    unsigned short top_digit, specials;
    unsigned short first_row, last_row, first_column, last_column;
    clf_u32 row_sum, column_sum;
} clf_record;

/* A NaN is both the least and the greatest. A place is a row, times 2^16, plus a column. */
typedef struct {
    clf_u64 least, greatest; /* Keys. */
    clf_u32 least_at, greatest_at;
} clf_record_extremes;

/* The partial starts with the number of records that were wanted, in the room of one. */
typedef struct {
    clf_band_frame tile;
    clf_u32 most_records;
} clf_measure_frame;

#endif
