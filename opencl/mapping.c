/* Mapping and unmapping. A buffer is mapped where its host memory is. An image is copied out, and
 * back. */
#include "image_transfers.h"

#define WRITES (CL_MAP_WRITE | CL_MAP_WRITE_INVALIDATE_REGION)

static cl_int check_flags(cl_mem memory, cl_map_flags flags) {
    if (flags & ~(cl_map_flags)(CL_MAP_READ | WRITES) ||
        (flags & CL_MAP_WRITE_INVALIDATE_REGION && flags != CL_MAP_WRITE_INVALIDATE_REGION))
        return CL_INVALID_VALUE;
    return icd_host_may(memory, flags & CL_MAP_READ, flags & WRITES) ? CL_SUCCESS
                                                                     : CL_INVALID_OPERATION;
}

static void add(cl_mem memory, icd_mapping *mapping) {
    pthread_mutex_lock(&memory->member.context->lock);
    mapping->next = memory->mappings;
    memory->mappings = mapping;
    pthread_mutex_unlock(&memory->member.context->lock);
}

/* Several mappings may start at one place, and an unmap does not say which it means. One that
 * writes is taken first, so that what the program wrote is copied back at once. */
static icd_mapping *take(cl_mem memory, const void *pointer) {
    icd_mapping **found = NULL;
    pthread_mutex_lock(&memory->member.context->lock);
    for (icd_mapping **link = &memory->mappings; *link; link = &(*link)->next)
        if ((*link)->pointer == pointer && (!found || (*link)->is_written))
            found = link;
    icd_mapping *mapping = found ? *found : NULL;
    if (mapping)
        *found = mapping->next;
    pthread_mutex_unlock(&memory->member.context->lock);
    return mapping;
}

static void *conclude(cl_mem memory, icd_mapping *mapping, cl_int status, cl_int *status_out) {
    void *pointer = mapping->pointer;
    if (status)
        free(mapping);
    else
        add(memory, mapping);
    return icd_made(pointer, status, status_out);
}

static void *map_bytes(const icd_command *command, cl_mem memory, cl_map_flags flags,
                       clf_byte_box box, cl_int *status_out) {
    icd_mapping *mapping = malloc(sizeof *mapping);
    if (!mapping)
        return icd_made(NULL, CL_OUT_OF_HOST_MEMORY, status_out);
    const clf_bytes bytes = icd_bytes_of(memory, box);
    *mapping = (icd_mapping){NULL,
                             bytes.storage->host + bytes.box.offset,
                             flags != CL_MAP_READ,
                             {box.offset},
                             .region = {box.run}};
    if (flags != CL_MAP_WRITE_INVALIDATE_REGION)
        return conclude(memory, mapping,
                        icd_enqueue_copy(command,
                                         (icd_end){NULL, mapping->pointer, {.run = box.run}},
                                         (icd_end){memory, NULL, box}),
                        status_out);
    clf_error *error = NULL;
    clf_task *task = clf_discard_task(engine.fleet, &bytes, &error);
    return conclude(
        memory, mapping,
        icd_command_enqueue(command, icd_command_event(command, &memory, 1), task, error),
        status_out);
}

void *icd_EnqueueMapBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks,
                           cl_map_flags flags, size_t offset, size_t size, cl_uint wait_count,
                           const cl_event *waits, cl_event *event, cl_int *status_out) {
    const icd_command command = {queue, CL_COMMAND_MAP_BUFFER, wait_count, waits, event, blocks};
    cl_int status = icd_command_check_memory(&command, buffer, buffer);
    if (!status)
        status = buffer->type != CL_MEM_OBJECT_BUFFER        ? CL_INVALID_MEM_OBJECT
                 : icd_is_within(offset, size, buffer->size) ? check_flags(buffer, flags)
                                                             : CL_INVALID_VALUE;
    return status ? icd_made(NULL, status, status_out)
                  : map_bytes(&command, buffer, flags, (clf_byte_box){offset, .run = size},
                              status_out);
}

