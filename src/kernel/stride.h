/* The stride of a split array: the one given, or a row where that is evident. */
#ifndef CLF_KERNEL_STRIDE_H
#define CLF_KERNEL_STRIDE_H

#include "kernel/declaration.h"

/* Completes `use->pattern`. The space has a local size only if the user or the kernel gave one. */
bool clf_declare_stride(const char *name, const clf_setting *setting, const clf_array *array,
                        const clf_space *space, clf_array_use *use, clf_error **error);

#endif
