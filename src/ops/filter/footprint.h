/* A footprint says which elements of a window count. This lays one out for a stage's kernels. */
#ifndef CLF_OPS_FILTER_FOOTPRINT_H
#define CLF_OPS_FILTER_FOOTPRINT_H

#include "ops/filter/builder.h"
#include "ops/filter/general.h"

/* The index in the step's footprint and heights of that place in the stage's window. */
static inline size_t clf_footprint_index(const clf_stage *stage, size_t z, size_t y, size_t x) {
    size_t index = (z * stage->size[CLF_Y] + y) * stage->size[CLF_X] + x;
    return stage->footprint.is_flipped ? clf_stage_area(stage) - 1 - index : index;
}

static inline bool clf_footprint_has(const clf_stage *stage, size_t z, size_t y, size_t x) {
    return !stage->footprint.members ||
           stage->footprint.members[clf_footprint_index(stage, z, y, x)];
}

/* Opens one stage of that kind for the step's whole window, and gives it the step's footprint. Its
 * weights are the heights, if there are any, and then the chords, as footprint.cl reads them.
 * Returns NULL after an error. */
clf_stage *clf_open_footprint(clf_stage_builder *b, const clf_step_kind *kind,
                              const clf_step *step);

/* Writes footprint.cl, with its macros. */
void clf_footprint_write(const clf_stage *stage, FILE *out);

/* For a clf_general_form: gives the frame what those macros have, and the stage's rank. */
void clf_footprint_describe(const clf_stage *stage, const clf_traits *device,
                            clf_general_frame *frame);

/* Writes the macro EACH_ELEMENT(DO), which has a DO(z, y, x, index) for each member. */
void clf_footprint_write_elements(const clf_stage *stage, FILE *out);

#endif
