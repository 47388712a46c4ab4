#include "kernel/fetch.h"

#include "runtime/data/stream.h"
#include "runtime/waiting.h"

bool clf_fetch_input(const clf_array *array, clf_range part, void *data, clf_error **error) {
    clf_storage *storage = array->storage;
    clf_range bytes = {array->bytes.begin + part.begin, array->bytes.begin + part.end};
    clf_await_conflicts(storage->fleet, clf_storage_use(storage, array->bytes, false));
    clf_stream stream;
    clf_stream_init(&stream, storage);
    clf_region all = clf_region_of(array->bytes);
    bool ok = clf_storage_check(storage, &all, error) &&
              (!clf_range_size(bytes) || clf_stream_fetch(&stream, bytes, data, error));
    clf_stream_destroy(&stream);
    return ok;
}
