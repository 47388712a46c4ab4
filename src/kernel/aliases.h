/* Parameters that point into one buffer. */
#ifndef CLF_KERNEL_ALIASES_H
#define CLF_KERNEL_ALIASES_H

#include "kernel/declaration.h"

/* Sets the declaration's pointers, and its uses' parameters and arrays. Every parameter that is an
 * array must have one, or be NULL. */
bool clf_find_buffers(const clf_kernel_launch *launch, clf_declaration *declaration,
                      clf_error **error);

#endif
