/* Making images, which the lead device's driver checks and keeps. */
#include "memory.h"

static bool has_layers_second(cl_mem_object_type type) {
    return type == CL_MEM_OBJECT_IMAGE1D_ARRAY;
}

static void set_shape(cl_mem image, const cl_image_desc *shape) {
    cl_mem_object_type type = image->type;
    bool has_rows = type == CL_MEM_OBJECT_IMAGE2D || type == CL_MEM_OBJECT_IMAGE2D_ARRAY ||
                    type == CL_MEM_OBJECT_IMAGE3D;
    image->sides[0] = shape->image_width;
    image->sides[1] = has_rows                  ? shape->image_height
                      : has_layers_second(type) ? shape->image_array_size
                                                : 1;
    image->sides[2] = type == CL_MEM_OBJECT_IMAGE3D         ? shape->image_depth
                      : type == CL_MEM_OBJECT_IMAGE2D_ARRAY ? shape->image_array_size
                                                            : 1;
    size_t row = shape->image_row_pitch ? shape->image_row_pitch
                                        : image->sides[0] * image->pixel_bytes,
           slice = shape->image_slice_pitch;
    image->pitches[0] = has_layers_second(type) && slice ? slice : row;
    image->pitches[1] = image->sides[2] > 1 && slice ? slice : image->pitches[0] * image->sides[1];
    image->size = image->pitches[1] * image->sides[2];
}

/* The driver is asked for a plain image of one pixel, to check the format and give its size. */
static cl_mem new_view(cl_context context, struct _cl_mem *draft, const cl_image_desc *shape,
                       const void *host, cl_int *status_out) {
    cl_mem buffer = shape->buffer;
    if (!icd_is(buffer, ICD_MEMORY) || buffer->type != CL_MEM_OBJECT_BUFFER ||
        buffer->member.context != context)
        return icd_made(NULL, CL_INVALID_IMAGE_DESCRIPTOR, status_out);
    cl_int status = host ? CL_INVALID_HOST_PTR : icd_inherit_flags(buffer, &draft->flags);
    const cl_image_desc one = {CL_MEM_OBJECT_IMAGE1D, .image_width = 1};
    cl_mem probe = status ? NULL
                          : clCreateImage(engine.lead->context, draft->flags & ICD_KERNEL_ACCESS,
                                          &draft->format, &one, NULL, &status);
    if (!probe)
        return icd_made(NULL, status, status_out);
    status =
        clGetImageInfo(probe, CL_IMAGE_ELEMENT_SIZE, sizeof(size_t), &draft->pixel_bytes, NULL);
    clReleaseMemObject(probe);
    size_t most = 0;
    clGetDeviceInfo(engine.lead->id, CL_DEVICE_IMAGE_MAX_BUFFER_SIZE, sizeof most, &most, NULL);
    if (!status && (!shape->image_width ||
                    shape->image_width > clf_min(most, buffer->size / draft->pixel_bytes)))
        status = shape->image_width > most ? CL_INVALID_IMAGE_SIZE : CL_INVALID_IMAGE_DESCRIPTOR;
    if (status)
        return icd_made(NULL, status, status_out);
    set_shape(draft, shape);
    draft->parent = buffer;
    draft->storage = buffer->storage;
    draft->offset = buffer->offset;
    draft->host = buffer->host;
    return icd_memory_new(context, draft, status_out);
}

/* The lead's image never uses the program's memory. Mapping copies to that, and unmapping from it.
 */
cl_mem icd_CreateImage(cl_context context, cl_mem_flags flags, const cl_image_format *format,
                       const cl_image_desc *shape, void *host, cl_int *status_out) {
    if (!icd_is(context, ICD_CONTEXT))
        return icd_made(NULL, CL_INVALID_CONTEXT, status_out);
    if (!format || !shape)
        return icd_made(NULL,
                        format ? CL_INVALID_IMAGE_DESCRIPTOR : CL_INVALID_IMAGE_FORMAT_DESCRIPTOR,
                        status_out);
    struct _cl_mem draft = {.type = shape->image_type, .flags = flags, .format = *format};
    if (draft.type == CL_MEM_OBJECT_IMAGE1D_BUFFER)
        return new_view(context, &draft, shape, host, status_out);
    cl_int status = shape->buffer ? CL_INVALID_IMAGE_DESCRIPTOR : icd_check_flags(flags, host);
    if (!status)
        draft.image = clCreateImage(engine.lead->context,
                                    (flags & ICD_KERNEL_ACCESS) | (host ? CL_MEM_COPY_HOST_PTR : 0),
                                    format, shape, host, &status);
    if (!status)
        status = clGetImageInfo(draft.image, CL_IMAGE_ELEMENT_SIZE, sizeof(size_t),
                                &draft.pixel_bytes, NULL);
    if (!status && !(draft.storage = clf_storage_new(engine.fleet, CLF_STORAGE_UNPINNED, 1, NULL)))
        status = CL_OUT_OF_HOST_MEMORY;
    if (status && draft.image)
        clReleaseMemObject(draft.image);
    if (status)
        return icd_made(NULL, status, status_out);
    draft.flags = flags ? flags : CL_MEM_READ_WRITE;
    draft.host = flags & CL_MEM_USE_HOST_PTR ? host : NULL;
    set_shape(&draft, shape);
    return icd_memory_new(context, &draft, status_out);
}

