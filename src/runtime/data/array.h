/* An array is a type and a shape over some of a storage. */
#ifndef CLF_RUNTIME_DATA_ARRAY_H
#define CLF_RUNTIME_DATA_ARRAY_H

#include "runtime/data/storage.h"

struct clf_array {
    clf_storage *storage;
    clf_range bytes;
    clf_type type;
    unsigned axes;
    size_t shape[CLF_MAX_AXES];
    bool is_spread; /* Only the storage's `held` is this process's. A view is never so. */
};

/* The number of elements in the axes from `first` on. */
static inline size_t clf_array_elements_from(const clf_array *array, unsigned first) {
    size_t elements = 1;
    for (unsigned i = first; i < array->axes; i++)
        elements *= array->shape[i];
    return elements;
}

/* Another handle to the same array, which is released like any. */
clf_array *clf_array_share(const clf_array *array, clf_error **error);

/* As clf_array_read or clf_array_write, for any region of a storage that is in memory. */
bool clf_host_access(clf_storage *storage, const clf_region *region, bool writes,
                     clf_error **error);

#endif
