/* What an array's shape says, beside the range: whether it has planes, and what its stride is. The
 * space has a local size only if the user or the kernel gave one. */
#ifndef CLF_KERNEL_SHAPES_H
#define CLF_KERNEL_SHAPES_H

#include "kernel/declaration.h"

/* Sets `use->pitch`. */
bool clf_declare_planes(const clf_parameter *parameter, const clf_array *array,
                        const clf_space *space, clf_array_use *use, clf_error **error);

/* Completes `use->pattern`, with the stride that was given, or a row where that is evident. */
bool clf_declare_stride(const char *name, const clf_setting *setting, const clf_array *array,
                        const clf_space *space, clf_array_use *use, clf_error **error);

#endif
