/* Getting one device ready for a job: the task's form there, the size of its tiles, its program. */
#ifndef CLF_RUNTIME_PLACING_READINESS_H
#define CLF_RUNTIME_PLACING_READINESS_H

#include "runtime/job.h"

/* Sizes the device's tiles, given the slabs that the job uses there, and evicts other slabs if they
 * are in the way. If the device can't run the task it is marked as refusing, and the error blames
 * no device. */
bool clf_fit(clf_job *job, clf_device *device, clf_error **error);

/* Lets slabs have the memory that clf_fit kept for the job's tiles. */
void clf_waive_demand(clf_job *job, unsigned device);

/* Sizes tiles, and changes nothing. `most` is 0 if slabs could later crowd such a tile out. */
bool clf_fit_as_is(const clf_job *job, clf_device *device, clf_variant *variant,
                   clf_tiling *tiling);

/* The job may end in the meantime, or go on to a continuation, while a device gets ready, so this
 * is a copy of what that needs. */
typedef struct {
    clf_task *task; /* A reference. */
    bool fitted, in_slab[CLF_MAX_OPERANDS];
    uint32_t family_ordinal;
    clf_tiling tiling; /* The device's, if it has been fitted. */
    const cl_program *programs;
    bool displays;
} clf_readying;

/* The caller holds the fleet's lock. */
clf_readying clf_readying_of(const clf_job *job, unsigned device);

/* Fits the device if it has not been, and builds. */
bool clf_get_ready(clf_job *job, clf_device *device, clf_readying *readying, clf_error **error);

#endif
