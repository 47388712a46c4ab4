/* A launch's settings, checked against each other, with one use for each buffer. */
#ifndef CLF_KERNEL_DECLARATION_H
#define CLF_KERNEL_DECLARATION_H

#include "kernel/settings.h"

/* One buffer. Parameters that share an output's memory have one together. */
typedef struct {
    unsigned parameter; /* The first that points into it, or that has it as an output. */
    clf_array in, out;  /* Either may have no storage. */
    bool is_shared;     /* Among parameters. */
    clf_storage *made;  /* If it is set, this was made for them, and is released with the use. */

    size_t element; /* Its bytes. */
    size_t pitch;   /* The bytes from one plane to the next, or 0 if all planes share the array. */
    bool written;   /* It is an output. */
    bool clobbered; /* It is an input that the kernel stores to. The verdict sets this. */

    /* What is declared of it. */
    clf_pattern pattern;
    bool summed;
} clf_array_use;

typedef struct {
    clf_space space;
    bool has_declarations;
    unsigned use_count;
    clf_array_use uses[CLF_MAX_ARRAYS];
    clf_pointer_facts pointers[CLF_MAX_PARAMETERS];
} clf_declaration;

/* Sets the space alone, which needs no arrays. It has a local size only if the user or the kernel
 * gave one. */
bool clf_declare_space(const clf_kernel_launch *launch, clf_space *space, clf_error **error);

/* Clear the declaration whether or not this succeeds. */
bool clf_declare(const clf_kernel_launch *launch, clf_declaration *declaration, clf_error **error);
void clf_declaration_clear(clf_declaration *declaration);

/* Whether the output starts as it is. */
static inline bool clf_use_is_in_place(const clf_array_use *use) {
    return use->in.storage && use->out.storage && clf_arrays_are_same(&use->in, &use->out) &&
           !clf_storage_is_stream(use->in.storage);
}

#endif
