/* Finding clang and the slicer, without running either. */
#ifndef CLF_KERNEL_SLICING_TOOLS_H
#define CLF_KERNEL_SLICING_TOOLS_H

#include "base/cache.h"

typedef struct {
    char slicer[PATH_MAX], clang[PATH_MAX];
    clf_key key; /* Changes if either program does. */
} clf_tools;

/* Returns NULL, or a phrase that says what is missing and how to get it. */
const char *clf_tools_find(clf_tools *tools);

#endif
