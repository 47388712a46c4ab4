/* A user's kernel, ready to be built for any launch. It never changes once made. */
#ifndef CLF_KERNEL_KERNEL_H
#define CLF_KERNEL_KERNEL_H

#include "device/signature.h"
#include "runtime/fleet.h"
#include "source/stores.h"
#include "source/survey.h"

struct clf_kernel {
    atomic_uint references;
    clf_fleet *fleet; /* Only the caller's handle holds a reference to it. */
    clf_signature *signature;
    clf_survey survey;
    clf_stores stores[CLF_MAX_PARAMETERS];
    bool relaxed; /* An option lets the compiler reorder arithmetic. */
    bool moves;   /* Its definition was found, so its pointers can be moved. */
    char *text;
    uint64_t hash;              /* Of the text and the kernel's name. */
    clf_program_source program; /* A launch adds its layout to the options. */
};

clf_kernel *clf_kernel_retain(clf_kernel *kernel);
void clf_kernel_drop(clf_kernel *kernel);

/* Whether the parameter has a shift of its own, at the front of the list. */
static inline bool clf_kernel_moves(const clf_kernel *kernel, unsigned index) {
    const clf_parameter *parameter = &kernel->signature->parameters[index];
    return kernel->moves && parameter->kind == CLF_PARAMETER_ARRAY &&
           !parameter->in_constant_memory && *parameter->name;
}

#endif
