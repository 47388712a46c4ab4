/* The -D options that have several values to try. */
#ifndef CLI_TUNE_LISTS_H
#define CLI_TUNE_LISTS_H

#include "failure.h"

/* It must be zeroed before parsing. */
typedef struct {
    GPtrArray *macros, *values; /* Parallel arrays of strings: each value, and its macro. */
    GPtrArray *without;         /* The command's arguments, without the lists. */
    GPtrArray *with_first;      /* The arguments, with each list cut to its first value. */
    GString *firsts; /* The -D options for those first values, each with a space before it. */
} macro_lists;

bool macro_lists_parse(macro_lists *lists, int argc, char **argv, GError **error);

void macro_lists_clear(macro_lists *lists);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(macro_lists, macro_lists_clear)

#endif