/* Unless the image has the program's memory, the pixels follow the mapping, in one allocation. */
static icd_mapping *new_rows(cl_mem image, const size_t *origin, const size_t *region) {
    size_t row = region[0] * image->pixel_bytes, slice = row * region[1];
    size_t front = clf_round_up(sizeof(icd_mapping), CLF_MAX_ALIGNMENT);
    icd_mapping *rows = aligned_alloc(
        CLF_MAX_ALIGNMENT,
        front + (image->host ? 0 : clf_round_up(slice * region[2], CLF_MAX_ALIGNMENT)));
    if (!rows)
        return NULL;
    *rows = (icd_mapping){.pointer = (char *)rows + front, .pitches = {row, slice}};
    memcpy(rows->origin, origin, sizeof rows->origin);
    memcpy(rows->region, region, sizeof rows->region);
    if (image->host) {
        memcpy(rows->pitches, image->pitches, sizeof rows->pitches);
        rows->pointer = image->host + origin[0] * image->pixel_bytes +
                        origin[1] * image->pitches[0] + origin[2] * image->pitches[1];
    }
    return rows;
}

void *icd_EnqueueMapImage(cl_command_queue queue, cl_mem image, cl_bool blocks, cl_map_flags flags,
                          const size_t *origin, const size_t *region, size_t *row_pitch,
                          size_t *slice_pitch, cl_uint wait_count, const cl_event *waits,
                          cl_event *event, cl_int *status_out) {
    const icd_command command = {queue, CL_COMMAND_MAP_IMAGE, wait_count, waits, event, blocks};
    cl_int status = icd_check_pixels(&command, image, origin, region);
    if (status || (status = check_flags(image, flags)))
        return icd_made(NULL, status, status_out);
    bool has_layers = image->type == CL_MEM_OBJECT_IMAGE1D_ARRAY;
    bool has_slices =
        image->type == CL_MEM_OBJECT_IMAGE3D || image->type == CL_MEM_OBJECT_IMAGE2D_ARRAY;
    if (!row_pitch || (!slice_pitch && (has_layers || has_slices)))
        return icd_made(NULL, CL_INVALID_VALUE, status_out);
    icd_mapping *rows = image->image ? new_rows(image, origin, region) : NULL;
    *row_pitch = rows ? rows->pitches[0] : image->pitches[0];
    if (slice_pitch)
        *slice_pitch = rows && (has_layers || has_slices) ? rows->pitches[has_slices] : 0;
    if (!image->image)
        return map_bytes(&command, image, flags, icd_view_box(image, origin, region), status_out);
    if (!rows)
        return icd_made(NULL, CL_OUT_OF_HOST_MEMORY, status_out);
    rows->is_written = flags != CL_MAP_READ;
    return conclude(image, rows, icd_enqueue_pixels(&command, image, rows, true, NULL), status_out);
}

cl_int icd_EnqueueUnmapMemObject(cl_command_queue queue, cl_mem memory, void *pointer,
                                 cl_uint wait_count, const cl_event *waits, cl_event *event_out) {
    const icd_command command = {queue,   CL_COMMAND_UNMAP_MEM_OBJECT, wait_count, waits, event_out,
                                 CL_FALSE};
    cl_int status = icd_command_check_memory(&command, memory, memory);
    icd_mapping *mapping = status ? NULL : take(memory, pointer);
    if (!mapping)
        return status ? status : CL_INVALID_VALUE;
    if (mapping->is_written && memory->image)
        return icd_enqueue_pixels(&command, memory, mapping, false, mapping);
    if (mapping->is_written) {
        const clf_byte_box box = {mapping->origin[0], .run = mapping->region[0]};
        free(mapping);
        return icd_enqueue_copy(&command, (icd_end){memory, NULL, box},
                                (icd_end){NULL, pointer, {.run = box.run}});
    }
    cl_event event = icd_command_event(&command, &memory, 1);
    if (event)
        event->scratch = mapping;
    else
        add(memory, mapping);
    return icd_command_enqueue(&command, event, NULL, NULL);
}
