/* What adding stages works with: for a recipe, and for each kind's `add_stages`. */
#ifndef CLF_OPS_FILTER_BUILDER_H
#define CLF_OPS_FILTER_BUILDER_H

#include "base/text.h"
#include "ops/filter/finish.h"
#include "ops/filter/stages.h"

struct clf_stage_builder {
    clf_stages *stages;
    const clf_geometry *geometry;
    const clf_operand *operands;
    const clf_array *shape; /* As in the recipe. */
    unsigned room;          /* The stages that there is memory for. */
    unsigned value;         /* What the last stage makes, and what a chain goes on from. */
    clf_text weights;
    clf_error **error;

    /* The chain that is being added. Its open stage has no program until the pointwise steps after
     * it are known. */
    const clf_chain *chain;
    long double outside; /* The value of the constant border, for the step that is being added. */
    const clf_step *final_step; /* Its last, if that is added and saturates; or else NULL. */
    clf_type final_type;        /* What that is converted to. */
    clf_finisher finisher;
    bool is_open;
    const clf_step *points[CLF_MAX_CHAIN_STEPS];
    unsigned point_count;
};

/* Adds the first `count` steps, and converts to `out` only if that is the whole chain. `tail` is
 * NULL, or else a formula of that result alone, which is a float or needs no conversion. */
bool clf_add_chain(clf_stage_builder *b, const clf_chain *chain, unsigned count, clf_type out,
                   const clf_formula *tail);

/* `sources` has the value of each of the formula's. No stage may be open. */
bool clf_add_formula(clf_stage_builder *b, const clf_formula *formula, const unsigned *sources);

/* Adds one value less another, worked out in `type`. No stage may be open. */
bool clf_add_difference(clf_stage_builder *b, unsigned first, unsigned second, clf_type type);

/* Appends a stage with no window, and the value that it makes. The stage may move when another is
 * added. Returns NULL after an error. */
clf_stage *clf_append_stage(clf_stage_builder *b, const clf_step_kind *kind,
                            const unsigned *sources, unsigned source_count);

/* A window along one axis. */
typedef struct {
    size_t size, before;
} clf_extent;

#define CLF_NO_EXTENT ((clf_extent){1, 0})

/* The step's window along CLF_Z, CLF_Y or CLF_X. */
clf_extent clf_step_extent(const clf_stage_builder *b, const clf_step *step, unsigned direction);

/* These end the last stage and start another, which they return, or NULL after an error. A
 * separable window goes along z first, since that leaves fewer planes for the rest. */
clf_stage *clf_open_stage(clf_stage_builder *b, const clf_step_kind *kind, clf_extent z,
                          clf_extent y, clf_extent x);
clf_stage *clf_open_along_z(clf_stage_builder *b, const clf_step_kind *kind, clf_extent z);

/* Ends the open stage, if there is one, so that its value can be read. */
bool clf_close_stage(clf_stage_builder *b);

/* The stage that is open, or NULL. */
static inline clf_stage *clf_last_stage(const clf_stage_builder *b) {
    return b->is_open ? &b->stages->list[b->stages->count - 1] : NULL;
}

/* Appends to the open stage's weights, in the chain's real type. */
void clf_add_weights(clf_stage_builder *b, const double *numbers, size_t count);

/* Whether a separable window takes two stages, down and then along, for being over `most` long. */
bool clf_window_splits(const clf_stage_builder *b, clf_extent y, clf_extent x, size_t most);

/* The usual `add_stages`: one stage, or for a fold as many as suit its size. */
bool clf_add_whole_window(clf_stage_builder *b, const clf_step *step);
bool clf_add_separable_window(clf_stage_builder *b, const clf_step *step);

#endif
