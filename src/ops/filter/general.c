#include "ops/filter/general.h"

#include "base/type.h"
#include "ops/filter/program.h"

#include "general.cl.h"

/* A CPU's work-item makes so many of the device's vectors at once, so that their chains of
 * operations overlap. */
#define CPU_VECTORS 4
#define MOST_COMPONENTS 64
#define CPU_STRIP 512

#define GPU_GROUP 256
#define GPU_STRIP 128
#define GPU_GROUPS_A_UNIT 4

#define BAND_ROWS 32
#define CACHE_LINE 64

/* All the work-groups' tiles take at most this, and this part of the device's memory. */
#define MOST_SPARE_BYTES (32 * CLF_MIB)
#define MEMORY_SHARE 8

/* Copying an element to the tile and storing its result take about as long as so many taps. */
#define OVERHEAD_TAPS 12

void clf_general_write(const clf_stage *stage, FILE *out) {
    const clf_general_form *form = stage->kind->general;
    clf_write_macro(out, "IS_GENERAL", 1);
    clf_write_macro(out, "IS_SEPARABLE", form->is_separable);
    clf_write_macro(out, "PREPARES_FROM_FRAME", form->prepares_from_frame);
    clf_write_macro(out, "NAN_IS_LEAST", stage->kind->nan_is_least);
    fputs(general_source, out);
    form->write_source(stage, out);
}

/* The extra line of the cache keeps a column of a tile out of just a few of the cache's sets. */
static size_t line_elements(const clf_stage *stage, const clf_blocking *blocks) {
    size_t each = CACHE_LINE / clf_type_size(stage->work);
    size_t vectors =
        clf_round_up(blocks->strip_width + clf_stage_row_halo(stage), blocks->components);
    return clf_round_up(vectors, each) + each;
}

static size_t workspace_elements(const clf_stage *stage, const clf_blocking *blocks) {
    size_t tiles = stage->size[CLF_Z] + stage->kind->general->is_separable;
    return tiles * (blocks->band_rows + stage->size[CLF_Y] - 1) * line_elements(stage, blocks);
}

clf_blocking clf_general_blocking(const clf_stage *stage, const clf_traits *device) {
    bool is_cpu = device->shape == CLF_SHAPE_CPU;
    size_t work = clf_type_size(stage->work), row = clf_max(clf_stage_row(stage), 1);
    size_t components = clf_min(CPU_VECTORS * clf_vector_bytes(device) / work,
                                stage->real == CLF_F64 ? 16 : MOST_COMPONENTS);
    size_t strips =
        clf_divide_up(row, clf_max(is_cpu ? CPU_STRIP : GPU_STRIP, clf_stage_row_halo(stage)));
    clf_blocking blocks = {
        .shape = device->shape,
        .kernels = {"general"},
        .group = is_cpu ? 1 : GPU_GROUP,
        .components = is_cpu ? components : 1,
        .run = 1,
        .strip_width = clf_round_up(clf_divide_up(row, strips), is_cpu ? components : 32),
        .band_rows =
            clf_min(clf_max(BAND_ROWS, stage->size[CLF_Y] / 2), clf_max(stage->length[CLF_Y], 1)),
        .anchor = 1,
        .is_fixed = true};
    blocks.strips = clf_divide_up(row, blocks.strip_width);
    size_t each = workspace_elements(stage, &blocks) * work;
    size_t units = clf_max(device->compute_units, 1) * (is_cpu ? 1 : GPU_GROUPS_A_UNIT);
    blocks.most_groups = clf_max(clf_min(units, MOST_SPARE_BYTES / each), 1);
    blocks.spare_bytes = blocks.most_groups * each;
    return blocks;
}

clf_general_frame clf_general_frame_of(const clf_stage *stage, const clf_traits *device,
                                       const clf_frame *frame) {
    clf_blocking blocks = clf_general_blocking(stage, device);
    clf_general_frame general = {.frame = *frame,
                                 .line = (int)line_elements(stage, &blocks),
                                 .workspace = (int)workspace_elements(stage, &blocks),
                                 .goes_down_first = stage->kind->goes_down_first};
    for (unsigned d = 0; d < 3; d++) {
        general.size[d] = (int)stage->size[d];
        general.before[d] = (int)stage->before[d];
    }
    if (stage->kind->general->describe)
        stage->kind->general->describe(stage, device, &general);
    return general;
}

bool clf_general_suits(const clf_stage *stage, const clf_traits *device, size_t memory) {
    size_t most = clf_min(clf_min(MOST_SPARE_BYTES, memory / MEMORY_SHARE), device->max_buffer);
    return (device->shape == CLF_SHAPE_CPU ||
            (device->shape == CLF_SHAPE_GPU && device->max_group >= GPU_GROUP)) &&
           !device->max_loops && clf_general_blocking(stage, device).spare_bytes <= most;
}

double clf_general_row_taps(const clf_stage *stage) {
    const clf_general_form *form = stage->kind->general;
    size_t taps =
        form->is_separable ? stage->size[CLF_Y] + stage->size[CLF_X] : clf_stage_members(stage);
    size_t bytes = clf_type_size(stage->work), sweeps = clf_max(form->sweeps_per_byte * bytes, 1);
    return (double)clf_round_up(clf_stage_row(stage), MOST_COMPONENTS) *
           (double)(taps * sweeps * bytes + OVERHEAD_TAPS * sizeof(float)) / sizeof(float);
}
