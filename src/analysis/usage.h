/* What a slice may do with each parameter, in any launch. */
#ifndef CLF_ANALYSIS_USAGE_H
#define CLF_ANALYSIS_USAGE_H

#include "analysis/slice.h"

typedef struct {
    bool is_read, is_written; /* For an array. */
    bool has_store; /* It is written by a store in the slice, and not just for all we know. */
    bool steers;    /* For a value: footprints can depend on it. */
} clf_parameter_usage;

/* Adds to the usage of each of the slice's parameters. Returns false if memory runs out. */
bool clf_add_usage(const clf_slice *slice, clf_parameter_usage *usages);

#endif
