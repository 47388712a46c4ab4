#include "ops/filter/passes.h"

#include "base/error.h"
#include "ops/filter/block_passes.h"
#include "ops/filter/general.h"

#include <stdlib.h>
#include <string.h>

_Static_assert(sizeof(clf_general_frame) <= sizeof((clf_pass){0}.frame), "a pass holds the frame");
_Static_assert(sizeof(clf_formula_frame) <= sizeof((clf_pass){0}.frame), "and a formula's");

/* A smaller output is better left in the cache, for whoever reads it next. */
#define BYPASS_BYTES (8 * CLF_MIB)

clf_filter_part clf_filter_part_of(const clf_task *task, const clf_traits *device,
                                   const clf_tile_plan *plan, unsigned *index) {
    clf_filter_part part = {clf_filter_view_for(task, device, NULL), plan->steps,
                            .chunk = plan->steps};
    part.index = *index / clf_part_passes(&part.view);
    *index %= clf_part_passes(&part.view);
    part.chunk_steps = clf_chunk_steps(&part.view, part.tile);
    if (part.view.division.layout == CLF_IN_SLICES) {
        part.chunk.begin += part.index * part.chunk_steps;
        part.chunk.end = clf_min(part.chunk.begin + part.chunk_steps, part.tile.end);
        return part;
    }
    size_t extents[3], rest = part.index;
    for (unsigned d = 3; d--;) {
        const clf_cut *cut = &part.view.division.cuts[d];
        part.extents[d] = clf_cut_find(cut, rest % clf_cut_count(cut));
        extents[d] = part.extents[d].extent;
        rest /= clf_cut_count(cut);
    }
    clf_filter_view_resize(&part.view, extents);
    return part;
}

size_t clf_part_elements(const clf_filter_part *part) {
    if (part->view.division.layout == CLF_IN_SLICES)
        return clf_range_size(part->chunk) * clf_geometry_slice_elements(&part->view.geometry);
    size_t elements = clf_range_size(part->chunk) * part->view.geometry.channels;
    for (unsigned d = 0; d < 3; d++)
        elements *= clf_range_size(part->extents[d].own);
    return elements;
}

/* The slices of a value that are on the device. */
typedef struct {
    clf_region slices;
    /* From where the kernel is told that each box starts, to where it does. An operand's boxes each
     * have a start of their own, and in scratch memory they follow one another. */
    size_t skips[CLF_MAX_BOXES];
} holding;

static holding find_held(const clf_filter_part *part, const clf_stage_value *value) {
    bool is_scratch = clf_value_is_scratch(value, part->view.division.layout);
    holding held = {
        .slices = clf_value_slices(part->view.op, value, is_scratch ? part->chunk : part->tile)};
    size_t skip = is_scratch ? clf_slot_start(&part->view, value, part->chunk_steps) : 0;
    for (unsigned i = 0; is_scratch && i < held.slices.count; i++) {
        held.skips[i] = skip;
        skip += clf_box_size(&held.slices.boxes[i]);
    }
    return held;
}

/* Returns the slices from the start of a box to `slice`, and sets `*box` to the one that has it. */
static size_t locate(const holding *held, size_t slice, unsigned *box) {
    for (*box = held->slices.count - 1; held->slices.boxes[*box].offset > slice;)
        --*box;
    return held->skips[*box] + slice - held->slices.boxes[*box].offset;
}

static clf_frame cut_rows(const clf_stage *stage, const clf_blocking *blocks, clf_range rows) {
    size_t height = stage->length[CLF_Y], top = rows.begin / height * height;
    size_t first = rows.begin - top, end = rows.end - top, planes = clf_divide_up(end, height);
    size_t tallest = planes > 1 ? clf_max(height - (first - first % blocks->anchor),
                                          clf_min(end - height, height))
                                : end - (first - first % blocks->anchor);
    size_t layers = clf_max(stage->slice_rows / height, 1);
    size_t bands = clf_divide_up(tallest, blocks->band_rows);
    return (clf_frame){
        .height = (int)height,
        .width = (int)stage->length[CLF_X],
        .channels = (int)stage->channels,
        .depth = (int)stage->length[CLF_Z],
        .layers = (int)layers,
        .plane = (int)(top / height % (stage->length[CLF_Z] * layers)),
        .radius_y = (int)clf_stage_radius(stage, CLF_Y),
        .radius_x = (int)clf_stage_radius(stage, CLF_X),
        .first = (int)first,
        .end = (int)end,
        .strips = (int)blocks->strips,
        .bands = (int)bands,
        .strip_width = (int)blocks->strip_width,
        .band_rows = (int)blocks->band_rows,
        .anchor = (int)blocks->anchor,
        .parts = (int)(blocks->flat_parts ? blocks->flat_parts : blocks->strips * bands * planes),
    };
}

/* These return the number of parts in the pass. */

