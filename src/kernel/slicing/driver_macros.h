/* Finding what in a source may mean one thing to one driver's compiler, and another to the next. */
#ifndef CLF_KERNEL_SLICING_DRIVER_MACROS_H
#define CLF_KERNEL_SLICING_DRIVER_MACROS_H

#include <clfleet/error.h>

#include <jansson.h>

#define CLF_MAX_DRIVER_MACROS 1024

typedef struct {
    /* An object with `true` for each name that a driver may define. If there are any, it also has
     * `false` for the others that drivers commonly do, so that one answer serves most kernels. */
    json_t *names;

    /* It may have a constant or a variable of type double, which a device may not support. */
    bool has_doubles;
} clf_driver_macros;

/* Adds to what has been found. Fails if the source asks its compiler something that no macro
 * answers, such as __has_builtin. */
bool clf_find_driver_macros(const char *text, clf_driver_macros *found, clf_error **error);

#endif
