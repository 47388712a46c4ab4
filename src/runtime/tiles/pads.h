/* The parts of a buffer that lie outside its array, for a kernel that may overrun that. */
#ifndef CLF_RUNTIME_TILES_PADS_H
#define CLF_RUNTIME_TILES_PADS_H

#include "runtime/tiles/binding.h"

/* Whether the kernel may write to an operand's pads. They then hold a canary, and not zeros. */
static inline bool clf_pads_have_canary(const clf_operand *operand) {
    return (clf_operand_written(operand) || operand->isolated) && !operand->forgives_overruns;
}

/* The binding has an overrun, and its buffer. */
bool clf_pads_fill(const clf_operand *operand, const clf_binding *binding, clf_lane *lane,
                   clf_error **error);

/* Waits for the lane, and fails if the canary has changed. That is the kernel's fault and not the
 * device's, which `*is_overrun` is set to tell. */
bool clf_pads_check(const clf_operand *operand, const clf_binding *binding, clf_lane *lane,
                    bool *is_overrun, clf_error **error);

#endif
