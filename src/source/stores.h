/* Whether a kernel writes through a pointer that is not const. */
#ifndef CLF_SOURCE_STORES_H
#define CLF_SOURCE_STORES_H

#include "source/tokens.h"

typedef enum {
    CLF_STORES_NEVER,   /* Its body only reads elements of it. */
    CLF_STORES_PERHAPS, /* It hands the pointer on: to a helper, a macro or another pointer. */
    CLF_STORES_SURELY,
} clf_stores;

clf_stores clf_find_stores(const clf_token *tokens, const char *kernel, const char *parameter);

#endif
