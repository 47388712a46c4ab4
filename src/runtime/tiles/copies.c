#include "runtime/tiles/copies.h"

#include "base/copy.h"

#define CHUNK_BYTES (4 * CLF_MIB)

static clf_range in_storage(const clf_array *array, clf_range bytes) {
    return (clf_range){array->bytes.begin + bytes.begin, array->bytes.begin + bytes.end};
}

static bool fill(clf_job *job, unsigned from, clf_range bytes, char *data, clf_error **error) {
    if (from == CLF_ZEROS) {
        clf_copy_in_parallel(data, NULL, clf_range_size(bytes));
        return true;
    }
    clf_range range = in_storage(&job->task->operands[from].array, bytes);
    clf_region region = clf_region_of(range);
    return clf_job_fetch(job, from, &region, NULL, error) &&
           clf_stream_fetch(&job->io.streams[from], range, data, error);
}

static bool copy_to_writer(clf_job *job, const clf_copy *copy, clf_error **error) {
    clf_stream *stream = &job->io.streams[copy->to];
    clf_staging_buffer *staging_buffer = clf_stream_take(stream, CHUNK_BYTES, error);
    bool ok = staging_buffer != NULL;
    for (size_t at = copy->bytes.begin; ok && at < copy->bytes.end; at += CHUNK_BYTES) {
        clf_range chunk = {at, clf_min(at + CHUNK_BYTES, copy->bytes.end)};
        ok = fill(job, copy->from, chunk, staging_buffer->data, error) &&
             clf_stream_write(stream, in_storage(&job->task->operands[copy->to].array, chunk),
                              staging_buffer->data, error);
    }
    if (staging_buffer)
        clf_stream_give(stream, staging_buffer);
    return ok;
}

static bool make_copy(clf_job *job, const clf_copy *copy, clf_error **error) {
    const clf_array *array = &job->task->operands[copy->to].array;
    clf_storage *storage = array->storage;
    if (clf_storage_is_stream(storage))
        return copy_to_writer(job, copy, error);
    clf_range range = in_storage(array, copy->bytes);
    clf_region region = clf_region_of(range);
    return fill(job, copy->from, copy->bytes, storage->host + range.begin, error) &&
           (!storage->slabs || clf_resident_written(storage, &region, NULL, error));
}

bool clf_has_copies(const clf_task *task, bool last) {
    for (unsigned i = 0; i < task->copy_count; i++)
        if (task->copies[i].last == last)
            return true;
    return false;
}

bool clf_make_copies(clf_job *job, bool last, clf_error **error) {
    const clf_task *task = job->task;
    for (unsigned i = 0; i < task->copy_count; i++)
        if (task->copies[i].last == last && !make_copy(job, &task->copies[i], error))
            return false;
    return true;
}
