/* The values to try for some macros of a user's kernel, as knobs. A knob's value is an index into
 * its macro's list, from 1, or 0 to leave the macro as the kernel has it. */
#ifndef CLF_TUNE_MACROS_H
#define CLF_TUNE_MACROS_H

#include "kernel/kernel.h"

/* A JSON object that has an array of strings for each macro. */
typedef json_t clf_macros;

/* Checks a value that the user wants tried, and adds it to the macro's list unless it is there. */
bool clf_macros_add(clf_macros *macros, const clf_kernel *kernel, const char *macro,
                    const char *value, clf_error **error);

/* Adds the values in `defines` to the lists, and sets `choice` to select them. */
bool clf_macros_include(clf_macros *macros, const clf_defines *defines, clf_choice *choice,
                        clf_error **error);

/* Fills in one knob for each macro. `knobs` must be zeroed, and its names point into `macros`. */
void clf_macros_list(const clf_macros *macros, clf_knobs *knobs);

/* Returns a new reference to the definitions that the choice selects. */
clf_defines *clf_macros_define(const clf_macros *macros, const clf_choice *choice,
                               clf_error **error);

#endif
