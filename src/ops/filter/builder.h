/* What a kind's `add_stages` works with, while a chain is turned into stages. */
#ifndef CLF_OPS_FILTER_BUILDER_H
#define CLF_OPS_FILTER_BUILDER_H

#include "base/text.h"
#include "ops/filter/finish.h"
#include "ops/filter/stages.h"

struct clf_stage_builder {
    clf_stages *stages;
    const clf_chain *chain;
    const clf_geometry *geometry;
    clf_finisher finisher;
    clf_text weights;
    /* The last stage has no source until the pointwise steps after it are known. */
    const clf_step *points[CLF_MAX_CHAIN_STEPS];
    unsigned point_count;
    clf_error **error;
};

/* A window along one axis. */
typedef struct {
    size_t size, before;
} clf_extent;

#define CLF_NO_EXTENT ((clf_extent){1, 0})

/* The step's window along CLF_Z, CLF_Y or CLF_X. */
clf_extent clf_step_extent(const clf_stage_builder *b, const clf_step *step, unsigned direction);

/* These end the last stage and start another, which they return, or NULL after an error. A step may
 * start three. A separable window goes along z first, since that leaves fewer planes for the rest.
 */
clf_stage *clf_open_stage(clf_stage_builder *b, const clf_step_kind *kind, clf_extent z,
                          clf_extent y, clf_extent x);
clf_stage *clf_open_along_z(clf_stage_builder *b, const clf_step_kind *kind, clf_extent z);

/* The stage that is open, or NULL before the first. */
static inline clf_stage *clf_last_stage(const clf_stage_builder *b) {
    return b->stages->count ? &b->stages->list[b->stages->count - 1] : NULL;
}

/* Appends to the open stage's weights, in the chain's real type. */
void clf_add_weights(clf_stage_builder *b, const double *numbers, size_t count);

/* The usual `add_stages`: one stage, or for a fold as many as suit its size. */
bool clf_add_whole_window(clf_stage_builder *b, const clf_step *step);
bool clf_add_separable_window(clf_stage_builder *b, const clf_step *step);

#endif
