#include "runtime/tiles/filling.h"

#include "runtime/tiles/pads.h"

#define PART_BYTES (4 * CLF_MIB)

/* Sends parts that no other lane has taken. They count only if all of them arrive. */
static bool send_parts(clf_lane *lane, clf_buffer *buffer, size_t offset, clf_host_span from,
                       clf_traffic *traffic, clf_error **error) {
    size_t size = clf_box_size(&from.box), sent = 0;
    size_t each = clf_box_has_gaps(&from.box) ? clf_round_up(PART_BYTES, from.box.run) : PART_BYTES;
    bool ok = true;
    for (size_t at; ok && (at = atomic_fetch_add(&buffer->claimed, each)) < size;) {
        clf_host_span rows = from;
        for (size_t end = clf_min(at + each, size); ok && at < end; at += clf_box_size(&rows.box)) {
            rows.box = clf_box_next_part(&from.box, at, end - at);
            ok = clf_upload(lane, rows, buffer->memory, offset + at, error);
            sent += clf_box_size(&rows.box);
        }
    }
    if (sent)
        ok &= clf_lane_finish(lane, error);
    buffer->sent += ok ? sent : 0;
    traffic->in += ok ? sent : 0;
    return ok;
}

bool clf_fill_shared(clf_lane *lane, clf_buffer *buffer, const clf_operand *operand,
                     const clf_binding *binding, clf_traffic *traffic, clf_error **error) {
    clf_device *device = lane->device;
    if (buffer->filled)
        return true;
    CLF_ASSERT(clf_binding_boxes(binding) == 1);
    clf_host_span from = clf_binding_on_host(binding, 0);
    size_t offset = binding->start;
    bool ok = true;
    if (device->traits.shares_buffers) {
        pthread_rwlock_rdlock(&device->filling);
        ok = send_parts(lane, buffer, offset, from, traffic, error);
        pthread_rwlock_unlock(&device->filling);
    }
    pthread_rwlock_wrlock(&device->filling);
    if (ok && buffer->sent < clf_box_size(&from.box)) {
        /* No lane could help, or one failed. */
        buffer->claimed = buffer->sent = 0;
        ok = send_parts(lane, buffer, offset, from, traffic, error);
    }
    if (ok && !buffer->filled && binding->overrun) {
        ok = clf_pads_fill(operand, binding, lane, error);
        ok &= clf_lane_finish(lane, error);
    }
    if (ok)
        buffer->filled = true;
    pthread_rwlock_unlock(&device->filling);
    return ok;
}
