/* A stage with no window: its blocking, its knobs and its source. */
#include "ops/filter/program.h"

#include "map.cl.h"

#define CPU_PART_BYTES (CLF_MIB / 4)
#define GPU_GROUP 256
#define GPU_VECTOR_BYTES 16

static clf_blocking block(const clf_stage *stage, const clf_traits *device,
                          const clf_choice *wanted, size_t rows) {
    size_t in = clf_type_size(stage->in), out = clf_type_size(stage->out);
    clf_blocking blocks = {
        .shape = device->shape, .kernels = {"map"}, .band_rows = 1, .anchor = 1, .choice = *wanted};
    clf_choice *choice = &blocks.choice;
    if (device->shape == CLF_SHAPE_CPU) {
        blocks.group = 1;
        blocks.components =
            clf_stage_components(stage, device, choice, in < out ? stage->in : stage->out);
        /* A gamma is a long chain of operations, so several must be under way together. */
        if (stage->costly && stage->real == CLF_F32)
            blocks.components = clf_max(blocks.components, device->vector_bytes >= 64 ? 64 : 32);
        blocks.run = clf_settle_knob(choice, CLF_KNOB_RUN,
                                     clf_max(64 / (blocks.components * clf_min(in, out)), 1));
        blocks.strip_width = CPU_PART_BYTES / clf_max(in, out);
    } else {
        blocks.group = clf_min(clf_settle_knob(choice, CLF_KNOB_GROUP, GPU_GROUP),
                               clf_max(device->max_group, 1));
        choice->values[CLF_KNOB_GROUP] = (unsigned)blocks.group;
        blocks.components = stage->inputs > 1 ? 1 : GPU_VECTOR_BYTES / clf_max(in, out);
        blocks.run = clf_settle_knob(choice, CLF_KNOB_RUN,
                                     blocks.components > 4 && !clf_stage_uses_table(stage) ? 2 : 4);
        blocks.strip_width = blocks.group * blocks.components * blocks.run;
    }
    /* The first vector may start before the first element, to be aligned. */
    blocks.flat_parts =
        clf_divide_up(rows * clf_stage_row(stage) + blocks.components - 1, blocks.strip_width);
    blocks.strips = 1;
    return blocks;
}

static void list_knobs(const clf_stage *stage, const clf_traits *device, clf_knob *list) {
    (void)stage;
    if (device->shape == CLF_SHAPE_CPU) {
        list[CLF_KNOB_RUN] = CLF_KNOB("run", 1, 2, 4);
        return;
    }
    list[CLF_KNOB_GROUP] = CLF_KNOB("group", 64, 128, 256, 512);
    list[CLF_KNOB_RUN] = CLF_KNOB("run", 1, 2, 4, 8);
}

/* Only the brightness of three colours takes arithmetic. */
static void adjust_types(clf_stage *stage, const clf_type *direct_output) {
    (void)direct_output;
    stage->work = stage->in;
    stage->value = stage->inputs < 3 ? stage->in : stage->real;
}

static bool write_source(const clf_stage *stage, FILE *out, clf_error **error) {
    (void)error;
    clf_write_macro(out, "INPUTS", stage->inputs);
    clf_write_macro(out, "USES_TABLE", clf_stage_uses_table(stage));
    fputs(map_source, out);
    return true;
}

static const clf_skeleton map_skeleton = {block, list_knobs};

const clf_step_kind clf_map_kind = {
    .name = "pointwise",
    .skeleton = &map_skeleton,
    .write_source = write_source,
    .adjust_types = adjust_types,
};
