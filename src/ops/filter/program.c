#include "ops/filter/program.h"

#include "base/type.h"
#include "ops/filter/general.h"

#include "stage.cl.h"
#include "window.cl.h"

void clf_write_macro(FILE *out, const char *name, size_t value) {
    fprintf(out, "#define %s %zu\n", name, value);
}

void clf_write_type_macros(FILE *out, const char *name, clf_type type) {
    fprintf(out, "#define %s %s\n#define %s_BYTES %zu\n#define %s_IS_FLOAT %d\n", name,
            clf_type_in_kernels(type), name, clf_type_size(type), name, clf_type_is_float(type));
}

void clf_write_window_size(const clf_stage *stage, FILE *out) {
    for (unsigned d = 0; d < 3; d++)
        fprintf(out, "#define SIZE_%c %zu\n#define BEFORE_%c %zu\n", "ZYX"[d], stage -> size[d],
                "ZYX"[d], stage -> before[d]);
    clf_write_macro(out, "CHANNELS", stage->channels);
    clf_write_macro(out, "NAN_IS_LEAST", stage->kind->nan_is_least);
}

void clf_write_window_skeleton(const clf_stage *stage, FILE *out) {
    clf_write_window_size(stage, out);
    clf_write_macro(out, "UNROLLS", stage->unrolls);
    clf_write_macro(out, "GOES_ALONG_FIRST", stage->kind->is_fold);
    clf_write_macro(out, "GOES_DOWN_FIRST", 0);
    clf_write_macro(out, "LAYERS", stage->footprint.layers);
    fputs(window_source, out);
}

bool clf_stage_write(const clf_stage *stage, FILE *out, clf_error **error) {
    clf_write_macro(out, "SHAPE_CPU", CLF_SHAPE_CPU);
    clf_write_macro(out, "SHAPE_GPU", CLF_SHAPE_GPU);
    clf_write_macro(out, "SHAPE_PLAIN", CLF_SHAPE_PLAIN);
    clf_write_type_macros(out, "IN", stage->in);
    clf_write_type_macros(out, "WORK", stage->work);
    clf_write_type_macros(out, "VALUE", stage->value);
    clf_write_type_macros(out, "REAL", stage->real);
    clf_write_type_macros(out, "OUT", stage->out);
    clf_write_macro(out, "ENDS_IN_SOBEL", stage->ends_in_sobel);
    clf_write_macro(out, "HAS_OUTSIDE", stage->outside != 0 || stage->is_general);
    fputs(stage_source, out);
    if (stage->is_general)
        clf_general_write(stage, out);
    return stage->is_general || stage->kind->write_source(stage, out, error);
}

void clf_stage_options(const clf_blocking *blocks, const clf_traits *device, bool in_constant,
                       char *options, size_t room) {
    /* PoCL 5 defaults to OpenCL C 3.0, where a pointer with no address space is not private. */
    size_t used = (size_t)snprintf(
        options, room,
        "-cl-std=CL1.2 -w -DSHAPE=%d -DGROUP=%zu -DCOMPONENTS=%zu -DRUN=%zu -DHAS_FMA=%d "
        "-DNUMBERS=%s",
        (int)blocks->shape, blocks->group, blocks->components, blocks->run, device->has_fma,
        in_constant && blocks->shape == CLF_SHAPE_GPU ? "__constant" : "__global");
    if (blocks->divides_exactly && device->divides_exactly)
        used += (size_t)snprintf(options + used, room - used,
                                 " -cl-fp32-correctly-rounded-divide-sqrt");
    for (size_t i = 0; i < CLF_COUNT(blocks->macros) && blocks->macros[i].name; i++)
        used += (size_t)snprintf(options + used, room - used, " -D%s=%zu", blocks->macros[i].name,
                                 blocks->macros[i].value);
}
