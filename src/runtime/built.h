/* A task's programs on each device. A list of them lives as long as the task. */
#ifndef CLF_RUNTIME_BUILT_H
#define CLF_RUNTIME_BUILT_H

#include "plan/specialization.h"
#include "runtime/task.h"

/* Builds those that the device lacks. `compiled` is as for clf_program_get. */
const cl_program *clf_built_get(clf_task *task, clf_device *device, atomic_bool *compiled,
                                clf_error **error);

/* Returns NULL unless the device has them all in memory. */
const cl_program *clf_built_find(clf_task *task, clf_device *device);

/* The source of one of them. Returns false for the first, if the device can't run the task. */
bool clf_built_source(const clf_task *task, const clf_device *device, unsigned index,
                      clf_program_source *source);

/* Where the furthest of them is. */
clf_availability clf_built_availability(const clf_task *task, const clf_device *device,
                                        bool looks_on_disk);

void clf_built_free(struct clf_built *list);

#endif
