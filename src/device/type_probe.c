#include "device/type_probe.h"

#include "base/text.h"
#include "base/type.h"
#include "device/device.h"

#include <string.h>

static const unsigned widths[] = {1, 2, 3, 4, 8, 16};

/* The built-in types are numbered by their scalar and then their width. */
#define BUILT_INS ((CLF_F64 + 1) * CLF_COUNT(widths))

static clf_parameter built_in(size_t number) {
    clf_parameter type = {.type = (clf_type)(number / CLF_COUNT(widths)),
                          .components = widths[number % CLF_COUNT(widths)]};
    type.size = clf_type_size(type.type) * (type.components == 3 ? 4 : type.components);
    snprintf(type.type_name, sizeof type.type_name, "%s%.0u", clf_type_in_kernels(type.type),
             type.components > 1 ? type.components : 0);
    return type;
}

static void become(clf_parameter *parameter, size_t number) {
    clf_parameter type = built_in(number);
    parameter->type = type.type;
    parameter->components = type.components;
    parameter->size = type.size;
}

bool clf_resolve_by_name(clf_parameter *parameter) {
    const char *name = parameter->type_name;
    if (parameter->kind == CLF_PARAMETER_LOCAL || strcmp(name, "void") == 0)
        return true;
    if (parameter->kind == CLF_PARAMETER_ARRAY && strcmp(name, "half") == 0)
        name = "ushort";
    for (size_t number = 0; number < BUILT_INS; number++) {
        if (strcmp(name, built_in(number).type_name) == 0) {
            become(parameter, number);
            return true;
        }
    }
    return false;
}

/* For each parameter the kernel stores a size, and the number of a built-in type or one more than
 * the last. The sizes are compared too, since a macro may have redefined `float`. */
static void write_probe(FILE *out, const clf_device *device, const clf_signature *signature,
                        const bool *known) {
    fputs("\n#line 1 \"<clfleet>\"\n#define CLF_IS(a, b, size) "
          "(__builtin_types_compatible_p(a, b) && sizeof(a) == size)\n#define CLF_NUMBER(a) "
          "CLF_IS(a, signed char, 1) ? CLF_CHAR :",
          out);
    for (size_t number = 0; number < BUILT_INS; number++) {
        clf_parameter type = built_in(number);
        if (type.type != CLF_F64 || device->traits.has_f64)
            fprintf(out, " CLF_IS(a, %s, %zu) ? %zu :", type.type_name, type.size, number);
    }
    fprintf(out, " %zu\n#define CLF_CHAR %zu\n__kernel void clf_probe(__global uint *clf_out) {\n",
            BUILT_INS, CLF_I8 * CLF_COUNT(widths));
    for (unsigned i = 0; i < signature->count; i++) {
        const char *name = signature->parameters[i].type_name;
        if (!known[i])
            fprintf(out, "clf_out[%u] = sizeof(%s); clf_out[%u] = CLF_NUMBER(%s);\n", 2 * i, name,
                    2 * i + 1, name);
    }
    fputs("}\n", out);
}

bool clf_run_probe(clf_device *device, cl_program program, void *answers, size_t bytes,
                   clf_error **error) {
    cl_int status;
    cl_mem buffer = clCreateBuffer(device->context, CL_MEM_WRITE_ONLY, bytes, NULL, &status);
    if (!clf_cl_ok(device, status, "allocate memory", error))
        return false;
    clf_lane lane = {.device = device};
    clf_grid grid = {1, {1}, {1}, {0}};
    clf_kernel_argument argument = {&buffer, sizeof(cl_mem)};
    bool ok = clf_lane_open(&lane, error) &&
              clf_lane_launch(&lane, program, "clf_probe", &grid, &argument, 1, error) &&
              clf_lane_finish(&lane, error) &&
              clf_cl_ok(device,
                        clEnqueueReadBuffer(lane.queue, buffer, CL_TRUE, 0, bytes, answers, 0, NULL,
                                            NULL),
                        "read a buffer", error);
    clf_lane_close(&lane);
    clReleaseMemObject(buffer);
    return ok;
}

static cl_program build_probe(clf_device *device, const clf_program_source *source,
                              const clf_signature *signature, const bool *known,
                              clf_error **error) {
    clf_text text;
    if (!clf_text_open(&text, error))
        return NULL;
    fputs(source->text, text.file);
    write_probe(text.file, device, signature, known);
    clf_program_source probe = *source;
    char *joined = clf_text_close(&text, true, error);
    probe.text = joined;
    cl_program program = joined ? clf_program_compile(device, &probe, error) : NULL;
    free(joined);
    return program;
}

bool clf_resolve_types(clf_device *device, const clf_program_source *source,
                       clf_signature *signature, clf_error **error) {
    bool known[CLF_MAX_PARAMETERS] = {false}, all_known = true;
    for (unsigned i = 0; i < signature->count; i++)
        all_known &= known[i] = clf_resolve_by_name(&signature->parameters[i]);
    if (all_known)
        return true;

    cl_program program = build_probe(device, source, signature, known, error);
    if (!program)
        return false;
    cl_uint answers[CLF_MAX_PARAMETERS][2] = {{0}};
    bool ok = clf_run_probe(device, program, answers[0], sizeof answers, error);
    clReleaseProgram(program);
    for (unsigned i = 0; ok && i < signature->count; i++) {
        if (known[i])
            continue;
        signature->parameters[i].size = answers[i][0];
        if (answers[i][1] < BUILT_INS)
            become(&signature->parameters[i], answers[i][1]);
    }
    return ok;
}
