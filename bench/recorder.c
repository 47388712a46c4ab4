/* An OpenCL layer that appends a program's builds, arguments and launches to the file RECORDER_LOG,
 * as a line of JSON each. While RECORDER_RUNS is "no", kernels are neither generated nor run. */
#include "layer.h"

#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ASK(kind, object, what, value)                                                             \
    layer_next->clGet##kind##Info(object, what, sizeof(value), &(value), NULL)
#define ASK_ARGUMENT(what, value)                                                                  \
    layer_next->clGetKernelArgInfo(kernel, index, what, sizeof(value), &(value), NULL)

static json_int_t identity(const void *handle) {
    return (json_int_t)(uintptr_t)handle;
}

static void record(json_t *event) {
    const char *path = getenv("RECORDER_LOG");
    FILE *log = path ? fopen(path, "a") : NULL;
    if (!log || json_dumpf(event, log, 0) || fputc('\n', log) == EOF || fclose(log)) {
        fputs("An OpenCL call can't be written to RECORDER_LOG.\n", stderr);
        abort();
    }
    json_decref(event);
}

/* Every program keeps its parameters' kinds, by which a handle is told from a number. */
static cl_int build(cl_program program, cl_uint count, const cl_device_id *devices,
                    const char *options, void (*notify)(cl_program, void *), void *data) {
    size_t size = 0;
    layer_next->clGetProgramInfo(program, CL_PROGRAM_SOURCE, 0, NULL, &size);
    char *source = calloc(size + 1, 1), *extended = NULL;
    options = options ? options : "";
    if (!source || asprintf(&extended, "%s -cl-kernel-arg-info", options) < 0)
        abort();
    layer_next->clGetProgramInfo(program, CL_PROGRAM_SOURCE, size, source, NULL);
    record(json_pack("{ss sI ss ss}", "call", "build", "program", identity(program), "source",
                     source, "options", options));
    cl_int status = layer_next->clBuildProgram(program, count, devices, extended, notify, data);
    free(source);
    free(extended);
    return status;
}

/* A binary is one byte that is never written, so that asking for it generates no code. */
static cl_int program_info(cl_program program, cl_program_info what, size_t room, void *value,
                           size_t *size) {
    static const size_t one = 1;
    if (what == CL_PROGRAM_BINARY_SIZES)
        return layer_answer(&one, sizeof one, room, value, size);
    if (what == CL_PROGRAM_BINARIES && value)
        return CL_SUCCESS;
    return layer_next->clGetProgramInfo(program, what, room, value, size);
}

static json_t *describe_buffer(cl_mem buffer) {
    cl_mem parent = NULL;
    size_t offset = 0, bytes = 0;
    ASK(MemObject, buffer, CL_MEM_OFFSET, offset);
    ASK(MemObject, buffer, CL_MEM_SIZE, bytes);
    layer_next->clGetMemObjectInfo(buffer, CL_MEM_ASSOCIATED_MEMOBJECT, sizeof(cl_mem), &parent,
                                   NULL);
    return json_pack("{ss sI sI sI}", "kind", "buffer", "memory",
                     identity(parent ? parent : buffer), "offset", (json_int_t)offset, "bytes",
                     (json_int_t)bytes);
}

static json_t *describe_argument(cl_kernel kernel, cl_uint index, size_t size, const void *value) {
    cl_kernel_arg_address_qualifier space = 0;
    cl_kernel_arg_access_qualifier access = 0;
    if (ASK_ARGUMENT(CL_KERNEL_ARG_ADDRESS_QUALIFIER, space) ||
        ASK_ARGUMENT(CL_KERNEL_ARG_ACCESS_QUALIFIER, access))
        return NULL;
    if (access != CL_KERNEL_ARG_ACCESS_NONE)
        return json_pack("{ss}", "kind", "image");
    if (space == CL_KERNEL_ARG_ADDRESS_LOCAL)
        return json_pack("{ss sI}", "kind", "local", "bytes", (json_int_t)size);
    if (space != CL_KERNEL_ARG_ADDRESS_PRIVATE) {
        cl_mem buffer = value ? *(const cl_mem *)value : NULL;
        return buffer ? describe_buffer(buffer) : json_pack("{ss}", "kind", "null");
    }
    json_t *bytes = json_array();
    for (size_t i = 0; i < size; i++)
        json_array_append_new(bytes, json_integer(((const unsigned char *)value)[i]));
    return json_pack("{ss so}", "kind", "value", "value", bytes);
}

static cl_int set_argument(cl_kernel kernel, cl_uint index, size_t size, const void *value) {
    cl_int status = layer_next->clSetKernelArg(kernel, index, size, value);
    if (status == CL_SUCCESS)
        record(json_pack("{ss sI si so}", "call", "argument", "kernel", identity(kernel), "index",
                         (int)index, "argument", describe_argument(kernel, index, size, value)));
    return status;
}

static json_t *list_sizes(cl_uint dimensions, const size_t *sizes) {
    json_t *list = json_array();
    for (cl_uint i = 0; sizes && i < dimensions; i++)
        json_array_append_new(list, json_integer((json_int_t)sizes[i]));
    return list;
}

static cl_int launch(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                     const size_t *offset, const size_t *global, const size_t *local,
                     cl_uint wait_count, const cl_event *waits, cl_event *event) {
    char name[256] = "";
    cl_program program = NULL;
    cl_uint count = 0;
    ASK(Kernel, kernel, CL_KERNEL_FUNCTION_NAME, name);
    ASK(Kernel, kernel, CL_KERNEL_NUM_ARGS, count);
    layer_next->clGetKernelInfo(kernel, CL_KERNEL_PROGRAM, sizeof(cl_program), &program, NULL);
    const char *runs = getenv("RECORDER_RUNS");
    cl_int status =
        !runs || strcmp(runs, "no") != 0
            ? layer_next->clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global, local,
                                                 wait_count, waits, event)
            : layer_next->clEnqueueMarkerWithWaitList(queue, wait_count, waits, event);
    if (status == CL_SUCCESS)
        record(json_pack("{ss sI sI ss si so so so}", "call", "launch", "program",
                         identity(program), "kernel", identity(kernel), "name", name, "count",
                         (int)count, "offset", list_sizes(dimensions, offset), "global",
                         list_sizes(dimensions, global), "local", list_sizes(dimensions, local)));
    return status;
}

void layer_set_entries(cl_icd_dispatch *table) {
    table->clBuildProgram = build;
    table->clGetProgramInfo = program_info;
    table->clSetKernelArg = set_argument;
    table->clEnqueueNDRangeKernel = launch;
}
