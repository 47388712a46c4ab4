/* Holds what the analysis says of a launch against what really happens. Each audit returns true, or
 * else prints the first fault that it finds. */
#ifndef TESTS_ANALYSIS_AUDIT_H
#define TESTS_ANALYSIS_AUDIT_H

#include "analysis/footprint.h"
#include "samples.h"

bool audit_footprint(const sample *s, const clf_footprint *footprint);
void print_footprint(const clf_footprint *footprint);

/* Whether every touch, or every write, is within so many bytes of its array's start. */
bool is_bounded(const clf_footprint *footprint, int64_t limit, bool only_writes);

/* Whether no touch reaches past the first or last byte that is really touched in its array. */
bool is_tight(const sample *s, const clf_footprint *footprint);

typedef struct {
    size_t all, split, without_race, split_without_race, filled;
} verdict_tally;

/* Gives the launch random arrays, asks for a verdict, and divides the units into random tiles. */
bool audit_verdict(sample *s, const clf_call *call, verdict_tally *tally);

typedef bool access_rule(const void *user, const byte_access *access);
bool allows_all_accesses(const sample *s, access_rule *allows, const void *user);

bool is_true_of(clf_merging merging, const byte_access *write);

size_t nth_byte_of(const clf_byte_box *box, size_t n);

#endif
