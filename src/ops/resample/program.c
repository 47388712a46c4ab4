#include "ops/resample/program.h"

#include "base/type.h"

#include "resample.cl.h"

#include <stdio.h>

#define GPU_GROUP 128

/* The elements that a CPU's work-item prefilters. */
#define CPU_RUN 8192

/* The most rows of the source that lines.cl keeps for one row of the output. */
#define MOST_LINES 16

/* The rectangle that a work-item makes. */
typedef struct {
    size_t rows, width;
    bool goes_by_lines;
} portion;

/* The rows of the source that one element of the output weighs. */
static size_t count_lines(const clf_resample_geometry *geometry) {
    size_t lines = 1;
    for (unsigned a = 0; a + 1 < geometry->axes; a++)
        lines *= clf_is_along(geometry, a) ? geometry->order + 1 : 1;
    return lines;
}

/* Whether the last axes of the source and the output depend only on each other. */
static bool keeps_rows(const clf_resample_geometry *geometry, const clf_resample_types *types) {
    for (unsigned a = 0; a < geometry->axes; a++)
        for (unsigned b = 0; b < geometry->dst_axes; b++)
            if ((a + 1 == geometry->axes) != (b + 1 == geometry->dst_axes) &&
                geometry->mapping.matrix[a][b] != 0)
                return false;
    return !types->is_mapped;
}

static portion portion_of(const clf_resample_geometry *geometry, const clf_resample_types *types,
                          const clf_traits *device) {
    size_t lines = count_lines(geometry);
    if (device->shape != CLF_SHAPE_CPU)
        return (portion){4, geometry->channels, false};
    if (geometry->dst_axes == 1)
        return (portion){1, 4096 * geometry->channels, false};
    if (keeps_rows(geometry, types) && lines <= MOST_LINES)
        return (portion){64, lines > 2 ? 512 : 1024, true};
    return (portion){128, 64 * geometry->channels, false};
}

static size_t prefilter_run(const clf_traits *device) {
    return device->shape == CLF_SHAPE_CPU ? CPU_RUN : 1;
}

/* SciPy works in f64, and a spline's weights would magnify the errors of f32. */
static clf_type real_type(const clf_resample_geometry *geometry, const clf_resample_types *types) {
    bool is_narrow = (types->src == CLF_F32 || clf_type_size(types->src) <= 2) &&
                     (types->dst == CLF_F32 || clf_type_size(types->dst) <= 2);
    return is_narrow && geometry->order <= 1 && !geometry->prefilter.reach ? CLF_F32 : CLF_F64;
}

const char *clf_resample_program(const clf_resample_geometry *geometry,
                                 const clf_resample_types *types, const clf_traits *device,
                                 clf_program_source *program) {
    const portion own = portion_of(geometry, types, device);
    const clf_type real = real_type(geometry, types), dst = types->dst;
    const clf_type read = geometry->prefilter.reach ? CLF_F64 : types->src;
    size_t vector_bytes = device->vector_bytes >= 64 ? 64 : 32;
    program->text = resample_source;
    snprintf(
        program->options, sizeof program->options,
        "-cl-std=CL1.2 -w -DCOMPONENTS=%zu -DHAS_FMA=%d -DROWS=%zu -DWIDTH=%zu -DBY_LINES=%d "
        "-DAXES=%u -DDST_AXES=%u -DALONG=%u -DCHANNELS=%zu -DORDER=%u -DLINES=%zu "
        "-DPREFILTERS=%d -DIS_MAPPED=%d -DCOORDINATE=%s -DINDEX=%s "
        "-DSRC=%s -DREAD=%s -DREAD_BYTES=%zu -DREAL=%s -DREAL_MASK=%s -DDST=%s -DDST_BYTES=%zu "
        "-DDST_KIND=%d -DPREFILTER_RUN=%zu",
        device->shape == CLF_SHAPE_CPU ? vector_bytes / clf_type_size(real) : 1, device->has_fma,
        own.rows, own.width, own.goes_by_lines, geometry->axes, geometry->dst_axes, geometry->along,
        geometry->channels, geometry->order, count_lines(geometry), geometry->prefilter.reach > 0,
        types->is_mapped, clf_type_in_kernels(types->coordinates), types->is_vast ? "long" : "int",
        clf_type_in_kernels(types->src), clf_type_in_kernels(read), clf_type_size(read),
        clf_type_in_kernels(real), real == CLF_F32 ? "int" : "long", clf_type_in_kernels(dst),
        clf_type_size(dst), clf_type_is_float(dst) ? 2 : clf_type_is_signed_integer(dst),
        prefilter_run(device));
    if (!device->has_f64)
        return "has no f64, which the coordinates of a resampling need";
    return device->max_loops ? "would cut short the loops of a resampling" : NULL;
}

static clf_grid grid_of(const clf_traits *device, size_t items) {
    size_t group = device->shape == CLF_SHAPE_CPU ? 1 : clf_min(GPU_GROUP, device->max_group);
    return (clf_grid){1, {clf_round_up(items, group)}, {group}, {0}};
}

clf_grid clf_resample_grid(const clf_resample_geometry *geometry, const clf_resample_types *types,
                           const clf_traits *device, size_t rows, size_t width) {
    const portion own = portion_of(geometry, types, device);
    return grid_of(device, clf_divide_up(rows, own.rows) * clf_divide_up(width, own.width));
}

clf_grid clf_prefilter_grid(const clf_traits *device, size_t elements) {
    return grid_of(device, clf_divide_up(elements, prefilter_run(device)));
}

uint64_t clf_resample_family(const clf_resample_geometry *geometry,
                             const clf_resample_types *types) {
    const size_t facts[] = {geometry->axes,
                            geometry->dst_axes,
                            geometry->along,
                            geometry->channels,
                            geometry->order,
                            geometry->prefilter.reach > 0,
                            keeps_rows(geometry, types),
                            types->src,
                            types->dst,
                            types->is_mapped ? types->coordinates + 1 : 0};
    return clf_hash(clf_hash(0, "resample", sizeof "resample"), facts, sizeof facts);
}
