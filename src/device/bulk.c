#include "device/bulk.h"

#include "base/assert.h"
#include "base/error.h"
#include "base/host.h"
#include "base/parallel.h"
#include "device/device.h"

/* A smaller part would not repay its thread, or the pinning of its lane's slots. */
#define LEAST_PART_BYTES (8 * CLF_MIB)

typedef struct {
    clf_lane *lane; /* It takes the first part. */
    clf_host_span span;
    cl_mem buffer;
    clf_byte_box place;
    bool uploads;
    size_t parts;
    clf_error *errors[CLF_BULK_LANES];
} bulk_transfer;

static size_t count_parts(const clf_device *device, const clf_host_span *span,
                          const clf_byte_box *place) {
    if (device->traits.shares_memory || !device->traits.shares_buffers ||
        span->pinned_by == device || clf_box_has_gaps(&span->box) || clf_box_has_gaps(place))
        return 1;
    size_t worthwhile = clf_min(clf_box_size(place) / LEAST_PART_BYTES, CLF_BULK_LANES);
    return worthwhile > 1 ? clf_min(worthwhile, clf_host_cores()) : 1;
}

static void transfer_part(void *argument, size_t index) {
    bulk_transfer *work = argument;
    clf_lane *lane = index ? &work->lane->device->bulk_lanes[index - 1] : work->lane;
    clf_host_span span = work->span;
    clf_byte_box place = work->place;
    clf_error **error = &work->errors[index];
    if (work->parts > 1) {
        size_t bytes = clf_box_size(&place);
        size_t each = clf_round_up(clf_divide_up(bytes, work->parts), clf_page_bytes());
        size_t first = index * each, run = clf_min(each, bytes - first);
        span.box = (clf_byte_box){span.box.offset + first, .run = run};
        place = (clf_byte_box){place.offset + first, .run = run};
    }
    if (index) {
        lane->job = work->lane->job;
        if (!clf_lane_open(lane, error))
            return;
    }
    if (work->uploads)
        clf_upload_box(lane, span, work->buffer, &place, error);
    else
        clf_download_box(lane, work->buffer, &place, span, error);
    clf_lane_finish(lane, error);
}

bool clf_transfer_in_bulk(clf_lane *lane, clf_host_span span, cl_mem buffer,
                          const clf_byte_box *place, bool uploads, clf_error **error) {
    CLF_ASSERT_HELD(&lane->device->exclusive);
    bulk_transfer work = {lane,   span,    buffer,
                          *place, uploads, .parts = count_parts(lane->device, &span, place)};
    /* The other lanes must not overtake what this one has been given. */
    if (work.parts > 1 && !clf_lane_finish(lane, error))
        return false;
    clf_in_parallel(work.parts, work.parts, transfer_part, &work);
    bool ok = true;
    for (size_t i = 0; i < work.parts; i++) {
        if (work.errors[i])
            clf_error_share(error, work.errors[i]);
        ok &= !work.errors[i];
        clf_error_release(work.errors[i]);
    }
    return ok;
}
