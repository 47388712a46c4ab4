/* Some of a task's steps, as a task. Its operands are narrowed to what those steps touch, so
 * subtasks are ordered, marked and placed as jobs on views are. */
#ifndef CLF_RUNTIME_JOINT_SUBTASK_H
#define CLF_RUNTIME_JOINT_SUBTASK_H

#include "runtime/tiles/accumulator.h"

/* A task, and what its subtasks have in common. */
typedef struct {
    clf_task *task;
    const clf_traits *device; /* A device that can run the task. All those have the same regions. */
    clf_array **merged; /* For each operand that is merged, what subtasks merge into instead. */
    clf_accumulator *accumulator; /* It takes the partials of all subtasks. It may be NULL. */
} clf_whole;

/* Whether the operand is written once all steps are in, and not by any of them. */
static inline bool clf_is_answer(const clf_task *task, const clf_operand *operand) {
    return operand->access == CLF_MERGED || operand->accumulated ||
           (clf_operand_written(operand) && operand->untiled && !task->needs_continuation);
}

/* Sets the bytes of each operand that the steps touch. What a task copies around its tiles' regions
 * goes with its first step and its last. */
void clf_subtask_regions(const clf_whole *whole, clf_range steps, clf_region *regions);

/* The task is not sealed. `whole` must last until its jobs have ended. */
clf_task *clf_subtask_new(const clf_whole *whole, clf_range steps, clf_error **error);

#endif
