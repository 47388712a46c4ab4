/* A variant is the text and the options with which clang compiles what one device would. */
#ifndef CLF_KERNEL_SLICING_VARIANT_H
#define CLF_KERNEL_SLICING_VARIANT_H

#include "device/program.h"
#include "kernel/slicing/driver_macros.h"
#include "kernel/slicing/tools.h"

/* Each takes three bytes or more of a program's options. */
#define CLF_MAX_VARIANT_OPTIONS 520

/* It must not move. */
typedef struct {
    char *text;
    const char *options[CLF_MAX_VARIANT_OPTIONS + 1]; /* They end with NULL. */
    clf_program_source words;                         /* Its options are what they point into. */
} clf_variant;

/* `macros` has the source's, and gains those of files that only a compiler can find.
 * An error's message is an obstacle. Clear the variant whether or not this succeeds. */
bool clf_variant_make(clf_variant *variant, clf_device *device, const clf_program_source *source,
                      clf_driver_macros *macros, const clf_tools *tools, clf_error **error);
void clf_variant_clear(clf_variant *variant);

#endif
