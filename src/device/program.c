#include "device/program.h"

#include "base/error.h"
#include "device/device.h"
#include "device/shortage.h"
#include "source/log.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct clf_program {
    struct clf_program *next;
    cl_program handle;
    clf_key key;
};

void clf_program_set_apart(const clf_traits *device, clf_program_source *program) {
    size_t used = strlen(program->options);
    if (device->kind == CLF_DEVICE_CPU && device->ordinal)
        snprintf(program->options + used, sizeof program->options - used, " -DCLF_ORDINAL=%u",
                 device->ordinal);
}

clf_key clf_program_key(const clf_device *device, const clf_program_source *source) {
    return clf_key_add(clf_key_add(device->driver_key, source->text), source->options);
}

/* Returns whether there is a shortage, and reports it if so. */
static bool report_shortage(const clf_device *device, clf_shortage shortage, const char *log,
                            clf_error **error) {
    if (*shortage.text)
        clf_error_set(error, shortage.code, (int)device->index, log,
                      "device %u (%s) cannot compile: %s", device->index, device->name,
                      shortage.text);
    return *shortage.text;
}

static void report_build(const clf_device *device, cl_program program, const char *text,
                         cl_int status, clf_error **error) {
    size_t size = 0;
    clGetProgramBuildInfo(program, device->id, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
    char *log = calloc(size + 1, 1);
    if (log)
        clGetProgramBuildInfo(program, device->id, CL_PROGRAM_BUILD_LOG, size, log, NULL);
    char *relocated = log ? clf_relocate_log(log, text) : NULL;
    bool blames_source = status == CL_INVALID_BUILD_OPTIONS || (log && strstr(log, "error"));
    if (blames_source || !report_shortage(device, clf_shortage_behind_build(device), log, error))
        clf_error_set(error, CLF_ERROR_BUILD, (int)device->index, relocated,
                      "device %u (%s) could not build a kernel%s", device->index, device->name,
                      status == CL_INVALID_BUILD_OPTIONS ? ": it does not take the options" : "");
    free(relocated);
    free(log);
}

cl_program clf_program_compile(clf_device *device, const clf_program_source *source,
                               clf_error **error) {
    if (!clf_device_start(device, error) ||
        report_shortage(device, clf_shortage_for_compiler(device), NULL, error))
        return NULL;
    cl_int status;
    const char *text = source->text;
    cl_program program = clCreateProgramWithSource(device->context, 1, &text, NULL, &status);
    if (!clf_cl_ok(device, status, "load a kernel", error))
        return NULL;
    status = clBuildProgram(program, 1, &device->id, source->options, NULL, NULL);
    if (status == CL_SUCCESS)
        return program;
    if (status == CL_BUILD_PROGRAM_FAILURE || status == CL_INVALID_BUILD_OPTIONS)
        report_build(device, program, text, status, error);
    else
        clf_cl_report(device, status, "build a kernel", error);
    clReleaseProgram(program);
    return NULL;
}

/* Returns NULL if there is no binary, or the driver refuses it. */
static cl_program load(const clf_device *device, clf_key key, const char *options) {
    size_t size;
    unsigned char *binary = clf_cache_load(key, &size);
    if (!binary || !clf_has_room_to_load(device, binary, size)) {
        free(binary);
        return NULL;
    }
    const unsigned char *binaries[] = {binary};
    cl_program program =
        clCreateProgramWithBinary(device->context, 1, &device->id, &size, binaries, NULL, NULL);
    if (program && clBuildProgram(program, 1, &device->id, options, NULL, NULL) != CL_SUCCESS) {
        clReleaseProgram(program);
        program = NULL;
    }
    free(binary);
    return program;
}

static void store(cl_program program, clf_key key) {
    size_t size = 0;
    clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL);
    unsigned char *binary = size ? calloc(size, 1) : NULL;
    if (binary &&
        clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL) == CL_SUCCESS)
        clf_cache_store(key, binary, size);
    free(binary);
}

static cl_program load_or_compile(clf_device *device, const clf_program_source *source, clf_key key,
                                  atomic_bool *compiled, clf_error **error) {
    cl_program program = source->incomplete ? NULL : load(device, key, source->options);
    if (program)
        return program;
    if (compiled)
        *compiled = true;
    program = clf_program_compile(device, source, error);
    if (program && !source->incomplete && clf_has_room_to_export(device))
        store(program, key);
    return program;
}

static cl_program find(const clf_device *device, clf_key key) {
    for (const struct clf_program *known = device->programs; known; known = known->next)
        if (clf_keys_equal(known->key, key))
            return known->handle;
    return NULL;
}

typedef struct {
    const clf_program_source *source;
    atomic_bool *compiled;
    clf_program_primer *prime; /* Or NULL. */
    const void *user;
} request;

static cl_program make(clf_device *device, request asked, clf_key key, clf_error **error) {
    struct clf_program *program = malloc(sizeof *program);
    if (!clf_allocated(program, error))
        return NULL;
    cl_program handle = load_or_compile(device, asked.source, key, asked.compiled, error);
    if (!handle || (asked.prime && !asked.prime(asked.user, handle, error))) {
        if (handle)
            clReleaseProgram(handle);
        free(program);
        return NULL;
    }
    *program = (struct clf_program){device->programs, handle, key};
    device->programs = program;
    return handle;
}

cl_program clf_program_find(const clf_device *device, const clf_program_source *source) {
    return find(device, clf_program_key(device, source));
}

static cl_program get(clf_device *device, request asked, clf_error **error) {
    clf_key key = clf_program_key(device, asked.source);
    cl_program program = find(device, key);
    if (program || !clf_device_start(device, error))
        return program;
    pthread_mutex_lock(&device->program_lock);
    program = find(device, key);
    if (!program)
        program = make(device, asked, key, error);
    pthread_mutex_unlock(&device->program_lock);
    return program;
}

cl_program clf_program_get(clf_device *device, const clf_program_source *source,
                           atomic_bool *compiled, clf_error **error) {
    return get(device, (request){.source = source, .compiled = compiled}, error);
}

cl_program clf_program_get_primed(clf_device *device, const clf_program_source *source,
                                  clf_program_primer *prime, const void *user, clf_error **error) {
    return get(device, (request){.source = source, .prime = prime, .user = user}, error);
}

void clf_programs_free(struct clf_program *programs) {
    while (programs) {
        struct clf_program *next = programs->next;
        clReleaseProgram(programs->handle);
        free(programs);
        programs = next;
    }
}
