#include "ops/filter/program.h"

#include "base/type.h"
#include "ops/filter/network.h"

#include "box.cl.h"
#include "convolve.cl.h"
#include "fold.cl.h"
#include "gaussian.cl.h"
#include "gaussian_kernels.cl.h"
#include "gaussian_ring.cl.h"
#include "map.cl.h"
#include "median.cl.h"
#include "order.cl.h"
#include "sobel.cl.h"
#include "stage.cl.h"
#include "window.cl.h"

#include <float.h>
#include <inttypes.h>

clf_type clf_stage_value(const clf_stage *stage) {
    switch (stage->kind) {
    case CLF_STEP_GRAY:
        return stage->inputs < 3 ? stage->in : stage->real;
    case CLF_STEP_BOX:
        return stage->rounds ? stage->in : stage->real;
    case CLF_STEP_ERODE:
    case CLF_STEP_DILATE:
    case CLF_STEP_MEDIAN:
        return stage->in;
    default:
        return stage->real;
    }
}

static void define(FILE *out, const char *name, size_t value) {
    fprintf(out, "#define %s %zu\n", name, value);
}

static void define_type(FILE *out, const char *name, clf_type type) {
    fprintf(out, "#define %s %s\n#define %s_BYTES %zu\n#define %s_IS_FLOAT %d\n", name,
            clf_type_in_kernels(type), name, clf_type_size(type), name, clf_type_is_float(type));
}

static void define_window(const clf_stage *stage, FILE *out) {
    for (unsigned d = 0; d < 3; d++)
        fprintf(out, "#define SIZE_%c %zu\n#define BEFORE_%c %zu\n", "ZYX"[d], stage -> size[d],
                "ZYX"[d], stage -> before[d]);
    define(out, "CHANNELS", stage->channels);
    define(out, "UNROLLS", stage->unrolls);
    define(out, "GOES_ALONG_FIRST", clf_step_is_fold(stage->kind));
    define(out, "GOES_DOWN_FIRST", 0);
    define(out, "NAN_IS_LEAST", stage->kind == CLF_STEP_ERODE);
    fputs(window_source, out);
}

/* The narrowest that holds the window's area, and is no narrower than the values. */
static clf_type count_type(const clf_stage *stage) {
    size_t size = clf_type_size(stage->work);
    return size > 2 ? stage->work : size == 1 && clf_stage_area(stage) < 256 ? CLF_U8 : CLF_U16;
}

/* In the plain kernel a network can take minutes to compile. */
static bool write_median(const clf_stage *stage, FILE *out, clf_error **error) {
    bool has_network = clf_network_suits(stage);
    define_type(out, "COUNT", count_type(stage));
    fprintf(out, "%s#if %d && SHAPE != SHAPE_PLAIN\n", order_source, has_network);
    bool ok = !has_network || clf_network_write(stage, out, error);
    fprintf(out, "#else\n%s#endif\n", median_source);
    return ok;
}

static void write_box(const clf_stage *stage, FILE *out) {
    size_t area = clf_stage_area(stage), ceiling = 1;
    while (ceiling < area)
        ceiling *= 2;
    define(out, "AREA_CEILING", ceiling);
    /* The quotient's first digits, as an integer, since `%a` would follow the locale. */
    int places = (stage->real == CLF_F32 ? FLT_MANT_DIG : DBL_MANT_DIG) - 1;
    uint64_t digits = 1, rest = ceiling - area;
    for (int i = 0; i < places; i++) {
        bool digit = 2 * rest >= area;
        digits = 2 * digits + digit;
        rest = 2 * rest - digit * area;
    }
    fprintf(out, "#define CEILING_PER_AREA 0x%" PRIx64 "p-%d%s\n%s%s", digits, places,
            stage->real == CLF_F32 ? "f" : "", box_source, fold_source);
}

static void write_convolution(const clf_terms *terms, FILE *out) {
    for (unsigned d = 0; d < 3; d++)
        fprintf(out, "#define MIRRORED_%c %d\n", "ZYX"[d], terms -> are_mirrored[d]);
    define(out, "RELATIVE", terms->are_relative);
    define(out, "SCALED", terms->are_scaled);
    define(out, "BATCH", terms->batch);
    define(out, "SKIPS_ZEROS", terms->skip_zeros);
    fputs(convolve_source, out);
}

static bool write_operation(const clf_stage *stage, FILE *out, clf_error **error) {
    switch (stage->kind) {
    case CLF_STEP_BOX:
        write_box(stage, out);
        return true;
    case CLF_STEP_ERODE:
    case CLF_STEP_DILATE:
        fprintf(out, "%s#define fold %s\n%s", order_source,
                stage->kind == CLF_STEP_ERODE ? "lesser" : "greater", fold_source);
        return true;
    case CLF_STEP_MEDIAN:
        return write_median(stage, out, error);
    case CLF_STEP_CONVOLVE:
        write_convolution(&stage->terms, out);
        return true;
    default:
        fputs(sobel_source, out);
        return true;
    }
}

/* The window's size is in the options, since only some kernels are built for it. */
static void write_gaussian(const clf_stage *stage, FILE *out) {
    fprintf(out, "%s#if GOES_DOWN_FIRST\n", gaussian_source);
    define(out, "SIZE_Z", 1);
    define(out, "BEFORE_Z", 0);
    define(out, "GOES_ALONG_FIRST", 0);
    fprintf(out, "%s%s#else\n%s#endif\n", window_source, gaussian_ring_source,
            gaussian_kernels_source);
    if (stage->ends_in_sobel)
        fputs(sobel_source, out);
}

bool clf_stage_write(const clf_stage *stage, FILE *out, clf_error **error) {
    define(out, "SHAPE_CPU", CLF_SHAPE_CPU);
    define(out, "SHAPE_GPU", CLF_SHAPE_GPU);
    define(out, "SHAPE_PLAIN", CLF_SHAPE_PLAIN);
    define_type(out, "IN", stage->in);
    define_type(out, "WORK", stage->work);
    define_type(out, "VALUE", clf_stage_value(stage));
    define_type(out, "REAL", stage->real);
    define_type(out, "OUT", stage->out);
    define(out, "ENDS_IN_SOBEL", stage->ends_in_sobel);
    fputs(stage_source, out);
    if (stage->kind == CLF_STEP_GRAY) {
        define(out, "INPUTS", stage->inputs);
        define(out, "USES_TABLE", clf_stage_uses_table(stage));
        fputs(map_source, out);
        return true;
    }
    if (stage->kind == CLF_STEP_GAUSSIAN) {
        write_gaussian(stage, out);
        return true;
    }
    define_window(stage, out);
    return write_operation(stage, out, error);
}

void clf_stage_options(const clf_blocking *blocks, const clf_traits *device, bool in_constant,
                       char *options, size_t room) {
    /* PoCL 5 defaults to OpenCL C 3.0, where a pointer with no address space is not private. */
    size_t used = (size_t)snprintf(
        options, room,
        "-cl-std=CL1.2 -w -DSHAPE=%d -DGROUP=%zu -DLANES=%zu -DRUN=%zu -DHAS_FMA=%d -DNUMBERS=%s",
        (int)blocks->shape, blocks->group, blocks->lanes, blocks->run, device->has_fma,
        in_constant && blocks->shape == CLF_SHAPE_GPU ? "__constant" : "__global");
    for (size_t i = 0; i < CLF_COUNT(blocks->macros) && blocks->macros[i].name; i++)
        used += (size_t)snprintf(options + used, room - used, " -D%s=%zu", blocks->macros[i].name,
                                 blocks->macros[i].value);
}
