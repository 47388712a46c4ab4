#include "program.h"

cl_program icd_program_new(cl_context context) {
    cl_program program = malloc(sizeof *program);
    if (!program)
        return NULL;
    icd_RetainContext(context);
    *program =
        (struct _cl_program){ICD_HANDLE(ICD_PROGRAM), context, .lock = PTHREAD_MUTEX_INITIALIZER};
    return program;
}

static void forget_build(cl_program program) {
    for (icd_known_kernel *first; (first = program->known); free(first)) {
        program->known = first->next;
        clf_driver_kernel_release(first->kernel);
    }
    clf_driver_source_release(program->analysable);
    program->analysable = NULL;
    if (program->own)
        clReleaseProgram(program->own);
}

cl_int icd_program_renew(cl_program program) {
    const char *source = program->source ? program->source : program->recipe.source;
    const unsigned char *binary = program->binary;
    cl_int status;
    cl_program own =
        source ? clCreateProgramWithSource(engine.lead->context, 1, &source, NULL, &status)
               : clCreateProgramWithBinary(engine.lead->context, 1, &engine.lead->id,
                                           &program->binary_size, &binary, NULL, &status);
    if (status)
        return status;
    forget_build(program);
    program->own = own;
    return CL_SUCCESS;
}

static cl_program conclude(cl_program program, cl_int status, cl_int *status_out) {
    if (!status && !(status = icd_program_renew(program)))
        return icd_made(program, CL_SUCCESS, status_out);
    if (program)
        icd_ReleaseProgram(program);
    return icd_made(NULL, status, status_out);
}

/* Programs often count a string's NUL in its length. */
static char *join(cl_uint count, const char **strings, const size_t *lengths) {
    size_t size = 1;
    for (cl_uint i = 0; i < count; i++)
        size += strnlen(strings[i], lengths && lengths[i] ? lengths[i] : SIZE_MAX / 2);
    char *source = calloc(size, 1), *end = source;
    for (cl_uint i = 0; source && i < count; i++)
        end = mempcpy(end, strings[i],
                      strnlen(strings[i], lengths && lengths[i] ? lengths[i] : SIZE_MAX / 2));
    return source;
}

cl_program icd_CreateProgramWithSource(cl_context context, cl_uint count, const char **strings,
                                       const size_t *lengths, cl_int *status_out) {
    cl_int status = !icd_is(context, ICD_CONTEXT) ? CL_INVALID_CONTEXT
                    : count && strings            ? CL_SUCCESS
                                                  : CL_INVALID_VALUE;
    for (cl_uint i = 0; !status && i < count; i++)
        status = strings[i] ? CL_SUCCESS : CL_INVALID_VALUE;
    if (status)
        return icd_made(NULL, status, status_out);
    cl_program program = icd_program_new(context);
    bool ok = program && (program->source = join(count, strings, lengths));
    return conclude(program, ok ? CL_SUCCESS : CL_OUT_OF_HOST_MEMORY, status_out);
}

/* Any binary but the platform's is left to the lead's driver. */
static cl_int take_binary(cl_program program, const unsigned char *binary, size_t size) {
    if (!program || !(program->binary = malloc(size)))
        return CL_OUT_OF_HOST_MEMORY;
    memcpy(program->binary, binary, program->binary_size = size);
    return !icd_binary_is_ours(binary, size) ||
                   icd_binary_read(program->binary, size, &program->recipe)
               ? CL_SUCCESS
               : CL_INVALID_BINARY;
}

cl_program icd_CreateProgramWithBinary(cl_context context, cl_uint count,
                                       const cl_device_id *devices, const size_t *sizes,
                                       const unsigned char **binaries, cl_int *statuses,
                                       cl_int *status_out) {
    cl_int status = !icd_is(context, ICD_CONTEXT) ? CL_INVALID_CONTEXT
                    : count && sizes && binaries  ? icd_check_devices(count, devices)
                                                  : CL_INVALID_VALUE;
    if (status)
        return icd_made(NULL, status, status_out);
    cl_program program = NULL;
    if (sizes[0] && binaries[0]) {
        program = icd_program_new(context);
        program = conclude(program, take_binary(program, binaries[0], sizes[0]), &status);
    } else {
        status = CL_INVALID_VALUE;
    }
    for (cl_uint i = 0; statuses && i < count; i++)
        statuses[i] = status;
    return icd_made(program, status, status_out);
}

cl_program icd_CreateProgramWithBuiltInKernels(cl_context context, cl_uint count,
                                               const cl_device_id *devices, const char *names,
                                               cl_int *status_out) {
    (void)names;
    cl_int status =
        icd_is(context, ICD_CONTEXT) ? icd_check_devices(count, devices) : CL_INVALID_CONTEXT;
    return icd_made(NULL, status ? status : CL_INVALID_VALUE, status_out);
}

