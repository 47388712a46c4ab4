/* A graph of stages, with their programs and constants. A chain is the case of one path. */
#ifndef CLF_OPS_FILTER_STAGES_H
#define CLF_OPS_FILTER_STAGES_H

#include "ops/filter/stage.h"
#include "ops/filter/values.h"
#include "runtime/task.h"

typedef struct {
    unsigned count, value_count;
    clf_stage *list;         /* Each comes after those whose values it reads. */
    clf_stage_value *values; /* The inputs, and then what each stage makes. */
    unsigned slot_counts[2]; /* For each layout. */
    bool needs_f64;
    bool wraps;      /* Some window has the border CLF_BORDER_WRAP. */
    bool fuses;      /* Sobel's operator is to join a Gaussian before it. */
    bool is_general; /* Stages are to be general, if their kind can be. */
    bool can_fuse;   /* A chain has such a pair. */
    char *constants; /* The numbers of the pointwise steps, and then the weights. */
    size_t weights_start, constant_bytes;
} clf_stages;

/* What stages are made from. */
typedef struct {
    clf_geometry geometry;
    const clf_array *shape; /* It has the shape of every result. */
    unsigned operand_count;
    const clf_operand *operands; /* The inputs, which are the first values, and then the outputs. */
    /* Adds the stages, and says which buffer each result goes to. */
    bool (*add_stages)(clf_stage_builder *builder, const void *user);
    const void *user;
} clf_recipe;

/* `stages` starts as zeros but for `fuses` and `is_general`, and is cleared whether or not this
 * succeeds. */
bool clf_stages_make(clf_stages *stages, const clf_recipe *recipe, clf_error **error);

void clf_stages_clear(clf_stages *stages);

#endif