static size_t window_frame(const clf_filter_part *part, const clf_stage *stage,
                           const clf_blocking *blocks, clf_range slices, size_t counter,
                           clf_pass *pass) {
    const clf_stages *stages = &part->view.op->stages;
    const clf_stage_value *target = &stages->values[stage->target];
    size_t each = stage->slice_rows;
    clf_frame frame = cut_rows(stage, blocks, (clf_range){slices.begin * each, slices.end * each});
    long top = (long)(slices.begin * each) - frame.first;
    holding input = find_held(part, &stages->values[stage->sources[0]]),
            output = find_held(part, target);
    for (unsigned i = 0; i < CLF_MAX_BOXES; i++) {
        frame.piece_rows[i] = i < input.slices.count
                                  ? (int)((long)(input.slices.boxes[i].offset * each) - top)
                                  : INT_MAX;
        frame.piece_skips[i] = (int)(input.skips[i] * each);
    }
    unsigned box;
    frame.output_skip = (int)(locate(&output, slices.begin, &box) * each);
    memcpy(frame.outside, &stage->outside, sizeof frame.outside);
    frame.border_z = (int)stage->borders[CLF_Z];
    frame.border_y = (int)stage->borders[CLF_Y];
    frame.border_x = (int)stage->borders[CLF_X];
    frame.counter = (int)counter;
    frame.numbers = (int)(stages->weights_start + stage->weights);
    size_t made = clf_range_size(part->tile) * clf_geometry_slice_elements(&part->view.geometry);
    frame.bypass = target->buffer < CLF_CONSTANTS && part->view.division.layout == CLF_IN_SLICES &&
                   made * clf_type_size(target->type) > BYPASS_BYTES;
    clf_general_frame general = stage->is_general
                                    ? clf_general_frame_of(stage, part->view.device, &frame)
                                    : (clf_general_frame){.frame = frame};
    memcpy(pass->frame, &general, sizeof general);
    pass->may_idle =
        part->view.device->shape == CLF_SHAPE_CPU && !stage->is_general && stage->kind->general;
    return (size_t)frame.parts;
}

static size_t formula_frame(const clf_filter_part *part, const clf_stage *stage,
                            const clf_blocking *blocks, clf_range slices, size_t counter,
                            clf_pass *pass) {
    const clf_filter_task *op = part->view.op;
    size_t each = clf_geometry_slice_elements(&part->view.geometry);
    clf_formula_frame frame = {.first = (clf_index)(slices.begin * each),
                               .count = (clf_index)(clf_range_size(slices) * each),
                               .part_width = (int)blocks->strip_width,
                               .counter = (int)counter,
                               .numbers = (int)(op->stages.weights_start + stage->weights)};
    for (unsigned i = 0; i <= stage->source_count; i++) {
        bool is_target = i == stage->source_count;
        const clf_stage_value *value =
            &op->stages.values[is_target ? stage->target : stage->sources[i]];
        unsigned port = is_target ? CLF_MAX_SOURCES : i, box = 0;
        holding held = find_held(part, value);
        frame.offsets[port] = value->outer
                                  ? -(clf_index)clf_broadcast_elements(op, value, part->tile).begin
                                  : (clf_index)(locate(&held, slices.begin, &box) * each);
        frame.pieces |= (int)(box << 2 * port);
    }
    memcpy(pass->frame, &frame, sizeof frame);
    return blocks->flat_parts;
}

static clf_argument *argument_list(const clf_filter_task *op, size_t index) {
    return op->arguments + index * op->argument_room;
}

static unsigned count_arguments(const clf_stage *stage) {
    return 2 * stage->source_count + (stage->kind == &clf_formula_kind ? 5 : 6);
}

/* Passes go by stage, piece of the stage's output, and kernel. Most are empty. */
static void stage_pass(const clf_filter_part *part, unsigned index, clf_pass *pass) {
    const clf_filter_view *view = &part->view;
    const clf_stages *stages = &view->op->stages;
    unsigned at = index / CLF_STAGE_PASSES, piece = index / CLF_STAGE_KERNELS % CLF_MAX_BOXES;
    clf_region made =
        clf_value_slices(view->op, &stages->values[stages->list[at].target], part->chunk);
    if (piece >= made.count)
        return;
    clf_range slices = clf_box_hull(&made.boxes[piece]);
    clf_stage stage = stages->list[at];
    clf_stage_measure(&stage, &view->geometry);
    clf_blocking blocks =
        clf_stage_blocking(&stage, view->device, clf_range_size(slices) * stage.slice_rows);
    /* Each copy to or from a block zeroes the counters again. */
    size_t chunks_before = view->division.layout == CLF_IN_SLICES ? part->index : 0;
    size_t counter = chunks_before * stages->count * CLF_STAGE_PASSES + index;
    size_t parts = (stage.kind == &clf_formula_kind ? formula_frame : window_frame)(
        part, &stage, &blocks, slices, counter, pass);
    size_t groups = clf_divide_up(parts * clf_part_items(&blocks), blocks.group);
    if (blocks.shape == CLF_SHAPE_CPU)
        groups = clf_min(groups, clf_max(view->device->compute_units, 1));
    if (blocks.most_groups)
        groups = clf_min(groups, blocks.most_groups);
    pass->kernel = blocks.kernels[index % CLF_STAGE_KERNELS];
    pass->program = at;
    pass->grid = (clf_grid){1, {groups * blocks.group}, {blocks.group}, {0}};
    pass->arguments = argument_list(view->op, (size_t)view->division.layout * stages->count + at);
    pass->argument_count = count_arguments(&stage);
}

