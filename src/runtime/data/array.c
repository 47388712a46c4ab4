#include "runtime/data/array.h"

#include "base/error.h"
#include "base/type.h"
#include "runtime/data/resident.h"
#include "runtime/waiting.h"

#include <clfleet/joint.h>
#include <stdlib.h>
#include <string.h>

/* Far past any real array, and low enough that sums of sizes cannot overflow. */
#define MAX_BYTES ((size_t)1 << 56)

static bool check_layout(clf_type type, unsigned axes, const size_t *shape, clf_error **error) {
    size_t bytes = clf_type_size(type);
    if (!clf_type_check(type, error))
        return false;
    if (axes < 1 || axes > CLF_MAX_AXES) {
        CLF_FAIL(error, CLF_ERROR_ARGUMENT, "an array has 1 to %d axes, not %u", CLF_MAX_AXES,
                 axes);
        return false;
    }
    if (!clf_given(shape, "shape", error))
        return false;
    for (unsigned i = 0; i < axes; i++) {
        if (shape[i] > MAX_BYTES / bytes) {
            CLF_FAIL(error, CLF_ERROR_UNSUPPORTED, "an array holds at most 2^56 bytes");
            return false;
        }
        bytes *= clf_max(shape[i], 1);
    }
    return true;
}

static clf_array *new_array(clf_fleet *fleet, clf_storage_kind kind, clf_type type, unsigned axes,
                            const size_t *shape, clf_error **error) {
    if (!clf_given(fleet, "fleet", error) || !check_layout(type, axes, shape, error))
        return NULL;
    clf_array *array = malloc(sizeof *array);
    if (!clf_allocated(array, error))
        return NULL;
    *array = (clf_array){.type = type, .axes = axes};
    memcpy(array->shape, shape, axes * sizeof *shape);
    array->bytes.end = clf_array_elements_from(array, 0) * clf_type_size(type);
    array->storage = clf_storage_new(fleet, kind, array->bytes.end, error);
    if (!array->storage) {
        free(array);
        return NULL;
    }
    clf_fleet_retain(fleet);
    return array;
}

clf_array *clf_array_wrap(clf_fleet *fleet, void *data, clf_type type, unsigned axes,
                          const size_t *shape, clf_error **error) {
    if (!clf_given(data, "data", error))
        return NULL;
    if ((uintptr_t)data % clf_max(clf_type_size(type), 1)) {
        CLF_FAIL(error, CLF_ERROR_ARGUMENT, "`data` is not aligned for %s", clf_type_name(type));
        return NULL;
    }
    clf_array *array = new_array(fleet, CLF_STORAGE_WRAPPED, type, axes, shape, error);
    if (array)
        array->storage->host = data;
    return array;
}

clf_array *clf_array_new(clf_fleet *fleet, clf_type type, unsigned axes, const size_t *shape,
                         clf_error **error) {
    return new_array(fleet, CLF_STORAGE_OWNED, type, axes, shape, error);
}

clf_array *clf_array_resident(clf_fleet *fleet, clf_type type, unsigned axes, const size_t *shape,
                              clf_error **error) {
    return new_array(fleet, CLF_STORAGE_RESIDENT, type, axes, shape, error);
}

static size_t row_bytes_of(const clf_array *array) {
    return clf_array_elements_from(array, 1) * clf_type_size(array->type);
}

static clf_array *spread(clf_array *array, clf_range held) {
    if (array) {
        array->is_spread = true;
        array->storage->held = held;
    }
    return array;
}

clf_array *clf_array_spread(clf_fleet *fleet, clf_type type, unsigned axes, const size_t *shape,
                            clf_interval rows, clf_error **error) {
    clf_array *array = new_array(fleet, CLF_STORAGE_SPREAD, type, axes, shape, error);
    if (!array)
        return NULL;
    size_t row = row_bytes_of(array);
    if (rows.first <= shape[0] && rows.count <= shape[0] - rows.first)
        return spread(array, (clf_range){rows.first * row, (rows.first + rows.count) * row});
    CLF_FAIL(error, CLF_ERROR_ARGUMENT, "%zu rows from row %zu end past all %zu", rows.count,
             rows.first, shape[0]);
    clf_array_release(array);
    return NULL;
}

clf_array *clf_array_like(const clf_array *array, clf_error **error) {
    if (!clf_given(array, "array", error))
        return NULL;
    if (array->is_spread)
        return spread(new_array(array->storage->fleet, CLF_STORAGE_SPREAD, array->type, array->axes,
                                array->shape, error),
                      array->storage->held);
    /* Pinning would wait for a GPU's driver to start, and a job is staged if either array is. */
    clf_storage_kind kind = array->storage->slabs                       ? CLF_STORAGE_RESIDENT
                            : array->storage->kind == CLF_STORAGE_OWNED ? CLF_STORAGE_OWNED
                                                                        : CLF_STORAGE_UNPINNED;
    return new_array(array->storage->fleet, kind, array->type, array->axes, array->shape, error);
}

