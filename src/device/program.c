#include "device/program.h"

#include "base/error.h"
#include "device/device.h"

#include <stdlib.h>
#include <string.h>

struct clf_program {
    struct clf_program *next;
    cl_program handle;
    const char *source;
    char options[];
};

static void report_build(const clf_device *device, cl_program program, clf_error **error) {
    size_t size = 0;
    clGetProgramBuildInfo(program, device->id, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
    char *log = calloc(size + 1, 1);
    if (log)
        clGetProgramBuildInfo(program, device->id, CL_PROGRAM_BUILD_LOG, size, log, NULL);
    clf_error_set(error, CLF_ERROR_BUILD, (int)device->index, log,
                  "device %u (%s) could not build a kernel", device->index, device->name);
    free(log);
}

static cl_program build(const clf_device *device, const char *source, const char *options,
                        clf_error **error) {
    cl_int status;
    cl_program program = clCreateProgramWithSource(device->context, 1, &source, NULL, &status);
    if (!clf_cl_ok(device, status, "load a kernel", error))
        return NULL;
    status = clBuildProgram(program, 1, &device->id, options, NULL, NULL);
    if (status == CL_SUCCESS)
        return program;
    if (status == CL_BUILD_PROGRAM_FAILURE)
        report_build(device, program, error);
    else
        clf_cl_report(device, status, "build a kernel", error);
    clReleaseProgram(program);
    return NULL;
}

static cl_program find_or_build(clf_device *device, const char *source, const char *options,
                                clf_error **error) {
    for (const struct clf_program *known = device->programs; known; known = known->next)
        if (known->source == source && strcmp(known->options, options) == 0)
            return known->handle;

    size_t options_size = strlen(options) + 1;
    struct clf_program *program = malloc(sizeof *program + options_size);
    if (!clf_allocated(program, error))
        return NULL;
    program->handle = build(device, source, options, error);
    if (!program->handle) {
        free(program);
        return NULL;
    }
    program->source = source;
    memcpy(program->options, options, options_size);
    program->next = device->programs;
    device->programs = program;
    return program->handle;
}

cl_program clf_program_get(clf_device *device, const char *source, const char *options,
                           clf_error **error) {
    if (!clf_device_start(device, error))
        return NULL;
    pthread_mutex_lock(&device->program_lock);
    cl_program program = find_or_build(device, source, options, error);
    pthread_mutex_unlock(&device->program_lock);
    return program;
}

void clf_programs_free(struct clf_program *programs) {
    while (programs) {
        struct clf_program *next = programs->next;
        clReleaseProgram(programs->handle);
        free(programs);
        programs = next;
    }
}
