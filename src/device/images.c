#include "device/images.h"

static cl_int enqueue(cl_command_queue queue, const clf_image_command *c, cl_event *event) {
    const clf_image_corner *to = &c->to, *from = &c->from;
    if (to->image && from->image)
        return clEnqueueCopyImage(queue, from->image, to->image, from->origin, to->origin,
                                  c->region, 0, NULL, event);
    if (from->image && c->host)
        return clEnqueueReadImage(queue, from->image, CL_FALSE, from->origin, c->region,
                                  c->pitches[0], c->pitches[1], c->host, 0, NULL, event);
    if (from->image)
        return clEnqueueCopyImageToBuffer(queue, from->image, c->buffer, from->origin, c->region,
                                          c->offset, 0, NULL, event);
    if (c->host)
        return clEnqueueWriteImage(queue, to->image, CL_FALSE, to->origin, c->region, c->pitches[0],
                                   c->pitches[1], c->host, 0, NULL, event);
    if (c->buffer)
        return clEnqueueCopyBufferToImage(queue, c->buffer, to->image, c->offset, to->origin,
                                          c->region, 0, NULL, event);
    return clEnqueueFillImage(queue, to->image, c->colour, to->origin, c->region, 0, NULL, event);
}

bool clf_enqueue_image_command(clf_lane *lane, const clf_image_command *command,
                               clf_error **error) {
    clf_command_kind kind = !command->host        ? CLF_COMMAND_COPY
                            : command->from.image ? CLF_COMMAND_DOWNLOAD
                                                  : CLF_COMMAND_UPLOAD;
    cl_int status =
        enqueue(lane->queue, command,
                clf_lane_expect(lane, (clf_command_info){kind, .bytes = command->bytes}));
    return clf_lane_track(lane, status, "copy or fill an image", error);
}
