/* The element types. */
#ifndef CLF_BASE_TYPE_H
#define CLF_BASE_TYPE_H

#include <clfleet/array.h>

/* The type's name in OpenCL C. */
const char *clf_type_in_kernels(clf_type type);

bool clf_type_check(clf_type type, clf_error **error);

/* `at` is aligned for the type. Storing fails if an integer can't hold the number exactly, or if a
 * finite one is too large for f32. */
double clf_load_number(clf_type type, const void *at);
bool clf_store_number(clf_type type, double number, void *at);

static inline bool clf_type_is_signed_integer(clf_type type) {
    return *clf_type_name(type) == 'i';
}

static inline bool clf_type_is_float(clf_type type) {
    return type == CLF_F32 || type == CLF_F64;
}

#endif
