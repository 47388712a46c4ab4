/* The one path between host memory and a device. Whatever these return, the host memory is in use
 * until clf_lane_finish. */
#ifndef CLF_DEVICE_TRANSFER_H
#define CLF_DEVICE_TRANSFER_H

#include "device/lane.h"
#include "plan/box.h"

/* Some host memory. */
typedef struct {
    char *base; /* Where the box's offset counts from. */
    clf_byte_box box;
    const clf_device *pinned_by; /* Or NULL. */
    bool may_be_wrapped;         /* By any tile of any fleet, at any moment. */
} clf_host_span;

static inline clf_host_span clf_span_of(char *data, size_t bytes) {
    return (clf_host_span){data, .box = {.run = bytes}};
}

/* Its first byte. */
static inline char *clf_span_data(const clf_host_span *span) {
    return span->base + span->box.offset;
}

/* Copy a span to or from `offset` in a buffer, where it is packed. They go through the lane's
 * staging unless the span has no gaps, and the device shares the host's memory or pinned the span
 * itself. A driver is never shown memory that it may have wrapped: the buffer is mapped instead,
 * which waits for the lane, and the host copies. */
bool clf_upload(clf_lane *lane, clf_host_span from, cl_mem to, size_t offset, clf_error **error);
bool clf_download(clf_lane *lane, cl_mem from, size_t offset, clf_host_span to, clf_error **error);

/* Likewise, to or from a box in the buffer that has the span's size. Its gaps are left alone. */
bool clf_upload_box(clf_lane *lane, clf_host_span from, cl_mem to, const clf_byte_box *place,
                    clf_error **error);
bool clf_download_box(clf_lane *lane, cl_mem from, const clf_byte_box *place, clf_host_span to,
                      clf_error **error);

/* Copies a range of one buffer to `offset` in another. */
bool clf_copy_on_device(clf_lane *lane, cl_mem from, clf_range range, cl_mem to, size_t offset,
                        clf_error **error);

/* The range is whole repeats of the pattern, whose size is a power of two up to 128. */
bool clf_repeat_on_device(clf_lane *lane, cl_mem buffer, clf_range range, const void *pattern,
                          size_t pattern_bytes, clf_error **error);

bool clf_fill_on_device(clf_lane *lane, cl_mem buffer, clf_range range, unsigned char byte,
                        clf_error **error);
bool clf_zero_on_device(clf_lane *lane, cl_mem buffer, const clf_byte_box *box, clf_error **error);

/* A driver may work on a cached copy of a wrap, so a written one is published: read to its own
 * span, which OpenCL provides for, and which moves nothing where there is no copy. (Mapping would
 * do the same, but rusticl 22 refuses to unmap a wrap.) */
bool clf_publish(clf_lane *lane, cl_mem wrapped, clf_host_span span, clf_error **error);

#endif
