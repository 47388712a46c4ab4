/* What the tasks that reduce an array share. It is their first operand, and a step is a block. */
#ifndef CLF_OPS_REDUCE_BLOCKS_H
#define CLF_OPS_REDUCE_BLOCKS_H

#include "ops/reduce/columns.h"

enum {
    CLF_REDUCED,
    CLF_ANSWER
};

/* Fills in the steps, the work and the operands. `answer` may be NULL. */
void clf_blocks_init(clf_task *task, const clf_array *src, const char *name,
                     const clf_array *answer);

/* Fails unless an array that is to take an answer is in memory. */
bool clf_blocks_check_answer(const char *name, const clf_array *answer, clf_error **error);

/* Sets the array's cost and the largest tile. Returns why the device can't run it, or NULL. */
const char *clf_blocks_variant(const clf_task *task, const clf_traits *device,
                               clf_variant *variant);

clf_stretch clf_blocks_stretch(const clf_task *task, clf_range steps);

/* Sets the array's region, and returns the elements in it. */
clf_stretch clf_blocks_plan(const clf_task *task, clf_range steps, clf_tile_plan *plan);

#endif
