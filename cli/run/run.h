/* The parts of clfleet run that clfleet tune shares. */
#ifndef CLI_RUN_RUN_H
#define CLI_RUN_RUN_H

#include "pipeline.h"
#include "run/request.h"

/* Returns a launch of the kernel on the request's files, which are added to the pipeline. `*cause`
 * is as for pipeline_submit, and is the caller's only if there is a launch. */
clf_launch *run_launch_new(run_request *request, pipeline *job, clf_fleet *fleet,
                           clf_kernel *kernel, clf_error **cause, GError **error);

#endif
