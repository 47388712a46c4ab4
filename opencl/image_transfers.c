#include "image_transfers.h"

static clf_pixels pixels_of(cl_mem image, const size_t *origin, const size_t *region) {
    return (clf_pixels){{image->image, {origin[0], origin[1], origin[2]}},
                        image->storage,
                        memcmp(region, image->sides, sizeof image->sides) == 0};
}

static cl_int enqueue_on_lead(const icd_command *command, cl_mem one, cl_mem other, clf_task *task,
                              clf_error *error, void *scratch) {
    cl_event event = icd_command_event(command, (cl_mem[]){one, other}, 2);
    if (event) {
        event->event.device = (int)engine.lead->index;
        event->scratch = scratch;
    } else {
        free(scratch);
    }
    return icd_command_enqueue(command, event, task, error);
}

cl_int icd_check_pixels(const icd_command *command, cl_mem image, const size_t *origin,
                        const size_t *region) {
    cl_int status = icd_command_check_memory(command, image, image);
    if (status || image->type == CL_MEM_OBJECT_BUFFER)
        return status ? status : CL_INVALID_MEM_OBJECT;
    for (unsigned d = 0; d < 3; d++)
        if (!origin || !region || !icd_is_within(origin[d], region[d], image->sides[d]))
            return CL_INVALID_VALUE;
    return CL_SUCCESS;
}

/* OpenCL gives the pitch of a one-dimensional array's layers as a slice's. Drivers differ on which
 * they look at, so both are the same. */
cl_int icd_enqueue_pixels(const icd_command *command, cl_mem image, const icd_mapping *rows,
                          bool reads, void *scratch) {
    const size_t *region = rows->region;
    bool has_slices =
        image->type == CL_MEM_OBJECT_IMAGE3D || image->type == CL_MEM_OBJECT_IMAGE2D_ARRAY;
    const size_t pitches[] = {rows->pitches[0], has_slices ? rows->pitches[1]
                                                : image->type == CL_MEM_OBJECT_IMAGE1D_ARRAY
                                                    ? rows->pitches[0]
                                                    : 0};
    const clf_bytes host = {NULL,
                            rows->pointer,
                            {0,
                             region[0] * image->pixel_bytes,
                             {{region[1], rows->pitches[0]}, {region[2], rows->pitches[1]}}}};
    const clf_pixels pixels = pixels_of(image, rows->origin, region);
    clf_error *error = NULL;
    clf_task *task =
        reads ? clf_pixels_read_task(engine.fleet, &host, pitches, &pixels, region, &error)
              : clf_pixels_write_task(engine.fleet, &pixels, &host, pitches, region, &error);
    return enqueue_on_lead(command, image, NULL, task, error, scratch);
}

static cl_int with_host(const icd_command *command, cl_mem image, const size_t *origin,
                        const size_t *region, size_t row_pitch, size_t slice_pitch, void *host) {
    bool reads = command->type == CL_COMMAND_READ_IMAGE;
    cl_int status = icd_check_pixels(command, image, origin, region);
    if (status)
        return status;
    size_t run = region[0] * image->pixel_bytes;
    icd_mapping rows = {.pointer = host, .pitches = {row_pitch ? row_pitch : run}};
    if (image->type == CL_MEM_OBJECT_IMAGE1D_ARRAY && slice_pitch)
        rows.pitches[0] = slice_pitch;
    rows.pitches[1] = slice_pitch && region[2] > 1 ? slice_pitch : rows.pitches[0] * region[1];
    if (!host || rows.pitches[0] < run || rows.pitches[1] / region[1] < rows.pitches[0])
        return CL_INVALID_VALUE;
    if (!icd_host_may(image, reads, !reads))
        return CL_INVALID_OPERATION;
    if (!image->image) {
        const icd_end view = {image, NULL, icd_view_box(image, origin, region)},
                      own = {NULL, host, {.run = run}};
        return reads ? icd_enqueue_copy(command, own, view) : icd_enqueue_copy(command, view, own);
    }
    memcpy(rows.origin, origin, sizeof rows.origin);
    memcpy(rows.region, region, sizeof rows.region);
    return icd_enqueue_pixels(command, image, &rows, reads, NULL);
}

