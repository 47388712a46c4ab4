/* Where a loader enters the library. It is apart, since a loader has a function of this name too.
 */
#include "api.h"

__attribute__((visibility("default"))) void *clGetExtensionFunctionAddress(const char *func_name) {
    return icd_GetExtensionFunctionAddress(func_name);
}
