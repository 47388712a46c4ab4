/* What a verdict means for the user: the errors and the warnings that follow from it. */
#ifndef CLF_KERNEL_FINDINGS_H
#define CLF_KERNEL_FINDINGS_H

#include "kernel/declaration.h"

#include <stdio.h>

typedef struct {
    const clf_kernel_launch *launch;
    const clf_declaration *declaration;
    const clf_verdict *verdict;
} clf_findings;

/* Fails if the launch is sure to go wrong. */
bool clf_findings_check(const clf_findings *findings, clf_error **error);

void clf_findings_warn(const clf_findings *findings);

/* Whether the range has more than one work-group, or work-item, and yet is not split. */
bool clf_is_held_back(const clf_findings *findings);

/* For such a launch, completes "it runs unsplit, since ...". */
void clf_put_reason(const clf_findings *findings, FILE *out);

static inline const char *clf_use_name(const clf_findings *findings, unsigned use) {
    unsigned parameter = findings->declaration->uses[use].parameter;
    return findings->launch->kernel->signature->parameters[parameter].name;
}

#endif