static clf_array *new_stream(clf_fleet *fleet, clf_reader *reader, clf_writer *writer, void *user,
                             unsigned row_axes, clf_type type, unsigned axes, const size_t *shape,
                             clf_error **error) {
    if (!reader && !writer) {
        CLF_FAIL(error, CLF_ERROR_ARGUMENT, "the stream's callback is NULL");
        return NULL;
    }
    if (row_axes > axes) {
        CLF_FAIL(error, CLF_ERROR_ARGUMENT, "a row cannot have %u of %u axes", row_axes, axes);
        return NULL;
    }
    clf_storage_kind kind = reader ? CLF_STORAGE_READER : CLF_STORAGE_WRITER;
    clf_array *array = new_array(fleet, kind, type, axes, shape, error);
    if (!array)
        return NULL;
    clf_storage *storage = array->storage;
    storage->reader = reader;
    storage->writer = writer;
    storage->user = user;
    storage->row_bytes = clf_array_elements_from(array, axes - row_axes) * clf_type_size(type);
    return array;
}

clf_array *clf_array_from_reader(clf_fleet *fleet, clf_reader *reader, void *user,
                                 unsigned row_axes, clf_type type, unsigned axes,
                                 const size_t *shape, clf_error **error) {
    return new_stream(fleet, reader, NULL, user, row_axes, type, axes, shape, error);
}

clf_array *clf_array_to_writer(clf_fleet *fleet, clf_writer *writer, void *user, unsigned row_axes,
                               clf_type type, unsigned axes, const size_t *shape,
                               clf_error **error) {
    return new_stream(fleet, NULL, writer, user, row_axes, type, axes, shape, error);
}

static bool check_in_memory(const clf_array *array, clf_error **error) {
    if (!clf_given(array, "array", error))
        return false;
    if (!clf_storage_is_stream(array->storage))
        return true;
    CLF_FAIL(error, CLF_ERROR_ARGUMENT, "the array is a stream, which only a job can use");
    return false;
}

clf_array *clf_array_share(const clf_array *array, clf_error **error) {
    clf_array *copy = malloc(sizeof *copy);
    if (!clf_allocated(copy, error))
        return NULL;
    *copy = *array;
    clf_storage_retain(copy->storage);
    clf_fleet_retain(copy->storage->fleet);
    return copy;
}

clf_array *clf_array_view(const clf_array *array, size_t first, size_t count, clf_error **error) {
    if (!check_in_memory(array, error))
        return NULL;
    if (first > array->shape[0] || count > array->shape[0] - first) {
        CLF_FAIL(error, CLF_ERROR_ARGUMENT, "a view of %zu rows from row %zu ends past all %zu",
                 count, first, array->shape[0]);
        return NULL;
    }
    size_t row_bytes = row_bytes_of(array);
    clf_range held = array->storage->held;
    if (array->is_spread &&
        !clf_range_covers(held, (clf_range){first * row_bytes, (first + count) * row_bytes})) {
        CLF_FAIL(error, CLF_ERROR_ARGUMENT,
                 "a view of %zu rows from row %zu is not within the %zu from row %zu that this "
                 "process holds",
                 count, first, clf_range_size(held) / row_bytes, held.begin / row_bytes);
        return NULL;
    }
    clf_array *view = clf_array_share(array, error);
    if (!view)
        return NULL;
    view->is_spread = false;
    view->shape[0] = count;
    view->bytes.begin += first * row_bytes;
    view->bytes.end = view->bytes.begin + count * row_bytes;
    return view;
}

clf_array *clf_array_reshape(const clf_array *array, unsigned axes, const size_t *shape,
                             clf_error **error) {
    if (!check_in_memory(array, error) || !check_layout(array->type, axes, shape, error))
        return NULL;
    clf_array reshaped = *array;
    reshaped.axes = axes;
    memcpy(reshaped.shape, shape, axes * sizeof *shape);
    size_t own = clf_array_elements_from(array, 0), wanted = clf_array_elements_from(&reshaped, 0);
    if (array->is_spread)
        CLF_FAIL(error, CLF_ERROR_UNSUPPORTED, "a spread array keeps its shape");
    else if (own != wanted)
        CLF_FAIL(error, CLF_ERROR_ARGUMENT, "the array has %zu elements, and that shape %zu", own,
                 wanted);
    else
        return clf_array_share(&reshaped, error);
    return NULL;
}

static clf_range own_bytes(const clf_array *array) {
    return array->is_spread ? array->storage->held : array->bytes;
}

bool clf_host_access(clf_storage *storage, const clf_region *region, bool writes,
                     clf_error **error) {
    clf_use use = clf_storage_use(storage, clf_region_hull(region), writes);
    use.region = clf_region_has_gaps(region) ? region : NULL;
    clf_await_conflicts(storage->fleet, use);
    if (!writes)
        return clf_storage_check(storage, region, error) &&
               clf_resident_fetch(storage, region, error);
    if (storage->slabs && !(clf_resident_reclaim(storage, region, error) &&
                            clf_resident_written(storage, region, NULL, error)))
        return false;
    clf_storage_record(storage, region, NULL);
    return true;
}

static void *access_array(clf_array *array, bool writes, clf_error **error) {
    if (!check_in_memory(array, error))
        return NULL;
    clf_region own = clf_region_of(own_bytes(array));
    return clf_host_access(array->storage, &own, writes, error)
               ? array->storage->host + own_bytes(array).begin
               : NULL;
}

const void *clf_array_read(clf_array *array, clf_error **error) {
    return access_array(array, false, error);
}

void *clf_array_write(clf_array *array, clf_error **error) {
    return access_array(array, true, error);
}

void clf_array_release(clf_array *array) {
    if (!array)
        return;
    clf_fleet *fleet = array->storage->fleet;
    clf_storage_release(array->storage);
    free(array);
    clf_fleet_release(fleet);
}
