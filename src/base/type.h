/* The element types. */
#ifndef CLF_BASE_TYPE_H
#define CLF_BASE_TYPE_H

#include <clfleet/array.h>

/* The type's name in OpenCL C. */
const char *clf_type_in_kernels(clf_type type);

#endif
