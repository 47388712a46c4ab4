/* Putting a launch to the analysis. */
#ifndef CLF_KERNEL_ANALYSE_H
#define CLF_KERNEL_ANALYSE_H

#include "kernel/declaration.h"

typedef struct {
    const clf_kernel_launch *launch;
    const clf_kernel *const *specializations; /* For each device, or NULL. */
    bool trusts, must_run_whole;
} clf_analysis_request;

/* Returns a reference to the analysis, and gives the declaration its axis and its local size. */
clf_analysis *clf_analyse(const clf_analysis_request *request, clf_declaration *declaration,
                          clf_error **error);

/* Fills in the footprint of the launch as one tile, which needs none of its arrays. `arguments`
 * has room for each parameter. Returns false if it has none. */
bool clf_launch_footprint(const clf_kernel_launch *launch, clf_call_argument *arguments,
                          clf_call *call, clf_footprint *footprint);

#endif
