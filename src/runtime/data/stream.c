#include "runtime/data/stream.h"

#include "base/copy.h"
#include "base/error.h"
#include "base/pages.h"

#include <stdlib.h>
#include <string.h>

static void free_staging_buffer(clf_staging_buffer *staging_buffer) {
    if (staging_buffer)
        clf_pages_free(staging_buffer->data, staging_buffer->capacity);
    free(staging_buffer);
}

void clf_stream_init(clf_stream *stream, clf_storage *storage) {
    *stream = (clf_stream){.storage = storage};
    pthread_mutex_init(&stream->lock, NULL);
}

void clf_stream_destroy(clf_stream *stream) {
    free_staging_buffer(stream->carry);
    clf_pages_free(stream->edge, stream->storage->row_bytes);
    while (stream->spares) {
        clf_staging_buffer *staging_buffer = stream->spares;
        stream->spares = staging_buffer->next;
        free_staging_buffer(staging_buffer);
    }
    pthread_mutex_destroy(&stream->lock);
}

/* Returns `staging_buffer`, which may be NULL, if it holds `bytes`, and otherwise replaces it. */
static clf_staging_buffer *fit(clf_staging_buffer *staging_buffer, size_t bytes,
                               clf_error **error) {
    if (staging_buffer && staging_buffer->capacity >= bytes)
        return staging_buffer;
    free_staging_buffer(staging_buffer);
    staging_buffer = malloc(sizeof *staging_buffer);
    if (!clf_allocated(staging_buffer, error))
        return NULL;
    /* Tiles differ by a halo, and room that is never touched costs nothing. */
    size_t capacity = bytes + bytes / 2;
    *staging_buffer =
        (clf_staging_buffer){.data = clf_pages_new(capacity, error), .capacity = capacity};
    if (staging_buffer->data)
        return staging_buffer;
    free(staging_buffer);
    return NULL;
}

clf_staging_buffer *clf_stream_take(clf_stream *stream, size_t bytes, clf_error **error) {
    pthread_mutex_lock(&stream->lock);
    clf_staging_buffer *staging_buffer = stream->spares;
    if (staging_buffer)
        stream->spares = staging_buffer->next;
    pthread_mutex_unlock(&stream->lock);
    return fit(staging_buffer, bytes, error);
}

void clf_stream_give(clf_stream *stream, clf_staging_buffer *staging_buffer) {
    pthread_mutex_lock(&stream->lock);
    staging_buffer->next = stream->spares;
    stream->spares = staging_buffer;
    pthread_mutex_unlock(&stream->lock);
}

static bool call_reader(const clf_storage *storage, size_t first, size_t count, char *data,
                        clf_error **error) {
    if (storage->reader(storage->user, first, count, data))
        return true;
    CLF_FAIL(error, CLF_ERROR_STREAM, "the reader failed at row %zu", first);
    return false;
}

/* The bytes that `range` starts with: its whole rows, or else its part of one row. */
static size_t first_portion(const clf_storage *storage, clf_range range) {
    size_t row = storage->row_bytes, size = clf_range_size(range);
    if (range.begin % row || size < row)
        return clf_min(size, row - range.begin % row);
    return size - size % row;
}

static bool read_edge(clf_stream *stream, size_t row, clf_error **error) {
    if (stream->edge && stream->edge_row == row)
        return true;
    if (!stream->edge)
        stream->edge = clf_pages_new(stream->storage->row_bytes, error);
    stream->edge_row = row;
    return stream->edge && call_reader(stream->storage, row, 1, stream->edge, error);
}

static bool read_bytes(clf_stream *stream, clf_range range, char *data, clf_error **error) {
    size_t row = stream->storage->row_bytes;
    while (clf_range_size(range)) {
        size_t bytes = first_portion(stream->storage, range), first = range.begin / row;
        if (bytes >= row ? !call_reader(stream->storage, first, bytes / row, data, error)
                         : !read_edge(stream, first, error))
            return false;
        if (bytes < row)
            memcpy(data, stream->edge + range.begin % row, bytes);
        range.begin += bytes;
        data += bytes;
    }
    return true;
}

