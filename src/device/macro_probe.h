/* What a device's compiler has predefined. No query says, so a kernel is run that spells it out. */
#ifndef CLF_DEVICE_MACRO_PROBE_H
#define CLF_DEVICE_MACRO_PROBE_H

#include "device/program.h"

/* Returns directives that make another compiler define those names as the device's does with those
 * build options, to be freed. The answer is kept on disk, and then the device is not started. */
char *clf_probe_macros(clf_device *device, const char *const *names, size_t count,
                       const char *options, clf_error **error);

#endif
