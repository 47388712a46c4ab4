#include "kernel.h"

#include "device/type_probe.h"

#define ASK(what, value)                                                                           \
    clGetKernelArgInfo(own, index, CL_KERNEL_ARG_##what, sizeof(value), &(value), NULL)

static icd_parameter describe_parameter(cl_kernel own, cl_uint index) {
    cl_kernel_arg_address_qualifier space;
    cl_kernel_arg_access_qualifier access;
    clf_parameter typed = {.kind = CLF_PARAMETER_VALUE};
    if (ASK(ADDRESS_QUALIFIER, space) || ASK(ACCESS_QUALIFIER, access))
        return (icd_parameter){.kind = ICD_UNDESCRIBED};
    if (!ASK(TYPE_NAME, typed.type_name) && strcmp(typed.type_name, "sampler_t") == 0)
        return (icd_parameter){.kind = ICD_TAKES_SAMPLER};
    if (access == CL_KERNEL_ARG_ACCESS_READ_ONLY || access == CL_KERNEL_ARG_ACCESS_WRITE_ONLY ||
        access == CL_KERNEL_ARG_ACCESS_READ_WRITE)
        return (icd_parameter){ICD_TAKES_IMAGE,
                               .is_read_only = access == CL_KERNEL_ARG_ACCESS_READ_ONLY};
    if (space == CL_KERNEL_ARG_ADDRESS_PRIVATE)
        return (icd_parameter){.kind = clf_resolve_by_name(&typed) ? ICD_TAKES_VALUE
                                                                   : ICD_TAKES_NAMED_VALUE};
    return (icd_parameter){space == CL_KERNEL_ARG_ADDRESS_LOCAL ? ICD_TAKES_LOCAL
                                                                : ICD_TAKES_BUFFER,
                           .is_read_only = space == CL_KERNEL_ARG_ADDRESS_CONSTANT};
}

#define ASK_GROUP(what, value)                                                                     \
    clGetKernelWorkGroupInfo(kernel->own, engine.lead->id, CL_KERNEL_##what, sizeof(value),        \
                             &(value), NULL)

static cl_int describe(cl_kernel kernel) {
    size_t count = kernel->shared->object->parameter_count;
    kernel->parameters = calloc(count + 1, sizeof *kernel->parameters);
    kernel->arguments = calloc(count + 1, sizeof *kernel->arguments);
    kernel->memories = calloc(count + 1, sizeof(cl_mem));
    if (!kernel->parameters || !kernel->arguments || !kernel->memories)
        return CL_OUT_OF_HOST_MEMORY;
    for (; kernel->count < count; kernel->count++)
        kernel->parameters[kernel->count] = describe_parameter(kernel->own, kernel->count);
    cl_int status = ASK_GROUP(COMPILE_WORK_GROUP_SIZE, kernel->required_group);
    status = status ? status : ASK_GROUP(WORK_GROUP_SIZE, kernel->max_group);
    /* NVIDIA's driver gives 256 for every kernel, and programs rely on its taking more. */
    if (engine.lead->identity.vendor == CLF_VENDOR_NVIDIA)
        kernel->max_group = engine.lead->traits.max_group;
    return status ? status : ASK_GROUP(LOCAL_MEM_SIZE, kernel->local_bytes);
}

static cl_int find_shared(cl_kernel kernel, const char *name) {
    cl_program program = kernel->program;
    CLF_ASSERT_HELD(&program->lock);
    if (!program->analysable)
        return CL_INVALID_PROGRAM_EXECUTABLE;
    cl_int status;
    kernel->own = clf_cl_kernel(program->own, name, &status);
    if (status || !(kernel->record = clf_record_of(name)))
        return status ? status : CL_OUT_OF_HOST_MEMORY;
    name = clf_record_name(kernel->record);
    icd_known_kernel *known = program->known;
    while (known && known->kernel->name != name)
        known = known->next;
    if (!known) {
        if (!(known = malloc(sizeof *known)))
            return CL_OUT_OF_HOST_MEMORY;
        *known = (icd_known_kernel){
            program->known, clf_driver_kernel_new(engine.fleet, engine.lead, program->analysable,
                                                  program->own, name, &status)};
        if (status) {
            free(known);
            return status;
        }
        program->known = known;
    }
    kernel->shared = known->kernel;
    return CL_SUCCESS;
}

cl_kernel icd_CreateKernel(cl_program program, const char *name, cl_int *status_out) {
    if (!icd_is(program, ICD_PROGRAM) || !name)
        return icd_made(NULL, icd_is(program, ICD_PROGRAM) ? CL_INVALID_VALUE : CL_INVALID_PROGRAM,
                        status_out);
    cl_kernel kernel = malloc(sizeof *kernel);
    if (!kernel)
        return icd_made(NULL, CL_OUT_OF_HOST_MEMORY, status_out);
    icd_RetainProgram(program);
    *kernel = (struct _cl_kernel){ICD_HANDLE(ICD_KERNEL), .program = program};
    pthread_mutex_lock(&program->lock);
    program->kernel_objects++;
    cl_int status = find_shared(kernel, name);
    pthread_mutex_unlock(&program->lock);
    if (!status && !(status = describe(kernel)))
        return icd_made(kernel, CL_SUCCESS, status_out);
    icd_ReleaseKernel(kernel);
    return icd_made(NULL, status, status_out);
}

static cl_int make_each(cl_program program, char *names, cl_kernel *kernels) {
    cl_int status = CL_SUCCESS;
    size_t made = 0;
    for (char *rest, *name = strtok_r(names, ";", &rest); name && !status;
         name = strtok_r(NULL, ";", &rest))
        if ((kernels[made] = icd_CreateKernel(program, name, &status)))
            made++;
    while (status && made)
        icd_ReleaseKernel(kernels[--made]);
    return status;
}

cl_int icd_CreateKernelsInProgram(cl_program program, cl_uint room, cl_kernel *kernels,
                                  cl_uint *count_out) {
    size_t count = 0, size = 0;
    cl_int status = icd_GetProgramInfo(program, CL_PROGRAM_NUM_KERNELS, sizeof count, &count, NULL);
    if (!status && kernels && room < count)
        return CL_INVALID_VALUE;
    if (!status && kernels && count &&
        !(status = icd_GetProgramInfo(program, CL_PROGRAM_KERNEL_NAMES, 0, NULL, &size))) {
        char *names = calloc(size + 1, 1);
        status = names ? icd_GetProgramInfo(program, CL_PROGRAM_KERNEL_NAMES, size, names, NULL)
                       : CL_OUT_OF_HOST_MEMORY;
        status = status ? status : make_each(program, names, kernels);
        free(names);
    }
    if (!status && count_out)
        *count_out = (cl_uint)count;
    return status;
}

cl_int icd_RetainKernel(cl_kernel kernel) {
    return icd_retain(kernel, ICD_KERNEL, CL_INVALID_KERNEL);
}

cl_int icd_ReleaseKernel(cl_kernel kernel) {
    if (!icd_is(kernel, ICD_KERNEL))
        return CL_INVALID_KERNEL;
    if (!icd_drop(kernel))
        return CL_SUCCESS;
    for (cl_uint i = 0; i < kernel->count; i++)
        free(kernel->parameters[i].value);
    if (kernel->own)
        clReleaseKernel(kernel->own);
    pthread_mutex_lock(&kernel->program->lock);
    kernel->program->kernel_objects--;
    pthread_mutex_unlock(&kernel->program->lock);
    icd_ReleaseProgram(kernel->program);
    free(kernel->parameters);
    free(kernel->arguments);
    free(kernel->memories);
    free(kernel);
    return CL_SUCCESS;
}

cl_int icd_GetKernelInfo(cl_kernel kernel, cl_kernel_info name, size_t room, void *value,
                         size_t *size) {
    const icd_query query = {room, value, size};
    if (!icd_is(kernel, ICD_KERNEL))
        return CL_INVALID_KERNEL;
    switch (name) {
    case CL_KERNEL_REFERENCE_COUNT:
        return ICD_ANSWER(query, cl_uint, kernel->handle.references);
    case CL_KERNEL_CONTEXT:
        return icd_answer_pointer(query, kernel->program->context);
    case CL_KERNEL_PROGRAM:
        return icd_answer_pointer(query, kernel->program);
    default:
        return clGetKernelInfo(kernel->own, name, room, value, size);
    }
}

cl_int icd_GetKernelArgInfo(cl_kernel kernel, cl_uint index, cl_kernel_arg_info name, size_t room,
                            void *value, size_t *size) {
    if (!icd_is(kernel, ICD_KERNEL))
        return CL_INVALID_KERNEL;
    return kernel->program->hides_arguments && index < kernel->count
               ? CL_KERNEL_ARG_INFO_NOT_AVAILABLE
               : clGetKernelArgInfo(kernel->own, index, name, room, value, size);
}

cl_int icd_GetKernelWorkGroupInfo(cl_kernel kernel, cl_device_id device,
                                  cl_kernel_work_group_info name, size_t room, void *value,
                                  size_t *size) {
    if (!icd_is(kernel, ICD_KERNEL))
        return CL_INVALID_KERNEL;
    return device && device != &icd_device
               ? CL_INVALID_DEVICE
               : clGetKernelWorkGroupInfo(kernel->own, engine.lead->id, name, room, value, size);
}
