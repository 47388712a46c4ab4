/* Finding the names in a source that one driver's compiler may define otherwise than another's. */
#ifndef CLF_KERNEL_SLICING_DRIVER_MACROS_H
#define CLF_KERNEL_SLICING_DRIVER_MACROS_H

#include <clfleet/error.h>

#include <jansson.h>

#define CLF_MAX_DRIVER_MACROS 1024

/* Adds them as keys to `names`. If there are any, it adds all those that drivers commonly define
 * too, so that one answer from a device serves most kernels. Fails if the source asks its compiler
 * something that no macro answers, such as __has_builtin. */
bool clf_find_driver_macros(const char *text, json_t *names, clf_error **error);

#endif
