/* Building, compiling and linking programs. Each is done when it returns, and then calls back. */
#include "fleet.h"
#include "program.h"

#include <stdio.h>

/* The platform must know which arguments are buffers. */
#define DESCRIBED "-cl-kernel-arg-info"

typedef void build_callback(cl_program program, void *user);

/* The headers of a compilation. */
typedef struct {
    cl_uint count;
    const cl_program *own; /* The lead's. */
    const char **names;
} header_list;

/* Returns the lead's programs for a list, to be freed. */
static cl_program *list_own(cl_uint count, const cl_program *programs, cl_int *status) {
    cl_program *own = calloc(count + 1, sizeof(cl_program));
    *status = own ? CL_SUCCESS : CL_OUT_OF_HOST_MEMORY;
    for (cl_uint i = 0; !*status && i < count; i++) {
        *status = icd_is(programs[i], ICD_PROGRAM) ? CL_SUCCESS : CL_INVALID_PROGRAM;
        own[i] = *status ? NULL : programs[i]->own;
    }
    return own;
}

static cl_int check_call(cl_uint count, const cl_device_id *devices, build_callback *callback,
                         const void *user) {
    return user && !callback ? CL_INVALID_VALUE : icd_check_devices(count, devices);
}

static cl_int keep_options(cl_program program, const char *options) {
    free(program->options);
    program->options = strdup(options ? options : "");
    return program->options ? CL_SUCCESS : CL_OUT_OF_HOST_MEMORY;
}

/* It compiles if there is a list of headers, though that may be empty. */
static cl_int ask_lead(cl_program program, const char *added, const char *options,
                       const header_list *headers) {
    char *all;
    if (asprintf(&all, "%s %s", added, options) < 0)
        return CL_OUT_OF_HOST_MEMORY;
    const cl_device_id *lead = &engine.lead->id;
    cl_int status =
        headers ? clCompileProgram(program->own, 1, lead, all, headers->count,
                                   headers->count ? headers->own : NULL, headers->names, NULL, NULL)
                : clBuildProgram(program->own, 1, lead, all, NULL, NULL);
    free(all);
    return status;
}

/* Drivers may describe a kernel's arguments unasked, and programs rely on those that do. PoCL does
 * so only if the options are NULL. */
static bool lead_would_hide_arguments(const char *options) {
    return options && !strstr(options, DESCRIBED) &&
           strcmp(engine.lead->identity.platform, "Portable Computing Language") == 0;
}

static cl_int build_locked(cl_program program, const char *given, const header_list *headers) {
    if (program->kernel_objects ||
        (headers ? !program->source : !program->source && !program->binary))
        return CL_INVALID_OPERATION;
    cl_int status = program->options ? icd_program_renew(program) : CL_SUCCESS;
    if (status || (status = keep_options(program, given)))
        return status;
    const char *source = program->source ? program->source : program->recipe.source;
    const char *options = program->recipe.source ? program->recipe.options : program->options;
    status = ask_lead(program, source ? DESCRIBED : "", options, headers);
    /* With that option, NVIDIA's driver can't build a kernel that has no parameters. */
    if (status == CL_BUILD_PROGRAM_FAILURE && source &&
        engine.lead->identity.vendor == CLF_VENDOR_NVIDIA && !icd_program_renew(program))
        status = ask_lead(program, "", options, headers);
    if (status)
        return status;
    program->hides_arguments = program->source && lead_would_hide_arguments(given);
    bool has_headers = headers && headers->count;
    program->analysable =
        clf_driver_source_new(has_headers ? NULL : source, options,
                              has_headers ? "its headers are programs, and not files"
                                          : "it was loaded from a driver's own binary");
    return program->analysable ? CL_SUCCESS : CL_OUT_OF_HOST_MEMORY;
}

static cl_int build(cl_program program, const char *options, const header_list *headers,
                    build_callback *callback, void *user) {
    pthread_mutex_lock(&program->lock);
    cl_int status = build_locked(program, options, headers);
    pthread_mutex_unlock(&program->lock);
    clf_platform_guard_exit();
    if (callback && status != CL_INVALID_OPERATION)
        callback(program, user);
    return status;
}

cl_int icd_BuildProgram(cl_program program, cl_uint count, const cl_device_id *devices,
                        const char *options, build_callback *callback, void *user) {
    cl_int status = icd_is(program, ICD_PROGRAM) ? check_call(count, devices, callback, user)
                                                 : CL_INVALID_PROGRAM;
    return status ? status : build(program, options, NULL, callback, user);
}

cl_int icd_CompileProgram(cl_program program, cl_uint count, const cl_device_id *devices,
                          const char *options, cl_uint header_count, const cl_program *headers,
                          const char **names, build_callback *callback, void *user) {
    cl_int status = icd_is(program, ICD_PROGRAM) ? check_call(count, devices, callback, user)
                                                 : CL_INVALID_PROGRAM;
    if (!status && (!header_count != !headers || !header_count != !names))
        status = CL_INVALID_VALUE;
    cl_program *own = status ? NULL : list_own(header_count, headers, &status);
    if (!status)
        status = build(program, options, &(header_list){header_count, own, names}, callback, user);
    free(own);
    return status;
}

/* One unit that is linked alone, with no option, is just its source. */
static cl_int describe_linked(cl_program program, cl_uint count, const cl_program *inputs) {
    bool is_plain =
        count == 1 && inputs[0]->analysable && !program->options[strspn(program->options, " ")];
    program->analysable =
        is_plain
            ? clf_driver_source_retain(inputs[0]->analysable)
            : clf_driver_source_new(NULL, "", "it was linked from several parts, or with options");
    return program->analysable ? CL_SUCCESS : CL_OUT_OF_HOST_MEMORY;
}

/* A link that fails can still give a program, for its log. */
cl_program icd_LinkProgram(cl_context context, cl_uint count, const cl_device_id *devices,
                           const char *options, cl_uint input_count, const cl_program *inputs,
                           build_callback *callback, void *user, cl_int *status_out) {
    cl_int status = !icd_is(context, ICD_CONTEXT) ? CL_INVALID_CONTEXT
                    : input_count && inputs       ? check_call(count, devices, callback, user)
                                                  : CL_INVALID_VALUE;
    cl_program *own = status ? NULL : list_own(input_count, inputs, &status);
    cl_program program = status ? NULL : icd_program_new(context);
    if (!status)
        status = program ? keep_options(program, options) : CL_OUT_OF_HOST_MEMORY;
    if (!status)
        program->own = clLinkProgram(engine.lead->context, 1, &engine.lead->id, options,
                                     input_count, own, NULL, NULL, &status);
    free(own);
    if (!status)
        status = describe_linked(program, input_count, inputs);
    if (program && (!program->own || (status && status != CL_LINK_PROGRAM_FAILURE))) {
        icd_ReleaseProgram(program);
        program = NULL;
    }
    if (program && callback)
        callback(program, user);
    icd_made(NULL, status, status_out);
    return program;
}
