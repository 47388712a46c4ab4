/* What the names of types mean. A driver gives a typedef by its own name, so for those a kernel is
 * added to the source, and run, to have the compiler say. */
#ifndef CLF_DEVICE_TYPE_PROBE_H
#define CLF_DEVICE_TYPE_PROBE_H

#include "device/signature.h"

/* Fills in each parameter's type, components and size. */
bool clf_resolve_types(clf_device *device, const clf_program_source *source,
                       clf_signature *signature, clf_error **error);

/* Likewise, but returns false for a type that only the compiler can resolve. */
bool clf_resolve_by_name(clf_parameter *parameter);

/* Runs the program's kernel `clf_probe` once, and reads the buffer that is its one parameter. */
bool clf_run_probe(clf_device *device, cl_program program, void *answers, size_t bytes,
                   clf_error **error);

#endif
