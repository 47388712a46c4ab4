/* A user's kernel, ready to be built for any launch. Once it is made, only its memo and its
 * atomic members change. */
#ifndef CLF_KERNEL_KERNEL_H
#define CLF_KERNEL_KERNEL_H

#include "analysis/usage.h"
#include "kernel/memo.h"
#include "kernel/slices.h"
#include "runtime/tuning/tuning_entry.h"

struct clf_kernel {
    atomic_uint references;
    clf_fleet *fleet; /* Only the caller's handle holds a reference to it. */
    clf_signature *signature;
    clf_memo memo; /* A specialization's is not used. */

    /* What any of its slices does. With none, all is taken to be possible. */
    clf_slices slices;
    uint32_t flags;
    size_t alignment;
    clf_parameter_usage usages[CLF_MAX_PARAMETERS];
    bool names_hardware_ids;

    bool relaxed; /* An option lets the compiler reorder arithmetic. */
    bool moves;   /* Its definition was found, so its pointers can be moved. */
    char *text;
    uint64_t hash;              /* Of the text, less origin.cl, and the kernel's name. */
    clf_program_source program; /* A launch adds its layout to the options. */

    char *source; /* As the user wrote it, with what it includes and less the other kernels. */
    /* A hash of that, the name and the flags, which no path or release changes. */
    uint64_t identity;

    _Atomic uint64_t state_build; /* A hash of the build that has its state, or 0: see state.h. */

    /* A specialization is this kernel with other values of some macros. The original owns it. */
    clf_defines *defines;                       /* NULL in the original. */
    struct clf_kernel *_Atomic specializations; /* A list, which grows at its head. */
    struct clf_kernel *next_specialization;
};

/* Makes a kernel that a driver has described, from a source that includes no files, and from the
 * options other than -D and -I. It takes over the signature, whether or not it succeeds. */
clf_kernel *clf_kernel_from_signature(clf_fleet *fleet, const char *source, const char *flags,
                                      clf_signature *signature, clf_error **error);

/* These references are the library's own, which do not hold the fleet. */
clf_kernel *clf_kernel_retain(clf_kernel *kernel);
void clf_kernel_drop(clf_kernel *kernel);

/* Returns a specialization of a kernel whose source is complete. */
const clf_kernel *clf_kernel_specialize(clf_kernel *kernel, const clf_defines *defines,
                                        clf_error **error);

/* Whether the parameter has a shift of its own, at the front of the list. */
static inline bool clf_kernel_moves(const clf_kernel *kernel, unsigned index) {
    const clf_parameter *parameter = &kernel->signature->parameters[index];
    return kernel->moves && parameter->kind == CLF_PARAMETER_ARRAY &&
           !parameter->in_constant_memory && *parameter->name;
}

/* What the start of a parameter's array must be aligned to. */
static inline size_t clf_kernel_alignment(const clf_kernel *kernel, unsigned index) {
    size_t size = kernel->signature->parameters[index].size;
    return clf_max(kernel->alignment, clf_min(size & -size, CLF_MAX_ALIGNMENT));
}

/* A parameter that is const is taken at its word, unless the kernel casts that away. */
static inline bool clf_kernel_is_const(const clf_kernel *kernel, unsigned index) {
    return kernel->signature->parameters[index].is_const && !kernel->usages[index].has_store;
}

/* Why no launch of it can be split, whatever is trusted, or else NULL. */
const char *clf_kernel_why_unsplittable(const clf_kernel *kernel);

/* The part of a kernel's source that follows the definitions of its -D options. */
const char *clf_kernel_files(const char *source);

#endif