static bool read_piece(clf_stream *stream, clf_range piece, char *data, clf_error **error) {
    size_t position = piece.begin, carry_offset = 0;
    for (unsigned i = 0; i < stream->carried_count; i++) {
        clf_range carried = stream->carried[i], common = clf_range_common(carried, piece);
        if (clf_range_size(common)) {
            if (!read_bytes(stream, (clf_range){position, common.begin},
                            data + (position - piece.begin), error))
                return false;
            memcpy(data + (common.begin - piece.begin),
                   stream->carry->data + carry_offset + (common.begin - carried.begin),
                   clf_range_size(common));
            position = common.end;
        }
        carry_offset += clf_range_size(carried);
    }
    return read_bytes(stream, (clf_range){position, piece.end}, data + (position - piece.begin),
                      error);
}

static bool keep(clf_stream *stream, const clf_region *region, const clf_region *next,
                 const char *data, clf_error **error) {
    stream->carried_count = 0;
    stream->carry = fit(stream->carry, clf_region_size(next), error);
    if (!stream->carry)
        return false;
    char *kept = stream->carry->data;
    for (unsigned i = 0; i < region->count; i++) {
        clf_range piece = clf_box_hull(&region->boxes[i]);
        for (unsigned j = 0; j < next->count; j++) {
            clf_range common = clf_range_common(piece, clf_box_hull(&next->boxes[j]));
            if (!clf_range_size(common))
                continue;
            memcpy(kept, data + (common.begin - piece.begin), clf_range_size(common));
            kept += clf_range_size(common);
            stream->carried[stream->carried_count++] = common;
        }
        data += clf_range_size(piece);
    }
    return true;
}

bool clf_stream_read(clf_stream *stream, const clf_region *region, const clf_region *next,
                     char *data, clf_error **error) {
    char *piece_data = data;
    for (unsigned i = 0; i < region->count; i++) {
        const clf_byte_box *box = &region->boxes[i];
        CLF_ASSERT(!clf_box_has_gaps(box));
        if (!read_piece(stream, clf_box_hull(box), piece_data, error))
            return false;
        piece_data += clf_box_size(box);
    }
    return keep(stream, region, next, data, error);
}

bool clf_stream_fetch(clf_stream *stream, clf_range range, char *data, clf_error **error) {
    clf_storage *storage = stream->storage;
    if (clf_storage_is_stream(storage))
        return read_bytes(stream, range, data, error);
    clf_region region = clf_region_of(range);
    if (!clf_resident_fetch(storage, &region, error))
        return false;
    if (data != storage->host + range.begin)
        clf_copy_in_parallel(data, storage->host + range.begin, clf_range_size(range));
    return true;
}

static bool call_writer(const clf_storage *storage, size_t first, size_t count, const char *data,
                        clf_error **error) {
    if (storage->writer(storage->user, first, count, data))
        return true;
    CLF_FAIL(error, CLF_ERROR_STREAM, "the writer failed at row %zu", first);
    return false;
}

/* Adds to the edge, and writes it once it is a whole row. */
static bool write_edge(clf_stream *stream, size_t at, size_t bytes, const char *data,
                       clf_error **error) {
    size_t row = stream->storage->row_bytes;
    if (!stream->edge)
        stream->edge = clf_pages_new(row, error);
    if (!stream->edge)
        return false;
    memcpy(stream->edge + at % row, data, bytes);
    return (at + bytes) % row || call_writer(stream->storage, at / row, 1, stream->edge, error);
}

bool clf_stream_write(clf_stream *stream, clf_range range, const char *data, clf_error **error) {
    size_t row = stream->storage->row_bytes;
    while (clf_range_size(range)) {
        size_t bytes = first_portion(stream->storage, range);
        if (bytes >= row
                ? !call_writer(stream->storage, range.begin / row, bytes / row, data, error)
                : !write_edge(stream, range.begin, bytes, data, error))
            return false;
        range.begin += bytes;
        data += bytes;
    }
    return true;
}
