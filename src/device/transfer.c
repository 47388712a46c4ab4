#include "device/transfer.h"

#include "base/sizes.h"
#include "device/device.h"

/* Staging is small whatever the tile's size, because pinning is slow. While the host copies one
 * slot, the device copies the other. NVIDIA's driver takes about 50 us for each copy however many
 * lanes there are, which is what keeps slots from being smaller. */
#define SLOT_BYTES (4 * CLF_MIB)

/* NVIDIA's driver fills 8 times as fast with a pattern of this size as with one byte, and no faster
 * with a longer one. PoCL is fastest with one byte. */
#define FILL_BYTES 16

static bool has_staging(clf_lane *lane, clf_error **error) {
    return lane->staging.data ||
           clf_pinned_new(&lane->staging, lane->device, CLF_STAGING_SLOTS * SLOT_BYTES, error);
}

/* If no memory can be pinned, the driver copies the span by itself, more slowly. */
static bool is_staged(clf_lane *lane, clf_host_span span) {
    return !lane->device->traits.shares_memory && span.pinned_by != lane->device &&
           lane->role != CLF_ROLE_EXPRESS && has_staging(lane, NULL);
}

static char *slot_data(const clf_lane *lane, size_t slot) {
    return lane->staging.data + slot * SLOT_BYTES;
}

static bool send(clf_lane *lane, cl_int status, const char *action, clf_error **error) {
    return clf_cl_ok(lane->device, status, action, error) && clf_lane_flush(lane, error);
}

static bool upload_staged(clf_lane *lane, clf_host_span from, cl_mem to, size_t offset,
                          clf_error **error) {
    for (size_t done = 0; done < from.bytes; done += SLOT_BYTES) {
        size_t bytes = clf_min(SLOT_BYTES, from.bytes - done);
        size_t slot = lane->next_slot++ % CLF_STAGING_SLOTS;
        if (!clf_lane_settle(lane, &lane->slots[slot], error))
            return false;
        clf_rows_gather(slot_data(lane, slot), from.data, from.rows, done, bytes);
        cl_int status = clEnqueueWriteBuffer(
            lane->queue, to, CL_FALSE, offset + done, bytes, slot_data(lane, slot), 0, NULL,
            clf_lane_describe(lane, &lane->slots[slot],
                              (clf_deed){CLF_ACT_UPLOAD, .bytes = bytes}));
        if (!send(lane, status, "upload a tile", error))
            return false;
    }
    return true;
}

static bool download_staged(clf_lane *lane, cl_mem from, size_t offset, clf_host_span to,
                            clf_error **error) {
    size_t chunks = clf_divide_up(to.bytes, SLOT_BYTES);
    /* Each turn empties a slot of the chunk that it was last asked for, and asks for another. */
    for (size_t turn = 0; turn < chunks + CLF_STAGING_SLOTS; turn++) {
        size_t slot = turn % CLF_STAGING_SLOTS;
        if (!clf_lane_settle(lane, &lane->slots[slot], error))
            return false;
        if (turn >= CLF_STAGING_SLOTS) {
            size_t at = (turn - CLF_STAGING_SLOTS) * SLOT_BYTES;
            clf_rows_scatter(to.data, slot_data(lane, slot), to.rows, at,
                             clf_min(SLOT_BYTES, to.bytes - at));
        }
        if (turn >= chunks)
            continue;
        size_t at = turn * SLOT_BYTES, bytes = clf_min(SLOT_BYTES, to.bytes - at);
        cl_int status = clEnqueueReadBuffer(
            lane->queue, from, CL_FALSE, offset + at, bytes, slot_data(lane, slot), 0, NULL,
            clf_lane_describe(lane, &lane->slots[slot],
                              (clf_deed){CLF_ACT_DOWNLOAD, .bytes = bytes}));
        if (!send(lane, status, "download a tile", error))
            return false;
    }
    return true;
}

static bool write_buffer(clf_lane *lane, clf_act act, const char *from, size_t bytes, cl_mem to,
                         size_t offset, clf_error **error) {
    cl_int status = clEnqueueWriteBuffer(lane->queue, to, CL_FALSE, offset, bytes, from, 0, NULL,
                                         clf_lane_expect(lane, (clf_deed){act, .bytes = bytes}));
    return clf_lane_track(lane, status, "upload a tile", error);
}

static bool read_buffer(clf_lane *lane, clf_act act, cl_mem from, size_t offset, clf_host_span to,
                        clf_error **error) {
    cl_int status =
        clEnqueueReadBuffer(lane->queue, from, CL_FALSE, offset, to.bytes, to.data, 0, NULL,
                            clf_lane_expect(lane, (clf_deed){act, .bytes = to.bytes}));
    return clf_lane_track(lane, status, "download a tile", error);
}

