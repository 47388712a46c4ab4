/* Programs, built for a device on their first use there. */
#ifndef CLF_DEVICE_PROGRAM_H
#define CLF_DEVICE_PROGRAM_H

#include "device/opencl.h"

struct clf_program;

/* The device keeps the program, and knows it by `options` and by the address of `source`, which
 * must therefore be static. */
cl_program clf_program_get(clf_device *device, const char *source, const char *options,
                           clf_error **error);

void clf_programs_free(struct clf_program *programs);

#endif
