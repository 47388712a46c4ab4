/* Giving a kernel the parameters and statements that move its pointers. A wrapper kernel would be
 * simpler, but PoCL gives wrong values when the kernel that it calls has __local arrays. */
#ifndef CLF_SOURCE_REWRITE_H
#define CLF_SOURCE_REWRITE_H

#include "source/tokens.h"

#include <stdio.h>

/* None of these holds a newline, so line numbers stay as they were. */
typedef struct {
    const char *parameters; /* Goes first in each declaration of the kernel. */
    const char *arguments;  /* Goes first in each call of it. */
    const char *statements; /* Goes first in each body. */
} clf_insertions;

/* Whether the kernel's definition can be found. One that a macro makes can't. */
bool clf_can_rewrite(const clf_token *tokens, const char *kernel);

/* Writes the text of a kernel that can be rewritten. */
void clf_rewrite(const clf_token *tokens, const char *kernel, const clf_insertions *insertions,
                 FILE *out);

#endif
