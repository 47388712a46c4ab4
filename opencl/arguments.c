/* Setting a kernel's arguments. */
#include "kernel.h"
#include "memory.h"
#include "sampler.h"

/* Keeps the argument, with a copy of its value. */
static cl_int keep(cl_kernel kernel, cl_uint index, clf_given_argument given, cl_mem memory) {
    icd_parameter *parameter = &kernel->parameters[index];
    if (given.value && given.size > parameter->room) {
        void *value = malloc(given.size);
        if (!value)
            return CL_OUT_OF_HOST_MEMORY;
        free(parameter->value);
        parameter->value = value;
        parameter->room = given.size;
    }
    if (given.value)
        given.value = memcpy(parameter->value, given.value, given.size);
    kernel->arguments[index] = given;
    kernel->memories[index] = memory;
    parameter->is_set = true;
    return CL_SUCCESS;
}

/* The driver checks a value's size once. It sees each size of local memory, which it reports. */
static cl_int set_plain(cl_kernel kernel, cl_uint index, size_t size, const void *value) {
    const clf_given_argument *last = &kernel->arguments[index];
    bool is_known = value && last->value && last->kind == CLF_GIVEN_VALUE && last->size == size;
    cl_int status = is_known ? CL_SUCCESS : clSetKernelArg(kernel->own, index, size, value);
    if (!status && !size)
        status = CL_INVALID_ARG_SIZE;
    return status ? status
                  : keep(kernel, index,
                         (clf_given_argument){value, size,
                                              .kind = value ? CLF_GIVEN_VALUE : CLF_GIVEN_LOCAL},
                         NULL);
}

static cl_int set_memory(cl_kernel kernel, cl_uint index, cl_mem memory) {
    const icd_parameter *parameter = &kernel->parameters[index];
    if (!icd_is(memory, ICD_MEMORY) || memory->member.context != kernel->program->context)
        return CL_INVALID_MEM_OBJECT;
    bool is_image = memory->type != CL_MEM_OBJECT_BUFFER;
    if (parameter->kind != ICD_UNDESCRIBED && is_image != (parameter->kind == ICD_TAKES_IMAGE))
        return CL_INVALID_MEM_OBJECT;
    /* Programs do write buffers that they made read-only. But their own memory may truly be so. */
    bool is_protected = memory->host && memory->flags & CL_MEM_READ_ONLY;
    clf_given_argument given = {.storage = memory->storage,
                                .bytes = {memory->offset, memory->offset + memory->size},
                                .kind = CLF_GIVEN_BUFFER,
                                .is_read_only = parameter->is_read_only || is_protected};
    if (memory->image) {
        cl_int status = clSetKernelArg(kernel->own, index, sizeof(cl_mem), &memory->image);
        if (status)
            return status;
        given = (clf_given_argument){&memory->image,          sizeof(cl_mem),
                                     memory->storage,         {0, 1},
                                     .kind = CLF_GIVEN_IMAGE, .is_read_only = given.is_read_only};
    } else if (is_image) {
        given.kind = CLF_GIVEN_BUFFER_IMAGE;
        given.size = memory->sides[0];
        given.format = memory->format;
    }
    return keep(kernel, index, given, memory);
}

static cl_int set_sampler(cl_kernel kernel, cl_uint index, cl_sampler sampler) {
    if (!icd_is(sampler, ICD_SAMPLER))
        return CL_INVALID_SAMPLER;
    return keep(kernel, index,
                (clf_given_argument){&sampler->own, sizeof(cl_sampler), .kind = CLF_GIVEN_SAMPLER},
                NULL);
}

static cl_int set_by_value(cl_kernel kernel, cl_uint index, size_t size, const void *value) {
    void *member = icd_context_find(kernel->program->context, value, size);
    if (icd_is(member, ICD_SAMPLER))
        return set_sampler(kernel, index, member);
    return member && kernel->parameters[index].kind == ICD_UNDESCRIBED
               ? set_memory(kernel, index, member)
               : set_plain(kernel, index, size, value);
}

static cl_int set_object(cl_kernel kernel, cl_uint index, size_t size, const void *value) {
    icd_parameter_kind kind = kernel->parameters[index].kind;
    void *object = NULL;
    if (size != sizeof object)
        return CL_INVALID_ARG_SIZE;
    if (value)
        memcpy(&object, value, sizeof object);
    if (!object && kind == ICD_TAKES_BUFFER)
        return keep(kernel, index, (clf_given_argument){.kind = CLF_GIVEN_NULL}, NULL);
    if (!value)
        return CL_INVALID_ARG_VALUE;
    return kind == ICD_TAKES_SAMPLER ? set_sampler(kernel, index, object)
                                     : set_memory(kernel, index, object);
}

cl_int icd_SetKernelArg(cl_kernel kernel, cl_uint index, size_t size, const void *value) {
    if (!icd_is(kernel, ICD_KERNEL))
        return CL_INVALID_KERNEL;
    if (index >= kernel->count)
        return CL_INVALID_ARG_INDEX;
    switch (kernel->parameters[index].kind) {
    case ICD_UNDESCRIBED:
        return set_by_value(kernel, index, size, value);
    case ICD_TAKES_NAMED_VALUE:
        if (value && kernel->program->context->has_had_sampler)
            return set_by_value(kernel, index, size, value);
        __attribute__((fallthrough));
    case ICD_TAKES_VALUE:
        return value ? set_plain(kernel, index, size, value) : CL_INVALID_ARG_VALUE;
    case ICD_TAKES_LOCAL:
        return value ? CL_INVALID_ARG_VALUE : set_plain(kernel, index, size, NULL);
    case ICD_TAKES_BUFFER:
    case ICD_TAKES_IMAGE:
    case ICD_TAKES_SAMPLER:
        break;
    }
    return set_object(kernel, index, size, value);
}

cl_kernel icd_CloneKernel(cl_kernel kernel, cl_int *status_out) {
    cl_int status = CL_INVALID_KERNEL;
    cl_kernel clone = icd_is(kernel, ICD_KERNEL)
                          ? icd_CreateKernel(kernel->program, kernel->shared->name, &status)
                          : NULL;
    for (cl_uint i = 0; clone && !status && i < kernel->count; i++) {
        const clf_given_argument *given = &kernel->arguments[i];
        if (kernel->parameters[i].is_set)
            status = given->kind == CLF_GIVEN_LOCAL ? set_plain(clone, i, given->size, NULL)
                                                    : keep(clone, i, *given, kernel->memories[i]);
    }
    if (clone && status)
        icd_ReleaseKernel(clone);
    return icd_made(clone, status, status_out);
}
