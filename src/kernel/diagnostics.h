/* What a verdict means for the user: the errors and the warnings that follow from it. */
#ifndef CLF_KERNEL_DIAGNOSTICS_H
#define CLF_KERNEL_DIAGNOSTICS_H

#include "kernel/declaration.h"

#include <stdio.h>

typedef struct {
    const clf_kernel_launch *launch;
    const clf_declaration *declaration;
    const clf_verdict *verdict;
} clf_analysed_launch;

/* Fails if the launch is sure to go wrong. */
bool clf_diagnose_errors(const clf_analysed_launch *analysed, clf_error **error);

void clf_diagnose_warnings(const clf_analysed_launch *analysed);

/* Whether the range has more than one work-group, or work-item, and yet is not split. */
bool clf_has_reason_not_to_split(const clf_analysed_launch *analysed);

/* For such a launch, completes "it runs unsplit, since ...". */
void clf_put_reason(const clf_analysed_launch *analysed, FILE *out);

static inline const char *clf_use_name(const clf_analysed_launch *analysed, unsigned use) {
    unsigned parameter = analysed->declaration->uses[use].parameter;
    return analysed->launch->kernel->signature->parameters[parameter].name;
}

#endif
