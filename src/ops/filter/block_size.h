/* Choosing whether a device takes whole slices or blocks, and how large those are. */
#ifndef CLF_OPS_FILTER_BLOCK_SIZE_H
#define CLF_OPS_FILTER_BLOCK_SIZE_H

#include "ops/filter/task.h"

/* `memory` is the most that the device may use. */
clf_division clf_choose_division(const clf_filter_task *op, const clf_traits *device,
                                 size_t memory);

#endif
