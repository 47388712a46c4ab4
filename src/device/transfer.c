#include "device/transfer.h"

#include "base/error.h"
#include "base/parallel.h"
#include "base/sizes.h"
#include "device/device.h"
#include "device/packing.h"

#include <stdlib.h>
#include <string.h>

/* What one of a lane's copiers takes at a time. Less would not repay starting a thread. */
#define PIECE_BYTES CLF_MIB

/* NVIDIA's driver fills 8 times as fast with a pattern of this size as with one byte, and no faster
 * with a longer one. PoCL is fastest with one byte. */
#define FILL_BYTES 16

/* CUDA's copies of rectangles take a pitch of at most 2^31 - 1 bytes. */
#define LARGEST_PITCH INT32_MAX

/* A device that shares the host's memory would gain nothing from pinning, so its lanes keep none.
 */
static bool has_pinned_slots(clf_lane *lane) {
    if (lane->device->traits.shares_memory)
        return false;
    return lane->staging.data || clf_lane_staging_take(lane->device, &lane->staging);
}

/* Gaps have to be closed somewhere, so ordinary memory serves if none is pinned. */
static bool has_staging(clf_lane *lane, clf_error **error) {
    if (!has_pinned_slots(lane) && !lane->unpinned_staging)
        lane->unpinned_staging = malloc(CLF_STAGING_SLOTS * CLF_SLOT_BYTES);
    return lane->staging.data || clf_allocated(lane->unpinned_staging, error);
}

/* If no memory can be pinned, the driver copies the span by itself, more slowly. */
static bool is_staged(clf_lane *lane, clf_host_span span) {
    return span.pinned_by != lane->device && lane->role != CLF_ROLE_EXPRESS &&
           has_pinned_slots(lane);
}

static char *slot_data(const clf_lane *lane, size_t slot) {
    return (lane->staging.data ? lane->staging.data : lane->unpinned_staging) +
           slot * CLF_SLOT_BYTES;
}

typedef struct {
    const clf_host_span *span;
    clf_range part;
    char *slot;
    bool unpacks;
} slot_copy;

static void copy_piece(void *work, size_t index) {
    const slot_copy *copy = work;
    size_t skip = index * PIECE_BYTES, begin = copy->part.begin + skip;
    clf_range piece = {begin, clf_min(begin + PIECE_BYTES, copy->part.end)};
    if (copy->unpacks)
        clf_unpack(copy->span->base, &copy->span->box, piece, copy->slot + skip);
    else
        clf_pack(copy->slot + skip, copy->span->base, &copy->span->box, piece);
}

/* Copies a part of the span to a slot, or from it. */
static void copy_slot(const clf_lane *lane, slot_copy copy) {
    clf_in_parallel(clf_divide_up(clf_range_size(copy.part), PIECE_BYTES), lane->copiers,
                    copy_piece, &copy);
}

/* The part of a box on the device that one slot is to carry, after `done` bytes. NVIDIA's driver
 * refuses a rectangle unless the buffer has a whole pitch for its last row. The buffer may end with
 * the box, so that row goes by itself. */
static clf_byte_box next_chunk(const clf_byte_box *box, size_t done) {
    clf_byte_box chunk = clf_box_next_part(box, done, CLF_SLOT_BYTES);
    struct clf_box_level *rows = chunk.levels;
    if (chunk.offset + rows->count * rows->pitch > clf_box_hull(box).end)
        rows->count--;
    if (rows->count < 2 || rows->pitch > LARGEST_PITCH)
        *rows = (struct clf_box_level){0};
    return chunk;
}