cl_int icd_EnqueueReadImage(cl_command_queue queue, cl_mem image, cl_bool blocks,
                            const size_t *origin, const size_t *region, size_t row_pitch,
                            size_t slice_pitch, void *host, cl_uint wait_count,
                            const cl_event *waits, cl_event *event) {
    const icd_command command = {queue, CL_COMMAND_READ_IMAGE, wait_count, waits, event, blocks};
    return with_host(&command, image, origin, region, row_pitch, slice_pitch, host);
}

cl_int icd_EnqueueWriteImage(cl_command_queue queue, cl_mem image, cl_bool blocks,
                             const size_t *origin, const size_t *region, size_t row_pitch,
                             size_t slice_pitch, const void *host, cl_uint wait_count,
                             const cl_event *waits, cl_event *event) {
    const icd_command command = {queue, CL_COMMAND_WRITE_IMAGE, wait_count, waits, event, blocks};
    return with_host(&command, image, origin, region, row_pitch, slice_pitch, (void *)host);
}

/* Copies between pixels and the packed bytes of a buffer or a view. */
static cl_int with_bytes(const icd_command *command, cl_mem image, const size_t *origin,
                         const size_t *region, icd_end bytes, bool reads) {
    static const size_t packed[2];
    if (!image->image) {
        const icd_end view = {image, NULL, icd_view_box(image, origin, region)};
        return reads ? icd_enqueue_copy(command, bytes, view)
                     : icd_enqueue_copy(command, view, bytes);
    }
    const clf_bytes own = icd_bytes_of(bytes.memory, bytes.box);
    const clf_pixels pixels = pixels_of(image, origin, region);
    clf_error *error = NULL;
    clf_task *task =
        reads ? clf_pixels_read_task(engine.fleet, &own, packed, &pixels, region, &error)
              : clf_pixels_write_task(engine.fleet, &pixels, &own, packed, region, &error);
    return enqueue_on_lead(command, image, bytes.memory, task, error, NULL);
}

static cl_int with_buffer(const icd_command *command, cl_mem image, const size_t *origin,
                          const size_t *region, cl_mem buffer, size_t offset) {
    cl_int status = icd_command_check_memory(command, image, buffer);
    if (!status)
        status = buffer->type != CL_MEM_OBJECT_BUFFER || image->parent == buffer
                     ? CL_INVALID_MEM_OBJECT
                     : icd_check_pixels(command, image, origin, region);
    if (status)
        return status;
    size_t size = region[0] * region[1] * region[2] * image->pixel_bytes;
    if (!icd_is_within(offset, size, buffer->size))
        return CL_INVALID_VALUE;
    return with_bytes(command, image, origin, region,
                      (icd_end){buffer, NULL, {offset, .run = size}},
                      command->type == CL_COMMAND_COPY_IMAGE_TO_BUFFER);
}

cl_int icd_EnqueueCopyImageToBuffer(cl_command_queue queue, cl_mem image, cl_mem buffer,
                                    const size_t *origin, const size_t *region, size_t offset,
                                    cl_uint wait_count, const cl_event *waits, cl_event *event) {
    const icd_command command = {queue,   CL_COMMAND_COPY_IMAGE_TO_BUFFER, wait_count, waits, event,
                                 CL_FALSE};
    return with_buffer(&command, image, origin, region, buffer, offset);
}

cl_int icd_EnqueueCopyBufferToImage(cl_command_queue queue, cl_mem buffer, cl_mem image,
                                    size_t offset, const size_t *origin, const size_t *region,
                                    cl_uint wait_count, const cl_event *waits, cl_event *event) {
    const icd_command command = {queue,   CL_COMMAND_COPY_BUFFER_TO_IMAGE, wait_count, waits, event,
                                 CL_FALSE};
    return with_buffer(&command, image, origin, region, buffer, offset);
}

