#include "transfers.h"

/* Far past any real memory, and low enough that sums of such sizes can't overflow. */
#define MOST_BYTES ((size_t)1 << 56)

static clf_bytes bytes_of(icd_end end) {
    return end.memory ? icd_bytes_of(end.memory, end.box)
                      : (clf_bytes){NULL, (char *)end.host, end.box};
}

static clf_region addresses_of(const clf_bytes *bytes) {
    clf_region region = {1, {clf_box_simplify(&bytes->box)}};
    clf_region_move(&region, (uintptr_t)(bytes->storage ? bytes->storage->host : bytes->host));
    return region;
}

/* A program may read a buffer to the very memory that it was made with, or write it from there. */
cl_int icd_enqueue_copy(const icd_command *command, icd_end to, icd_end from) {
    const clf_bytes target = bytes_of(to), source = bytes_of(from);
    const clf_region one = addresses_of(&target), other = addresses_of(&source);
    if (clf_region_overlaps(&one, &other) &&
        (target.storage == source.storage || !clf_region_covers(&one, &other)))
        return CL_MEM_COPY_OVERLAP;
    clf_error *error = NULL;
    clf_task *task = clf_copy_task(engine.fleet, &target, &source, &error);
    return icd_command_enqueue(
        command, icd_command_event(command, (cl_mem[]){to.memory, from.memory}, 2), task, error);
}

cl_int icd_enqueue_fill(const icd_command *command, cl_mem memory, clf_byte_box box,
                        const void *pattern, size_t pattern_size) {
    const clf_bytes target = icd_bytes_of(memory, box);
    clf_error *error = NULL;
    clf_task *task = clf_fill_task(engine.fleet, &target, pattern, pattern_size, &error);
    return icd_command_enqueue(command, icd_command_event(command, &memory, 1), task, error);
}

static cl_int check_buffers(const icd_command *command, cl_mem one, cl_mem other) {
    cl_int status = icd_command_check_memory(command, one, other);
    return status || (one->type == CL_MEM_OBJECT_BUFFER && other->type == CL_MEM_OBJECT_BUFFER)
               ? status
               : CL_INVALID_MEM_OBJECT;
}

static clf_byte_box run_of(size_t offset, size_t size) {
    return (clf_byte_box){clf_min(offset, MOST_BYTES), .run = clf_min(size, MOST_BYTES)};
}

static bool is_modest(size_t count, size_t pitch) {
    return count < MOST_BYTES / pitch;
}

/* It has no bytes if it is not valid. */
static clf_byte_box rectangle_of(const size_t *origin, const size_t *region, size_t row_pitch,
                                 size_t slice_pitch) {
    const clf_byte_box none = {0};
    if (!origin || !region || !region[0] || !region[1] || !region[2] || !is_modest(origin[0], 1))
        return none;
    row_pitch = row_pitch ? row_pitch : region[0];
    if (row_pitch < region[0] || !is_modest(region[1], row_pitch) ||
        !is_modest(origin[1], row_pitch))
        return none;
    slice_pitch = slice_pitch ? slice_pitch : region[1] * row_pitch;
    /* The specification asks for a multiple of the row pitch too, which drivers do not hold to. */
    if (slice_pitch < region[1] * row_pitch || !is_modest(region[2], slice_pitch) ||
        !is_modest(origin[2], slice_pitch))
        return none;
    return (clf_byte_box){origin[0] + origin[1] * row_pitch + origin[2] * slice_pitch,
                          region[0],
                          {{region[1], row_pitch}, {region[2], slice_pitch}}};
}

static bool is_valid(icd_end end) {
    return end.box.run &&
           (end.memory ? clf_box_hull(&end.box).end <= end.memory->size : end.host != NULL);
}

static cl_int with_host(const icd_command *command, icd_end buffer, icd_end host, bool reads) {
    cl_int status = check_buffers(command, buffer.memory, buffer.memory);
    if (status)
        return status;
    bool is_run =
        command->type == CL_COMMAND_READ_BUFFER || command->type == CL_COMMAND_WRITE_BUFFER;
    if (is_run && !buffer.box.run && host.host && buffer.box.offset <= buffer.memory->size)
        return icd_command_enqueue(command, icd_command_event(command, NULL, 0), NULL, NULL);
    if (!is_valid(buffer) || !is_valid(host))
        return CL_INVALID_VALUE;
    if (!icd_host_may(buffer.memory, reads, !reads))
        return CL_INVALID_OPERATION;
    return reads ? icd_enqueue_copy(command, host, buffer)
                 : icd_enqueue_copy(command, buffer, host);
}

static cl_int between_buffers(const icd_command *command, icd_end to, icd_end from) {
    cl_int status = check_buffers(command, to.memory, from.memory);
    return status                           ? status
           : is_valid(to) && is_valid(from) ? icd_enqueue_copy(command, to, from)
                                            : CL_INVALID_VALUE;
}