/* Starts a copy between a slot, where the chunk is packed, and a buffer. */
static bool copy_chunk(clf_lane *lane, clf_command_kind kind, size_t slot, cl_mem buffer,
                       const clf_byte_box *chunk, clf_error **error) {
    bool downloads = kind == CLF_COMMAND_DOWNLOAD;
    char *data = slot_data(lane, slot);
    cl_event *event = clf_lane_describe(lane, &lane->slots[slot],
                                        (clf_command_info){kind, .bytes = clf_box_size(chunk)});
    size_t at = chunk->offset, run = chunk->run, pitch = chunk->levels[0].pitch;
    cl_int status;
    if (!pitch) {
        status = downloads ? clEnqueueReadBuffer(lane->queue, buffer, CL_FALSE, at, run, data, 0,
                                                 NULL, event)
                           : clEnqueueWriteBuffer(lane->queue, buffer, CL_FALSE, at, run, data, 0,
                                                  NULL, event);
    } else {
        const size_t corner[] = {at % pitch, at / pitch, 0}, zeros[] = {0, 0, 0};
        const size_t sides[] = {run, chunk->levels[0].count, 1};
        status = downloads
                     ? clEnqueueReadBufferRect(lane->queue, buffer, CL_FALSE, corner, zeros, sides,
                                               pitch, 0, run, 0, data, 0, NULL, event)
                     : clEnqueueWriteBufferRect(lane->queue, buffer, CL_FALSE, corner, zeros, sides,
                                                pitch, 0, run, 0, data, 0, NULL, event);
    }
    return clf_cl_ok(lane->device, status, downloads ? "download a tile" : "upload a tile",
                     error) &&
           clf_lane_flush(lane, error);
}

/* Fills `place` in the buffer from a span of the same size, or with zeros if that is NULL. */
static bool upload_staged(clf_lane *lane, const clf_host_span *from, cl_mem to, clf_byte_box place,
                          clf_error **error) {
    bool ok = has_staging(lane, error);
    for (clf_range part = {0, 0}; ok && part.end < clf_box_size(&place);) {
        clf_byte_box chunk = next_chunk(&place, part.end);
        part = (clf_range){part.end, part.end + clf_box_size(&chunk)};
        size_t slot = lane->next_slot++ % CLF_STAGING_SLOTS;
        if (!clf_lane_settle(lane, &lane->slots[slot], error))
            return false;
        if (from)
            copy_slot(lane, (slot_copy){from, part, slot_data(lane, slot), .unpacks = false});
        else
            memset(slot_data(lane, slot), 0, clf_range_size(part));
        ok = copy_chunk(lane, from ? CLF_COMMAND_UPLOAD : CLF_COMMAND_CLEAR, slot, to, &chunk,
                        error);
    }
    return ok;
}

/* Each slot in turn is emptied of the part that it was last asked for, and asked for another. */
static bool download_staged(clf_lane *lane, cl_mem from, clf_byte_box place,
                            const clf_host_span *to, clf_error **error) {
    clf_range parts[CLF_STAGING_SLOTS] = {0};
    size_t size = clf_box_size(&place), asked = 0;
    bool ok = has_staging(lane, error);
    for (size_t slot = 0, done = 0; ok && done < size; slot = (slot + 1) % CLF_STAGING_SLOTS) {
        if (!clf_lane_settle(lane, &lane->slots[slot], error))
            return false;
        copy_slot(lane, (slot_copy){to, parts[slot], slot_data(lane, slot), .unpacks = true});
        done += clf_range_size(parts[slot]);
        parts[slot] = (clf_range){asked, asked};
        if (asked == size)
            continue;
        clf_byte_box chunk = next_chunk(&place, asked);
        parts[slot].end = asked += clf_box_size(&chunk);
        ok = copy_chunk(lane, CLF_COMMAND_DOWNLOAD, slot, from, &chunk, error);
    }
    return ok;
}

static bool write_buffer(clf_lane *lane, clf_command_kind kind, const char *from, size_t bytes,
                         cl_mem to, size_t offset, clf_error **error) {
    cl_int status =
        clEnqueueWriteBuffer(lane->queue, to, CL_FALSE, offset, bytes, from, 0, NULL,
                             clf_lane_expect(lane, (clf_command_info){kind, .bytes = bytes}));
    return clf_lane_track(lane, status, "upload a tile", error);
}

