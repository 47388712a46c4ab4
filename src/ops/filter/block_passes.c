#include "ops/filter/block_passes.h"

#include "block.cl.h"

#include <string.h>

#define GPU_GROUP 64

_Static_assert(sizeof(clf_block_frame) <= sizeof((clf_pass){0}.frame), "a pass holds the frame");

static size_t group_of(const clf_traits *device) {
    return device->shape == CLF_SHAPE_CPU ? 1 : clf_min(GPU_GROUP, clf_max(device->max_group, 1));
}

void clf_block_program(const clf_traits *device, clf_program_source *source) {
    source->text = block_source;
    snprintf(source->options, sizeof source->options, "-cl-std=CL1.2 -w -DGROUP=%zu",
             group_of(device));
}

void clf_block_arguments(const clf_stage_value *value, clf_argument *arguments) {
    static const cl_long4 unused;
    arguments[0] = (clf_argument){CLF_ARGUMENT_BUFFER, .buffer = value->buffer};
    arguments[1] = value->buffer == CLF_FILTER_RESULT
                       ? (clf_argument){.size = sizeof unused, .value = &unused}
                       : (clf_argument){CLF_ARGUMENT_PANEL, value->buffer, .size = sizeof unused};
    arguments[2] = (clf_argument){CLF_ARGUMENT_BUFFER,
                                  .buffer = CLF_FILTER_SLOTS + value->slots[CLF_IN_BLOCKS] % 2};
    arguments[3] = (clf_argument){CLF_ARGUMENT_BUFFER, .buffer = CLF_FILTER_COUNTERS};
    arguments[4] = (clf_argument){CLF_ARGUMENT_FRAME, .size = sizeof(clf_block_frame)};
}

/* What one pass copies along one axis: which of the array, and where that starts in the block. */
typedef struct {
    clf_range range;
    size_t start;
} stretch;

/* An input is copied a piece at a time, and of an output only what is the block's own. */
static stretch stretch_of(const clf_cut_part *part, bool is_input, unsigned piece) {
    if (!is_input)
        return (stretch){piece ? (clf_range){0, 0} : part->own, part->skip};
    return (stretch){part->pieces[piece], piece ? clf_range_size(part->pieces[0]) : 0};
}

/* The elements from one row, layer and slice to the next. */
static void find_pitches(const clf_geometry *geometry, size_t pixel, size_t pitches[3]) {
    pitches[0] = geometry->length[CLF_X] * pixel;
    pitches[1] = pitches[0] * (geometry->has_depth ? geometry->length[CLF_Y] : 1);
    pitches[2] = pitches[0] * geometry->slice_rows;
}

void clf_block_pass(const clf_filter_part *part, const clf_stage_value *value, unsigned index,
                    clf_pass *pass) {
    static const char *const kernels[] = {[1] = "move_1", "move_2", [4] = "move_4", [8] = "move_8"};
    const clf_filter_view *view = &part->view;
    clf_region slices = clf_value_slices(view->op, value, part->tile);
    stretch layers = stretch_of(&part->extents[CLF_LAYERS], value->is_input, 0);
    stretch y = stretch_of(&part->extents[CLF_Y], value->is_input, index / 2 % 2);
    stretch x = stretch_of(&part->extents[CLF_X], value->is_input, index % 2);
    unsigned box = index / 4;
    if (box >= slices.count || !clf_range_size(y.range) || !clf_range_size(x.range))
        return;
    size_t count = clf_box_size(&slices.boxes[box]);
    slices.count = box;
    size_t slice = clf_slot_start(view, value, part->chunk_steps) + clf_region_size(&slices);
    size_t pixel = view->geometry.channels * value->width, size = clf_type_size(value->type);
    size_t own[3], whole[3];
    find_pitches(&view->geometry, pixel, own);
    find_pitches(&view->op->geometry, pixel, whole);
    bool has_counters = view->device->shape == CLF_SHAPE_CPU;
    clf_block_frame frame = {
        .run = (clf_index)(clf_range_size(x.range) * pixel),
        .rows = (clf_index)clf_range_size(y.range),
        .layers = (clf_index)clf_range_size(layers.range),
        .offset = (clf_index)(x.start * pixel + y.start * own[0] + slice * own[2]),
        .pitches = {(clf_index)own[0], (clf_index)own[1], (clf_index)own[2]},
        .counter_count = has_counters ? view->op->stages.count * CLF_STAGE_PASSES : 0,
        .scatters = !value->is_input,
        .is_packed = value->buffer == CLF_FILTER_RESULT};
    size_t groups = clf_divide_up((size_t)frame.run, CLF_BLOCK_SEGMENT) *
                    (size_t)(frame.rows * frame.layers) * count;
    size_t group = group_of(view->device);
    pass->kernel = kernels[size];
    pass->grid = (clf_grid){1, {groups * group}, {group}, {0}};
    memcpy(pass->frame, &frame, sizeof frame);
    if (frame.is_packed)
        return;
    size_t first = x.range.begin * pixel + y.range.begin * whole[0] + layers.range.begin * whole[1];
    pass->first_panel = value->buffer;
    pass->panels[0] = (clf_panel){{first * size,
                                   (size_t)frame.run * size,
                                   {{(size_t)frame.rows, whole[0] * size},
                                    {(size_t)frame.layers, whole[1] * size},
                                    {count, whole[2] * size}}},
                                  value->is_input,
                                  !value->is_input,
                                  box};
}