cl_mem icd_CreateImageWithProperties(cl_context context, const cl_mem_properties *properties,
                                     cl_mem_flags flags, const cl_image_format *format,
                                     const cl_image_desc *shape, void *host, cl_int *status_out) {
    if (properties && *properties)
        return icd_made(NULL, CL_INVALID_PROPERTY, status_out);
    cl_mem image = icd_CreateImage(context, flags, format, shape, host, status_out);
    if (image)
        image->has_properties = properties != NULL;
    return image;
}

/* Before OpenCL 1.2 there was no descriptor to blame. */
static cl_mem new_old_image(cl_context context, cl_mem_flags flags, const cl_image_format *format,
                            cl_image_desc shape, void *host, cl_int *status_out) {
    cl_int status;
    cl_mem image = icd_CreateImage(context, flags, format, &shape, host, &status);
    return icd_made(image, status == CL_INVALID_IMAGE_DESCRIPTOR ? CL_INVALID_IMAGE_SIZE : status,
                    status_out);
}

cl_mem icd_CreateImage2D(cl_context context, cl_mem_flags flags, const cl_image_format *format,
                         size_t width, size_t height, size_t row_pitch, void *host,
                         cl_int *status_out) {
    return new_old_image(
        context, flags, format,
        (cl_image_desc){CL_MEM_OBJECT_IMAGE2D, width, height, .image_row_pitch = row_pitch}, host,
        status_out);
}

cl_mem icd_CreateImage3D(cl_context context, cl_mem_flags flags, const cl_image_format *format,
                         size_t width, size_t height, size_t depth, size_t row_pitch,
                         size_t slice_pitch, void *host, cl_int *status_out) {
    return new_old_image(context, flags, format,
                         (cl_image_desc){CL_MEM_OBJECT_IMAGE3D, width, height, depth,
                                         .image_row_pitch = row_pitch,
                                         .image_slice_pitch = slice_pitch},
                         host, status_out);
}

cl_int icd_GetSupportedImageFormats(cl_context context, cl_mem_flags flags, cl_mem_object_type type,
                                    cl_uint room, cl_image_format *formats, cl_uint *count) {
    if (!icd_is(context, ICD_CONTEXT))
        return CL_INVALID_CONTEXT;
    if (!(flags & CL_MEM_KERNEL_READ_AND_WRITE))
        return clGetSupportedImageFormats(engine.lead->context, flags, type, room, formats, count);
    if (count)
        *count = 0;
    return CL_SUCCESS;
}

cl_int icd_GetImageInfo(cl_mem image, cl_image_info name, size_t room, void *value, size_t *size) {
    const icd_query query = {room, value, size};
    if (!icd_is(image, ICD_MEMORY) || image->type == CL_MEM_OBJECT_BUFFER)
        return CL_INVALID_MEM_OBJECT;
    if (image->image)
        return clGetImageInfo(image->image, name, room, value, size);
    switch (name) {
    case CL_IMAGE_FORMAT:
        return icd_answer(query, &image->format, sizeof image->format);
    case CL_IMAGE_ELEMENT_SIZE:
        return ICD_ANSWER(query, size_t, image->pixel_bytes);
    case CL_IMAGE_ROW_PITCH:
        return ICD_ANSWER(query, size_t, image->pitches[0]);
    case CL_IMAGE_WIDTH:
        return ICD_ANSWER(query, size_t, image->sides[0]);
    case CL_IMAGE_SLICE_PITCH:
    case CL_IMAGE_HEIGHT:
    case CL_IMAGE_DEPTH:
    case CL_IMAGE_ARRAY_SIZE:
        return ICD_ANSWER(query, size_t, 0);
    case CL_IMAGE_BUFFER:
        return icd_answer_pointer(query, image->parent);
    case CL_IMAGE_NUM_MIP_LEVELS:
    case CL_IMAGE_NUM_SAMPLES:
        return ICD_ANSWER(query, cl_uint, 0);
    default:
        return CL_INVALID_VALUE;
    }
}