static bool read_buffer(clf_lane *lane, clf_command_kind kind, cl_mem from, size_t offset,
                        clf_host_span to, clf_error **error) {
    size_t bytes = clf_box_size(&to.box);
    cl_int status =
        clEnqueueReadBuffer(lane->queue, from, CL_FALSE, offset, bytes, clf_span_data(&to), 0, NULL,
                            clf_lane_expect(lane, (clf_command_info){kind, .bytes = bytes}));
    return clf_lane_track(lane, status, "download a tile", error);
}

/* Intel's GPU driver aborts the process if a transfer's host memory overlaps a wrap. */
static bool is_mapped(const clf_lane *lane, clf_host_span span) {
    return span.may_be_wrapped && lane->device->traits.shares_memory;
}

/* A tile's lane has its buffer to itself, gaps and all, so it can map that to save a copy. */
static bool maps_gaps(const clf_lane *lane) {
    return lane->device->traits.shares_memory && lane->role == CLF_ROLE_TILES;
}

/* The device's buffers are in host memory, so this copies once, as its driver would have. There is
 * no span for CLF_COMMAND_CLEAR. */
static bool copy_mapped(clf_lane *lane, clf_command_kind kind, const clf_host_span *span,
                        cl_mem buffer, clf_byte_box place, clf_error **error) {
    bool downloads = kind == CLF_COMMAND_DOWNLOAD;
    const char *action = downloads ? "download a tile" : "upload a tile";
    /* A GPU's driver would spin while the map waited for earlier commands. */
    if (lane->device->traits.kind != CLF_DEVICE_CPU && !clf_lane_finish(lane, error))
        return false;
    size_t bytes = clf_box_size(&place), extent = clf_range_size(clf_box_hull(&place));
    cl_map_flags writes = bytes < extent ? CL_MAP_WRITE : CL_MAP_WRITE_INVALIDATE_REGION;
    cl_int status;
    char *mapped =
        clEnqueueMapBuffer(lane->queue, buffer, CL_TRUE, downloads ? CL_MAP_READ : writes,
                           place.offset, extent, 0, NULL, NULL, &status);
    if (!clf_cl_ok(lane->device, status, action, error))
        return false;
    place.offset = 0;
    if (!span)
        clf_zero_box(mapped, &place);
    else if (downloads)
        clf_copy_box(span->base, &span->box, mapped, &place);
    else
        clf_copy_box(mapped, &place, span->base, &span->box);
    status =
        clEnqueueUnmapMemObject(lane->queue, buffer, mapped, 0, NULL,
                                clf_lane_expect(lane, (clf_command_info){kind, .bytes = bytes}));
    return clf_lane_track(lane, status, action, error);
}

bool clf_upload(clf_lane *lane, clf_host_span from, cl_mem to, size_t offset, clf_error **error) {
    if (is_mapped(lane, from))
        return copy_mapped(lane, CLF_COMMAND_UPLOAD, &from, to, clf_box_pack(&from.box, offset),
                           error);
    if (clf_box_has_gaps(&from.box) || is_staged(lane, from))
        return upload_staged(lane, &from, to, clf_box_pack(&from.box, offset), error);
    return write_buffer(lane, CLF_COMMAND_UPLOAD, clf_span_data(&from), clf_box_size(&from.box), to,
                        offset, error);
}

bool clf_download(clf_lane *lane, cl_mem from, size_t offset, clf_host_span to, clf_error **error) {
    if (is_mapped(lane, to))
        return copy_mapped(lane, CLF_COMMAND_DOWNLOAD, &to, from, clf_box_pack(&to.box, offset),
                           error);
    if (clf_box_has_gaps(&to.box) || is_staged(lane, to))
        return download_staged(lane, from, clf_box_pack(&to.box, offset), &to, error);
    return read_buffer(lane, CLF_COMMAND_DOWNLOAD, from, offset, to, error);
}