/* The value that is in an operand, or in the buffer that stands for it. */
static const clf_stage_value *value_of_operand(const clf_stages *stages, unsigned operand) {
    const clf_stage_value *value = stages->values;
    while (value->buffer != operand && value->buffer != CLF_FILTER_RESULT)
        value++;
    return value;
}

void clf_part_pass(const clf_filter_part *part, unsigned index, clf_pass *pass) {
    const clf_filter_task *op = part->view.op;
    unsigned inputs =
        part->view.division.layout == CLF_IN_BLOCKS ? op->stages.value_count - op->stages.count : 0;
    unsigned first = inputs * CLF_COPY_PASSES, stage_passes = op->stages.count * CLF_STAGE_PASSES;
    if (index >= first && index < first + stage_passes) {
        stage_pass(part, index - first, pass);
        return;
    }
    index -= index < first ? 0 : stage_passes;
    unsigned operand = index / CLF_COPY_PASSES;
    clf_block_pass(part, value_of_operand(&op->stages, operand), index % CLF_COPY_PASSES, pass);
    pass->program = op->stages.count;
    pass->arguments = argument_list(op, 2 * (size_t)op->stages.count + operand);
    pass->argument_count = CLF_COPY_ARGUMENTS;
}

void clf_filter_pass(const clf_task *task, const clf_traits *device, const clf_tile_plan *plan,
                     unsigned index, clf_pass *pass) {
    clf_filter_part part = clf_filter_part_of(task, device, plan, &index);
    clf_part_pass(&part, index, pass);
}

static clf_argument *add_buffer(clf_argument *next, unsigned buffer) {
    *next = (clf_argument){.kind = CLF_ARGUMENT_BUFFER, .buffer = buffer};
    return next + 1;
}

static clf_argument *add_value(clf_argument *next, const clf_stage_value *value,
                               clf_tile_layout layout) {
    static const cl_long4 zeros;
    unsigned buffer = clf_value_is_scratch(value, layout)
                          ? CLF_FILTER_SLOTS + value->slots[layout] % 2
                          : value->buffer;
    next = add_buffer(next, buffer);
    *next = buffer < CLF_SCRATCH ? (clf_argument){.kind = CLF_ARGUMENT_STARTS, .buffer = buffer}
                                 : (clf_argument){.size = sizeof zeros, .value = &zeros};
    return next + 1;
}

/* As STAGE_PARAMETERS in filter.cl, or the parameters in formula.cl. */
static void list_arguments(const clf_stages *stages, const clf_stage *stage, clf_tile_layout layout,
                           clf_argument *next) {
    bool is_formula = stage->kind == &clf_formula_kind;
    for (unsigned i = 0; i < stage->source_count; i++)
        next = add_value(next, &stages->values[stage->sources[i]], layout);
    next = add_value(next, &stages->values[stage->target], layout);
    next = add_buffer(next, CLF_CONSTANTS);
    if (!is_formula)
        next = add_buffer(next, CLF_FILTER_SPARE);
    next = add_buffer(next, CLF_FILTER_COUNTERS);
    *next = (clf_argument){.kind = CLF_ARGUMENT_FRAME,
                           .size = is_formula          ? sizeof(clf_formula_frame)
                                   : stage->is_general ? sizeof(clf_general_frame)
                                                       : sizeof(clf_frame)};
}

bool clf_filter_set_arguments(clf_filter_task *op, clf_error **error) {
    const clf_stages *stages = &op->stages;
    op->argument_room = CLF_COPY_ARGUMENTS;
    for (unsigned i = 0; i < stages->count; i++)
        op->argument_room = (unsigned)clf_max(op->argument_room, count_arguments(&stages->list[i]));
    size_t lists = 2 * (size_t)stages->count;
    op->arguments =
        calloc((lists + clf_filter_ports(op)) * op->argument_room, sizeof *op->arguments);
    if (!clf_allocated(op->arguments, error))
        return false;
    for (size_t i = 0; i < lists; i++)
        list_arguments(stages, &stages->list[i % stages->count],
                       i < stages->count ? CLF_IN_SLICES : CLF_IN_BLOCKS, argument_list(op, i));
    for (unsigned i = 0; i < clf_filter_ports(op); i++)
        clf_block_arguments(value_of_operand(stages, i), argument_list(op, lists + i));
    return true;
}