cl_int icd_RetainProgram(cl_program program) {
    return icd_retain(program, ICD_PROGRAM, CL_INVALID_PROGRAM);
}

cl_int icd_ReleaseProgram(cl_program program) {
    if (!icd_is(program, ICD_PROGRAM))
        return CL_INVALID_PROGRAM;
    if (!icd_drop(program))
        return CL_SUCCESS;
    forget_build(program);
    icd_ReleaseContext(program->context);
    free(program->source);
    free(program->binary);
    free(program->options);
    free(program);
    return CL_SUCCESS;
}

static cl_program_binary_type type_of(cl_program program) {
    cl_program_binary_type type = CL_PROGRAM_BINARY_TYPE_NONE;
    clGetProgramBuildInfo(program->own, engine.lead->id, CL_PROGRAM_BINARY_TYPE, sizeof type, &type,
                          NULL);
    return program->recipe.source ? CL_PROGRAM_BINARY_TYPE_EXECUTABLE : type;
}

/* It has no source if the program's binary is to be the lead's own: that of an object, a library,
 * or what was linked. Included files go in, since they may be gone when it is loaded. */
static icd_recipe recipe_of(cl_program program) {
    const clf_driver_source *analysable = program->analysable;
    if (!program->source || !analysable || type_of(program) != CL_PROGRAM_BINARY_TYPE_EXECUTABLE)
        return program->recipe;
    if (analysable->text && strstr(program->source, "include"))
        return (icd_recipe){analysable->flags, analysable->text};
    return (icd_recipe){program->options, program->source};
}

static cl_int answer_binary(cl_program program, cl_program_info name, icd_query query) {
    icd_recipe recipe = recipe_of(program);
    if (!recipe.source)
        return clGetProgramInfo(program->own, name, query.room, query.value, query.size);
    if (name == CL_PROGRAM_BINARY_SIZES)
        return ICD_ANSWER(query, size_t, icd_binary_write(recipe, NULL));
    unsigned char *to =
        query.value && query.room >= sizeof to ? *(unsigned char **)query.value : NULL;
    icd_binary_write(recipe, to);
    return icd_answer_pointer(query, to);
}

static cl_int answer(cl_program program, cl_program_info name, icd_query query) {
    switch (name) {
    case CL_PROGRAM_REFERENCE_COUNT:
        return ICD_ANSWER(query, cl_uint, program->handle.references);
    case CL_PROGRAM_CONTEXT:
        return icd_answer_pointer(query, program->context);
    case CL_PROGRAM_NUM_DEVICES:
        return ICD_ANSWER(query, cl_uint, 1);
    case CL_PROGRAM_DEVICES:
        return icd_answer_pointer(query, &icd_device);
    case CL_PROGRAM_SOURCE:
        return icd_answer_text(query, program->source ? program->source : "");
    case CL_PROGRAM_IL:
        return icd_answer(query, NULL, 0);
    case CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT:
    case CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT:
        return ICD_ANSWER(query, cl_bool, CL_FALSE);
    case CL_PROGRAM_BINARY_SIZES:
    case CL_PROGRAM_BINARIES:
        return answer_binary(program, name, query);
    case CL_PROGRAM_NUM_KERNELS:
    case CL_PROGRAM_KERNEL_NAMES:
        return clGetProgramInfo(program->own, name, query.room, query.value, query.size);
    default:
        return CL_INVALID_VALUE;
    }
}

cl_int icd_GetProgramInfo(cl_program program, cl_program_info name, size_t room, void *value,
                          size_t *size) {
    if (!icd_is(program, ICD_PROGRAM))
        return CL_INVALID_PROGRAM;
    pthread_mutex_lock(&program->lock);
    cl_int status = answer(program, name, (icd_query){room, value, size});
    pthread_mutex_unlock(&program->lock);
    return status;
}

static cl_int answer_of_build(cl_program program, cl_program_build_info name, icd_query query) {
    switch (name) {
    case CL_PROGRAM_BUILD_OPTIONS:
        return icd_answer_text(query, program->options ? program->options : "");
    case CL_PROGRAM_BINARY_TYPE:
        return ICD_ANSWER(query, cl_program_binary_type, type_of(program));
    case CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE:
        return ICD_ANSWER(query, size_t, 0);
    default:
        return clGetProgramBuildInfo(program->own, engine.lead->id, name, query.room, query.value,
                                     query.size);
    }
}

cl_int icd_GetProgramBuildInfo(cl_program program, cl_device_id device, cl_program_build_info name,
                               size_t room, void *value, size_t *size) {
    if (!icd_is(program, ICD_PROGRAM))
        return CL_INVALID_PROGRAM;
    if (device != &icd_device)
        return CL_INVALID_DEVICE;
    pthread_mutex_lock(&program->lock);
    cl_int status = answer_of_build(program, name, (icd_query){room, value, size});
    pthread_mutex_unlock(&program->lock);
    return status;
}
