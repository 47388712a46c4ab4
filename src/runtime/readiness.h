/* Getting one device ready for a job: the task's form there, the size of its tiles, its program. */
#ifndef CLF_RUNTIME_READINESS_H
#define CLF_RUNTIME_READINESS_H

#include "runtime/job.h"

/* Sizes the device's tiles, for the slabs that its part has. If the device can't run the task, the
 * error says why, and blames no device. */
bool clf_fit_as_is(const clf_job *job, const clf_task *task, clf_device *device,
                   clf_variant *variant, clf_tiling *tiling, clf_error **error);

/* Likewise, and evicts slabs if they leave no room for a tile. */
bool clf_fit(clf_job *job, const clf_task *task, clf_device *device, clf_tiling *tiling,
             clf_error **error);

/* The job may end in the meantime, so the results are kept apart from it. */
typedef struct {
    clf_task *task;
    clf_tiling tiling; /* The seat's, if its part has been fitted. */
    cl_program program;
    bool displays;
} clf_readying;

/* Fits the part if it has not been, and builds. */
bool clf_get_ready(clf_job *job, clf_device *device, clf_readying *readying, clf_error **error);

#endif