bool clf_upload_box(clf_lane *lane, clf_host_span from, cl_mem to, const clf_byte_box *place,
                    clf_error **error) {
    if (!clf_box_has_gaps(place))
        return clf_upload(lane, from, to, place->offset, error);
    return maps_gaps(lane) ? copy_mapped(lane, CLF_COMMAND_UPLOAD, &from, to, *place, error)
                           : upload_staged(lane, &from, to, *place, error);
}

bool clf_download_box(clf_lane *lane, cl_mem from, const clf_byte_box *place, clf_host_span to,
                      clf_error **error) {
    if (!clf_box_has_gaps(place))
        return clf_download(lane, from, place->offset, to, error);
    return maps_gaps(lane) ? copy_mapped(lane, CLF_COMMAND_DOWNLOAD, &to, from, *place, error)
                           : download_staged(lane, from, *place, &to, error);
}

bool clf_copy_on_device(clf_lane *lane, cl_mem from, clf_range range, cl_mem to, size_t offset,
                        clf_error **error) {
    size_t bytes = clf_range_size(range);
    cl_int status = clEnqueueCopyBuffer(
        lane->queue, from, to, range.begin, offset, bytes, 0, NULL,
        clf_lane_expect(lane, (clf_command_info){CLF_COMMAND_COPY, .bytes = bytes}));
    return clf_lane_track(lane, status, "copy a buffer", error);
}

bool clf_repeat_on_device(clf_lane *lane, cl_mem buffer, clf_range range, const void *pattern,
                          size_t pattern_bytes, clf_error **error) {
    size_t bytes = clf_range_size(range);
    if (!bytes)
        return true;
    cl_int status = clEnqueueFillBuffer(
        lane->queue, buffer, pattern, pattern_bytes, range.begin, bytes, 0, NULL,
        clf_lane_expect(lane, (clf_command_info){CLF_COMMAND_CLEAR, .bytes = bytes}));
    return clf_lane_track(lane, status, "clear a buffer", error);
}

bool clf_fill_on_device(clf_lane *lane, cl_mem buffer, clf_range range, unsigned char byte,
                        clf_error **error) {
    return clf_repeat_on_device(lane, buffer, range, &byte, 1, error);
}

bool clf_zero_on_device(clf_lane *lane, cl_mem buffer, const clf_byte_box *box, clf_error **error) {
    static const char zeros[FILL_BYTES];
    if (clf_box_has_gaps(box))
        return maps_gaps(lane) ? copy_mapped(lane, CLF_COMMAND_CLEAR, NULL, buffer, *box, error)
                               : upload_staged(lane, NULL, buffer, *box, error);
    clf_range all = clf_box_hull(box);
    size_t bytes = clf_range_size(all);
    if (lane->zeros && bytes <= CLF_MAX_STAGING_BYTES)
        return write_buffer(lane, CLF_COMMAND_CLEAR, lane->zeros, bytes, buffer, all.begin, error);
    clf_range body = {clf_round_up(all.begin, FILL_BYTES), all.end - all.end % FILL_BYTES};
    if (lane->device->traits.kind == CLF_DEVICE_CPU || bytes < CLF_MIB)
        return clf_repeat_on_device(lane, buffer, all, zeros, 1, error);
    return clf_repeat_on_device(lane, buffer, (clf_range){all.begin, body.begin}, zeros, 1,
                                error) &&
           clf_repeat_on_device(lane, buffer, body, zeros, FILL_BYTES, error) &&
           clf_repeat_on_device(lane, buffer, (clf_range){body.end, all.end}, zeros, 1, error);
}

bool clf_publish(clf_lane *lane, cl_mem wrapped, clf_host_span span, clf_error **error) {
    return read_buffer(lane, CLF_COMMAND_NONE, wrapped, 0, span, error);
}
