/* The values to try for some macros of a user's kernel, as knobs. A knob's value is a place in its
 * macro's list, from 1, or 0 to leave the macro as the kernel has it. */
#ifndef CLF_TUNE_MACROS_H
#define CLF_TUNE_MACROS_H

#include "kernel/kernel.h"

/* An object that has an array of strings for each macro. */
typedef json_t clf_macros;

/* Adds what a caller has given, unless it is there already. */
bool clf_macros_add(clf_macros *macros, const clf_kernel *kernel, const char *macro,
                    const char *value, clf_error **error);

/* Sets the choice that gives `defines`, and adds the values that it takes. */
bool clf_macros_include(clf_macros *macros, const clf_defines *defines, clf_choice *choice,
                        clf_error **error);

/* Fills in knobs that start as zeros. Their names last as long as the macros. */
void clf_macros_list(const clf_macros *macros, clf_knobs *knobs);

/* Returns a new reference. */
clf_defines *clf_macros_define(const clf_macros *macros, const clf_choice *choice,
                               clf_error **error);

#endif
