#include "analysis/shape.h"

#include "analysis/touches.h"

#define LOOP_STRIDE 3

/* The greatest of the touch's strides that is less than `limit`, or else 0. A loop's stride counts
 * only if the range has several dimensions, since in one it is mostly a grid-stride loop's. */
static uint64_t stride_below(const clf_call *call, const clf_touch *touch, uint64_t limit) {
    uint64_t found = 0;
    for (unsigned i = 0; i < LOOP_STRIDE + (call->dimensions > 1); i++)
        if (touch->strides[i] < limit)
            found = clf_max(found, touch->strides[i]);
    return found;
}

/* A dimension of one work-item has no stride to show it. If the shape is the range reversed but for
 * those, they are put back. */
static unsigned restore_thin_axes(const clf_call *call, unsigned axes, size_t *shape) {
    unsigned matched = 0;
    for (unsigned d = call->dimensions; d-- > 0;) {
        if (call->global[d] == 1)
            continue;
        if (matched == axes || shape[matched++] != call->global[d])
            return axes;
    }
    if (matched != axes)
        return axes;
    for (unsigned d = 0; d < call->dimensions; d++)
        shape[call->dimensions - 1 - d] = call->global[d];
    return call->dimensions;
}

unsigned clf_find_shape(const clf_call *call, const clf_footprint *footprint, unsigned parameter,
                        size_t element, size_t shape[CLF_MAX_FOUND_AXES]) {
    const clf_touch *largest = NULL;
    clf_byte_span hull = {0, 0};
    for (size_t i = 0; !footprint->obstacle && i < footprint->touch_count; i++) {
        const clf_touch *touch = &footprint->touches[i];
        if (touch->parameter != parameter || !touch->writes)
            continue;
        if (touch->is_opaque)
            return 0;
        hull = clf_byte_span_hull(hull, touch->hull);
        if (!largest || clf_byte_span_size(touch->hull) > clf_byte_span_size(largest->hull))
            largest = touch;
    }
    if (!largest || hull.begin || hull.end >= CLF_FAR || (size_t)hull.end % element)
        return 0;
    unsigned axes = 0;
    for (size_t size = (size_t)hull.end; size > element || !axes; size /= shape[axes++]) {
        size_t stride = clf_max(stride_below(call, largest, size), element);
        if (size % stride || stride % element)
            return 0;
        shape[axes] = size / stride;
    }
    return restore_thin_axes(call, axes, shape);
}