cl_int icd_EnqueueCopyImage(cl_command_queue queue, cl_mem from, cl_mem to,
                            const size_t *from_origin, const size_t *to_origin,
                            const size_t *region, cl_uint wait_count, const cl_event *waits,
                            cl_event *event) {
    const icd_command command = {queue, CL_COMMAND_COPY_IMAGE, wait_count, waits, event, CL_FALSE};
    cl_int status = icd_check_pixels(&command, from, from_origin, region);
    if (status || (status = icd_check_pixels(&command, to, to_origin, region)))
        return status;
    if (memcmp(&from->format, &to->format, sizeof to->format) != 0)
        return CL_IMAGE_FORMAT_MISMATCH;
    if (!to->image)
        return with_bytes(&command, from, from_origin, region,
                          (icd_end){to, NULL, icd_view_box(to, to_origin, region)}, true);
    if (!from->image)
        return with_bytes(&command, to, to_origin, region,
                          (icd_end){from, NULL, icd_view_box(from, from_origin, region)}, false);
    bool overlaps = from == to;
    for (unsigned d = 0; d < 3; d++)
        overlaps &=
            from_origin[d] < to_origin[d] + region[d] && to_origin[d] < from_origin[d] + region[d];
    if (overlaps)
        return CL_MEM_COPY_OVERLAP;
    const clf_pixels target = pixels_of(to, to_origin, region),
                     source = pixels_of(from, from_origin, region);
    clf_error *error = NULL;
    clf_task *task = clf_pixels_copy_task(engine.fleet, &target, &source, region, &error);
    return enqueue_on_lead(&command, to, from, task, error, NULL);
}

/* Has the lead's driver turn a colour into the bytes of a pixel. */
static cl_int encode(const cl_image_format *format, const void *colour, void *pixel) {
    static const size_t origin[3], region[] = {1, 1, 1};
    const cl_image_desc shape = {CL_MEM_OBJECT_IMAGE1D, .image_width = 1};
    cl_int status;
    cl_mem image = clCreateImage(engine.lead->context, 0, format, &shape, NULL, &status);
    cl_command_queue queue =
        image ? clCreateCommandQueue(engine.lead->context, engine.lead->id, 0, &status) : NULL;
    if (queue) {
        status = clEnqueueFillImage(queue, image, colour, origin, region, 0, NULL, NULL);
        status = status ? status
                        : clEnqueueReadImage(queue, image, CL_TRUE, origin, region, 0, 0, pixel, 0,
                                             NULL, NULL);
        clReleaseCommandQueue(queue);
    }
    if (image)
        clReleaseMemObject(image);
    return status;
}

cl_int icd_EnqueueFillImage(cl_command_queue queue, cl_mem image, const void *colour,
                            const size_t *origin, const size_t *region, cl_uint wait_count,
                            const cl_event *waits, cl_event *event) {
    const icd_command command = {queue, CL_COMMAND_FILL_IMAGE, wait_count, waits, event, CL_FALSE};
    cl_int status = icd_check_pixels(&command, image, origin, region);
    if (status || !colour)
        return status ? status : CL_INVALID_VALUE;
    if (!image->image) {
        cl_uint4 pixel;
        status = encode(&image->format, colour, &pixel);
        return status ? status
                      : icd_enqueue_fill(&command, image, icd_view_box(image, origin, region),
                                         &pixel, image->pixel_bytes);
    }
    const clf_pixels target = pixels_of(image, origin, region);
    clf_error *error = NULL;
    clf_task *task = clf_pixels_fill_task(engine.fleet, &target, colour, region, &error);
    return enqueue_on_lead(&command, image, NULL, task, error, NULL);
}
