/* Refusing a launch that no device has the capacity for, with the numbers. A device that lacks it
 * while another has it just sits out. */
#ifndef CLF_KERNEL_CAPACITY_H
#define CLF_KERNEL_CAPACITY_H

#include "kernel/declaration.h"

/* Of the arguments. The sum can't overflow. */
size_t clf_local_bytes(const clf_kernel_launch *launch);

bool clf_check_capacity(const clf_kernel_launch *launch, const clf_declaration *declared,
                        clf_error **error);

#endif
