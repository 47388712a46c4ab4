/* What a kernel may do, by the words in its source. A doubt always gives the answer that is slower
 * and safe. */
#ifndef CLF_SOURCE_SCAN_H
#define CLF_SOURCE_SCAN_H

#include "source/tokens.h"

typedef struct {
    bool asks_size;    /* It may ask how large the range is. */
    bool sees_groups;  /* Its result may depend on the size of a work-group. */
    bool shares_local; /* It names local memory. */
    bool raw_ids; /* It may read its position from the hardware, past the work-item functions. */
    size_t alignment; /* The most that any type it names can need. */
} clf_source_scan;

/* `complete` is false if the compiler will see more source than `tokens`. */
clf_source_scan clf_scan_source(const clf_token *tokens, bool complete);

#endif
