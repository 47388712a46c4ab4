/* A launch's settings, checked against each other and turned into patterns. */
#ifndef CLF_KERNEL_DECLARATION_H
#define CLF_KERNEL_DECLARATION_H

#include "kernel/settings.h"
#include "plan/pattern.h"

/* How the kernel uses one array. */
typedef struct {
    unsigned parameter;
    clf_pattern pattern;
    size_t element; /* Its bytes. */
    size_t pitch;   /* The bytes from one plane to the next, or 0 if all planes share the array. */
    bool written, summed;
    bool clobbered; /* It is an input that the kernel stores to. */
} clf_array_use;

typedef struct {
    clf_space space;
    size_t grain;
    unsigned use_count;
    clf_array_use uses[CLF_MAX_ARRAYS];
} clf_declaration;

/* The first time for a launch, this also warns of what keeps it from being split. */
bool clf_declare(clf_kernel_launch *launch, clf_declaration *declaration, clf_error **error);

#endif
