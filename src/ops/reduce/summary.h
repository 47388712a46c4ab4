/* Statistics on the host: records from tiles are added to a summary in any order. */
#ifndef CLF_OPS_REDUCE_SUMMARY_H
#define CLF_OPS_REDUCE_SUMMARY_H

#include "ops/reduce/exact.h"

#include <clfleet/reductions.h>
#include <stdio.h>

#define CLF_ALL_STATISTICS (2U * CLF_STAT_STD - 1)
#define CLF_SUMS (CLF_STAT_SUM | CLF_STAT_MEAN | CLF_STAT_STD)

/* What is to be found, and the layout of a record that follows from that. */
typedef struct {
    clf_type type;
    unsigned wanted;
    clf_skip skip;
    unsigned extremes, locates; /* A bit for the least, and one for the most. */
    unsigned sum_digits, square_digits, record_words;
} clf_question;

clf_question clf_question_of(clf_type type, unsigned wanted, clf_skip skip);

struct clf_summary {
    clf_question question;
    uint64_t count;
    bool has_plus_infinite, has_minus_infinite;
    struct {
        uint64_t rank, index;
    } extremes[2];
    clf_exact sum, squares; /* Of the keys of integers, and of floats in least denormals. */
};

void clf_summary_init(clf_summary *summary, clf_question question);

/* `record` is that of so many elements, with those that were skipped. */
void clf_summary_add(clf_summary *summary, const int64_t *record, size_t elements);

/* As an accumulator's `take` and `merge`. */
void clf_summary_take(clf_summary *summary, FILE *to);
bool clf_summary_merge(clf_summary *summary, const void *taken, size_t bytes, clf_error **error);

#endif