cl_int icd_EnqueueReadBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks, size_t offset,
                             size_t size, void *host, cl_uint wait_count, const cl_event *waits,
                             cl_event *event) {
    const icd_command command = {queue, CL_COMMAND_READ_BUFFER, wait_count, waits, event, blocks};
    return with_host(&command, (icd_end){buffer, NULL, run_of(offset, size)},
                     (icd_end){NULL, host, run_of(0, size)}, true);
}

cl_int icd_EnqueueWriteBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks, size_t offset,
                              size_t size, const void *host, cl_uint wait_count,
                              const cl_event *waits, cl_event *event) {
    const icd_command command = {queue, CL_COMMAND_WRITE_BUFFER, wait_count, waits, event, blocks};
    return with_host(&command, (icd_end){buffer, NULL, run_of(offset, size)},
                     (icd_end){NULL, host, run_of(0, size)}, false);
}

cl_int icd_EnqueueCopyBuffer(cl_command_queue queue, cl_mem from, cl_mem to, size_t from_offset,
                             size_t to_offset, size_t size, cl_uint wait_count,
                             const cl_event *waits, cl_event *event) {
    const icd_command command = {queue, CL_COMMAND_COPY_BUFFER, wait_count, waits, event, CL_FALSE};
    return between_buffers(&command, (icd_end){to, NULL, run_of(to_offset, size)},
                           (icd_end){from, NULL, run_of(from_offset, size)});
}

cl_int icd_EnqueueReadBufferRect(cl_command_queue queue, cl_mem buffer, cl_bool blocks,
                                 const size_t *origin, const size_t *host_origin,
                                 const size_t *region, size_t row_pitch, size_t slice_pitch,
                                 size_t host_row_pitch, size_t host_slice_pitch, void *host,
                                 cl_uint wait_count, const cl_event *waits, cl_event *event) {
    const icd_command command = {queue, CL_COMMAND_READ_BUFFER_RECT, wait_count, waits, event,
                                 blocks};
    return with_host(
        &command, (icd_end){buffer, NULL, rectangle_of(origin, region, row_pitch, slice_pitch)},
        (icd_end){NULL, host, rectangle_of(host_origin, region, host_row_pitch, host_slice_pitch)},
        true);
}

cl_int icd_EnqueueWriteBufferRect(cl_command_queue queue, cl_mem buffer, cl_bool blocks,
                                  const size_t *origin, const size_t *host_origin,
                                  const size_t *region, size_t row_pitch, size_t slice_pitch,
                                  size_t host_row_pitch, size_t host_slice_pitch, const void *host,
                                  cl_uint wait_count, const cl_event *waits, cl_event *event) {
    const icd_command command = {queue, CL_COMMAND_WRITE_BUFFER_RECT, wait_count, waits, event,
                                 blocks};
    return with_host(
        &command, (icd_end){buffer, NULL, rectangle_of(origin, region, row_pitch, slice_pitch)},
        (icd_end){NULL, host, rectangle_of(host_origin, region, host_row_pitch, host_slice_pitch)},
        false);
}

cl_int icd_EnqueueCopyBufferRect(cl_command_queue queue, cl_mem from, cl_mem to,
                                 const size_t *from_origin, const size_t *to_origin,
                                 const size_t *region, size_t from_row_pitch,
                                 size_t from_slice_pitch, size_t to_row_pitch,
                                 size_t to_slice_pitch, cl_uint wait_count, const cl_event *waits,
                                 cl_event *event) {
    const icd_command command = {queue,   CL_COMMAND_COPY_BUFFER_RECT, wait_count, waits, event,
                                 CL_FALSE};
    return between_buffers(
        &command,
        (icd_end){to, NULL, rectangle_of(to_origin, region, to_row_pitch, to_slice_pitch)},
        (icd_end){from, NULL, rectangle_of(from_origin, region, from_row_pitch, from_slice_pitch)});
}

cl_int icd_EnqueueFillBuffer(cl_command_queue queue, cl_mem buffer, const void *pattern,
                             size_t pattern_size, size_t offset, size_t size, cl_uint wait_count,
                             const cl_event *waits, cl_event *event) {
    const icd_command command = {queue, CL_COMMAND_FILL_BUFFER, wait_count, waits, event, CL_FALSE};
    cl_int status = check_buffers(&command, buffer, buffer);
    if (status)
        return status;
    if (!pattern || !pattern_size || CLF_MAX_ALIGNMENT % pattern_size ||
        (offset | size) % pattern_size || offset > buffer->size || size > buffer->size - offset)
        return CL_INVALID_VALUE;
    if (!size)
        return icd_command_enqueue(&command, icd_command_event(&command, NULL, 0), NULL, NULL);
    return icd_enqueue_fill(&command, buffer, run_of(offset, size), pattern, pattern_size);
}
