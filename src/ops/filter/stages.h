/* Turning a chain's steps into stages, with their programs and constants. */
#ifndef CLF_OPS_FILTER_STAGES_H
#define CLF_OPS_FILTER_STAGES_H

#include "ops/filter/stage.h"

typedef struct {
    unsigned count;
    clf_stage *list;
    bool needs_f64;
    bool fuses;      /* Sobel's operator is to join a Gaussian before it. */
    bool can_fuse;   /* The chain has such a pair. */
    char *constants; /* The numbers of the pointwise steps, and then the weights. */
    size_t weights_start, constant_bytes;
} clf_stages;

/* Takes the first `count` steps, and converts to `out` only if that is the whole chain.
 * `stages` starts as zeros but for `fuses`, and is cleared whether or not this succeeds. */
bool clf_stages_make(clf_stages *stages, const clf_chain *chain, unsigned count,
                     const clf_geometry *geometry, clf_type in, clf_type out, clf_error **error);

void clf_stages_clear(clf_stages *stages);

#endif
