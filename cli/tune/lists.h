/* The -D options that have several values to try. */
#ifndef CLI_TUNE_LISTS_H
#define CLI_TUNE_LISTS_H

#include "failure.h"

/* It starts as zeros. */
typedef struct {
    GPtrArray *macros, *values; /* Strings: one of each for every value. */
    GPtrArray *without;         /* The arguments, less the lists. */
    GPtrArray *with_first;      /* Likewise, with each list's first value in its place. */
    GString *firsts;            /* Those options alone, each with a space before it. */
} macro_lists;

bool macro_lists_parse(macro_lists *lists, int argc, char **argv, GError **error);

void macro_lists_clear(macro_lists *lists);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(macro_lists, macro_lists_clear)

#endif