/* Intel's GPU driver aborts the process if a transfer's host memory overlaps a wrap. */
static bool is_mapped(const clf_lane *lane, clf_host_span span) {
    return span.may_be_wrapped && lane->device->traits.shares_memory;
}

/* The device's buffers are in host memory, so this copies once, as its driver would have. */
static bool copy_mapped(clf_lane *lane, clf_act act, clf_host_span span, cl_mem buffer,
                        size_t offset, clf_error **error) {
    bool uploads = act == CLF_ACT_UPLOAD;
    const char *action = uploads ? "upload a tile" : "download a tile";
    /* A GPU's driver would spin while the map waited for earlier commands. */
    if (lane->device->traits.kind != CLF_DEVICE_CPU && !clf_lane_finish(lane, error))
        return false;
    cl_int status;
    char *mapped = clEnqueueMapBuffer(lane->queue, buffer, CL_TRUE,
                                      uploads ? CL_MAP_WRITE_INVALIDATE_REGION : CL_MAP_READ,
                                      offset, span.bytes, 0, NULL, NULL, &status);
    if (!clf_cl_ok(lane->device, status, action, error))
        return false;
    if (uploads)
        clf_rows_gather(mapped, span.data, span.rows, 0, span.bytes);
    else
        clf_rows_scatter(span.data, mapped, span.rows, 0, span.bytes);
    status = clEnqueueUnmapMemObject(lane->queue, buffer, mapped, 0, NULL,
                                     clf_lane_expect(lane, (clf_deed){act, .bytes = span.bytes}));
    return clf_lane_track(lane, status, action, error);
}

bool clf_upload(clf_lane *lane, clf_host_span from, cl_mem to, size_t offset, clf_error **error) {
    if (is_mapped(lane, from))
        return copy_mapped(lane, CLF_ACT_UPLOAD, from, to, offset, error);
    if (clf_rows_have_gaps(from.rows, from.bytes))
        return has_staging(lane, error) && upload_staged(lane, from, to, offset, error);
    return is_staged(lane, from)
               ? upload_staged(lane, from, to, offset, error)
               : write_buffer(lane, CLF_ACT_UPLOAD, from.data, from.bytes, to, offset, error);
}

bool clf_download(clf_lane *lane, cl_mem from, size_t offset, clf_host_span to, clf_error **error) {
    if (is_mapped(lane, to))
        return copy_mapped(lane, CLF_ACT_DOWNLOAD, to, from, offset, error);
    if (clf_rows_have_gaps(to.rows, to.bytes))
        return has_staging(lane, error) && download_staged(lane, from, offset, to, error);
    return is_staged(lane, to) ? download_staged(lane, from, offset, to, error)
                               : read_buffer(lane, CLF_ACT_DOWNLOAD, from, offset, to, error);
}

bool clf_copy_on_device(clf_lane *lane, cl_mem from, size_t bytes, cl_mem to, size_t offset,
                        clf_error **error) {
    cl_int status =
        clEnqueueCopyBuffer(lane->queue, from, to, 0, offset, bytes, 0, NULL,
                            clf_lane_expect(lane, (clf_deed){CLF_ACT_COPY, .bytes = bytes}));
    return clf_lane_track(lane, status, "copy a buffer", error);
}

static bool fill(clf_lane *lane, cl_mem buffer, clf_range range, size_t pattern,
                 clf_error **error) {
    static const char zeros[FILL_BYTES];
    size_t bytes = clf_range_size(range);
    if (!bytes)
        return true;
    cl_int status =
        clEnqueueFillBuffer(lane->queue, buffer, zeros, pattern, range.begin, bytes, 0, NULL,
                            clf_lane_expect(lane, (clf_deed){CLF_ACT_CLEAR, .bytes = bytes}));
    return clf_lane_track(lane, status, "clear a buffer", error);
}

bool clf_zero_on_device(clf_lane *lane, cl_mem buffer, size_t offset, size_t bytes,
                        clf_error **error) {
    if (lane->zeros && bytes <= CLF_MAX_STAGING_BYTES)
        return write_buffer(lane, CLF_ACT_CLEAR, lane->zeros, bytes, buffer, offset, error);
    clf_range all = {offset, offset + bytes};
    clf_range body = {clf_round_up(all.begin, FILL_BYTES), all.end - all.end % FILL_BYTES};
    if (lane->device->traits.kind == CLF_DEVICE_CPU || bytes < CLF_MIB)
        return fill(lane, buffer, all, 1, error);
    return fill(lane, buffer, (clf_range){all.begin, body.begin}, 1, error) &&
           fill(lane, buffer, body, FILL_BYTES, error) &&
           fill(lane, buffer, (clf_range){body.end, all.end}, 1, error);
}

bool clf_publish(clf_lane *lane, cl_mem wrapped, clf_host_span span, clf_error **error) {
    return read_buffer(lane, CLF_ACT_NONE, wrapped, 0, span, error);
}
