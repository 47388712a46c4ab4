/* What a device's compiler has predefined. No query says, so a kernel is run that spells it out. */
#ifndef CLF_DEVICE_MACRO_PROBE_H
#define CLF_DEVICE_MACRO_PROBE_H

#include "device/program.h"

typedef struct {
    const char *name;
    bool is_used; /* Others are asked about only so that the answer serves more sources. */
} clf_probed_macro;

/* Returns directives that make another compiler define the used macros as the device's does with
 * those options, to be freed. The answer is kept on disk, and then the device is not started. */
char *clf_probe_macros(clf_device *device, const clf_probed_macro *macros, size_t count,
                       const char *options, clf_error **error);

#endif
