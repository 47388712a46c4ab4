/* Making buffers and sub-buffers. */
#include "memory.h"
#include "record.h"
#include "runtime/launch.h"

/* Programs for a device that works in host memory often look at that memory without mapping it, so
 * there such a buffer has no other copy. */
static clf_storage *new_storage(cl_mem_flags flags, size_t size, void *host, clf_error **error) {
    bool stays_on_host =
        engine.lead->traits.shares_memory && flags & (CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR);
    if (flags & CL_MEM_USE_HOST_PTR)
        return clf_storage_borrow(engine.fleet,
                                  stays_on_host ? CLF_STORAGE_WRAPPED : CLF_STORAGE_RESIDENT, host,
                                  size, error);
    return clf_storage_new_buffer(
        engine.fleet, stays_on_host ? CLF_STORAGE_UNPINNED : CLF_STORAGE_RESIDENT, size, error);
}

static bool copy_in(clf_storage *storage, void *host, clf_error **error) {
    const clf_byte_box all = {.run = storage->bytes};
    clf_task *task = clf_copy_task(engine.fleet, &(clf_bytes){storage, .box = all},
                                   &(clf_bytes){NULL, host, all}, error);
    if (!task)
        return false;
    clf_job *job =
        clf_submit(&(clf_launch){engine.fleet, .device = CLF_ANY_DEVICE, .task = task}, error);
    clf_task_release(task);
    bool ok = clf_job_wait(job, error);
    if (job)
        clf_record_job(NULL, job);
    clf_job_release(job);
    return ok;
}

cl_mem icd_CreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void *host,
                        cl_int *status_out) {
    cl_int status =
        icd_is(context, ICD_CONTEXT) ? icd_check_flags(flags, host) : CL_INVALID_CONTEXT;
    if (!status && (!size || size > engine.memory))
        status = CL_INVALID_BUFFER_SIZE;
    if (status)
        return icd_made(NULL, status, status_out);
    clf_error *error = NULL;
    clf_storage *storage = new_storage(flags, size, host, &error);
    if (storage && flags & CL_MEM_COPY_HOST_PTR && !copy_in(storage, host, &error))
        clf_storage_release(storage);
    if (error)
        return icd_made(NULL, icd_fail(context, error), status_out);
    return icd_memory_new(context,
                          &(struct _cl_mem){.type = CL_MEM_OBJECT_BUFFER,
                                            .flags = flags ? flags : CL_MEM_READ_WRITE,
                                            .size = size,
                                            .host = flags & CL_MEM_USE_HOST_PTR ? host : NULL,
                                            .storage = storage},
                          status_out);
}

cl_mem icd_CreateBufferWithProperties(cl_context context, const cl_mem_properties *properties,
                                      cl_mem_flags flags, size_t size, void *host,
                                      cl_int *status_out) {
    if (properties && *properties)
        return icd_made(NULL, CL_INVALID_PROPERTY, status_out);
    cl_mem buffer = icd_CreateBuffer(context, flags, size, host, status_out);
    if (buffer)
        buffer->has_properties = properties != NULL;
    return buffer;
}

/* A driver may take less alignment than it asks for, as NVIDIA's does, and programs rely on that.
 */
static bool lead_takes_origin(size_t origin) {
    const cl_buffer_region region = {origin % engine.lead->traits.view_alignment, 1};
    if (!region.origin)
        return true;
    cl_mem buffer = clCreateBuffer(engine.lead->context, 0, region.origin + 1, NULL, NULL);
    cl_mem view =
        buffer ? clCreateSubBuffer(buffer, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, NULL) : NULL;
    if (view)
        clReleaseMemObject(view);
    if (buffer)
        clReleaseMemObject(buffer);
    return view != NULL;
}

static cl_int check_region(cl_mem buffer, cl_buffer_create_type type,
                           const cl_buffer_region *region) {
    if (type != CL_BUFFER_CREATE_TYPE_REGION || !region)
        return CL_INVALID_VALUE;
    if (!region->size)
        return CL_INVALID_BUFFER_SIZE;
    if (!icd_is_within(region->origin, region->size, buffer->size))
        return CL_INVALID_VALUE;
    return lead_takes_origin(region->origin) ? CL_SUCCESS : CL_MISALIGNED_SUB_BUFFER_OFFSET;
}

cl_mem icd_CreateSubBuffer(cl_mem buffer, cl_mem_flags flags, cl_buffer_create_type type,
                           const void *info, cl_int *status_out) {
    if (!icd_is(buffer, ICD_MEMORY) || buffer->type != CL_MEM_OBJECT_BUFFER || buffer->parent)
        return icd_made(NULL, CL_INVALID_MEM_OBJECT, status_out);
    const cl_buffer_region *region = info;
    cl_int status = icd_inherit_flags(buffer, &flags);
    if (status || (status = check_region(buffer, type, region)))
        return icd_made(NULL, status, status_out);
    return icd_memory_new(
        buffer->member.context,
        &(struct _cl_mem){.type = CL_MEM_OBJECT_BUFFER,
                          .flags = flags,
                          .size = region->size,
                          .host = buffer->host ? buffer->host + region->origin : NULL,
                          .parent = buffer,
                          .storage = buffer->storage,
                          .offset = region->origin},
        status_out);
}
