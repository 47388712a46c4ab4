#include "ops/filter/task.h"

#include "base/error.h"
#include "ops/filter/frame.h"
#include "ops/filter/program.h"
#include "plan/window.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

_Static_assert(sizeof(clf_frame) <= sizeof((clf_pass){0}.frame), "a pass holds the frame");

/* The scratch buffers. Stages write to buffers 0 and 1 alternately. */
enum {
    SPARE = 2,
    COUNTERS
};

/* The passes that a stage may have in a chunk. */
#define STAGE_PASSES ((size_t)CLF_MAX_BOXES * CLF_STAGE_KERNELS)

/* A CPU's chunk fits its caches. A GPU's is so long that the idle time at the end of each kernel
 * does not matter. */
#define CHUNK_BYTES_A_CORE (2 * CLF_MIB)
#define GPU_CHUNK_BYTES (256 * CLF_MIB)

/* A smaller output is better left in the cache, for whoever reads it next. */
#define BYPASS_BYTES (8 * CLF_MIB)

/* The fused version of the task if the device has kernels for it, and otherwise the plain one. */
static const clf_filter_task *version_for(const clf_task *task, const clf_traits *device) {
    const clf_filter_task *op = (const clf_filter_task *)task;
    if (!op->fused || device->shape != CLF_SHAPE_GPU)
        return op;
    const clf_stages *stages = &op->fused->stages;
    for (const clf_stage *stage = stages->list; stage < stages->list + stages->count; stage++)
        if (stage->ends_in_sobel && clf_stage_blocking(stage, device, 1).shape != CLF_SHAPE_GPU)
            return op;
    return op->fused;
}

static bool writes_output(const clf_filter_task *op) {
    return op->kept < op->stages.count;
}

/* The window that the stages from `first` on have together. */
static clf_window window_from(const clf_filter_task *op, unsigned first) {
    const clf_geometry *geometry = &op->geometry;
    size_t height = clf_max(geometry->length[geometry->has_depth ? CLF_Z : CLF_Y], 1);
    clf_window window = {geometry->slices / height, height, 0, op->border == CLF_BORDER_WRAP};
    for (unsigned i = first; i < op->stages.count; i++)
        window.radius += op->stages.list[i].reach;
    return window;
}

/* What those stages read to make `steps`, if a slice counts as `unit`. */
static clf_region region_from(const clf_filter_task *op, unsigned first, clf_range steps,
                              size_t unit) {
    clf_window window = window_from(op, first);
    clf_region region = clf_window_rows(&window, steps);
    clf_region_scale(&region, unit);
    return region;
}

/* What a buffer takes that holds the input of the stages from `first` on. */
static clf_cost cost_from(const clf_filter_task *op, unsigned first, size_t slice_bytes) {
    clf_window window = window_from(op, first);
    return (clf_cost){.fixed = clf_window_halo(&window) * slice_bytes, .per_step = slice_bytes};
}

static size_t slice_bytes(const clf_filter_task *op, clf_type type) {
    return clf_geometry_slice_elements(&op->geometry) * clf_type_size(type);
}

static size_t operand_slice_bytes(const clf_filter_task *op, unsigned operand) {
    return slice_bytes(op, op->task.operands[operand].array.type) *
           (operand == CLF_FILTER_SRC ? op->geometry.inputs : 1);
}

static void widen(clf_cost *cost, clf_cost other) {
    cost->fixed = clf_max(cost->fixed, other.fixed);
    cost->per_step = clf_max(cost->per_step, other.per_step);
}

/* Sets the cost of each scratch buffer but the counters, for the slices of a chunk. Returns whether
 * any stage needs counters. */
static bool find_scratch(const clf_filter_task *op, const clf_traits *device, clf_cost *costs) {
    bool counts = false;
    for (unsigned i = 0; i < op->stages.count; i++) {
        const clf_stage *stage = &op->stages.list[i];
        clf_blocking blocks = clf_stage_blocking(stage, device, 1);
        if (i < op->kept)
            widen(&costs[i % 2], cost_from(op, i + 1, slice_bytes(op, stage->out)));
        widen(&costs[SPARE], cost_from(op, i + 1, blocks.spare_row * stage->slice_rows));
        counts |= blocks.shape == CLF_SHAPE_CPU;
    }
    return counts;
}

static size_t longest_chunk(const clf_filter_task *op, const clf_traits *device) {
    size_t widest = 0;
    for (unsigned i = 0; i < op->kept; i++)
        widest = clf_max(widest, slice_bytes(op, op->stages.list[i].out));
    if (!widest)
        return CLF_MAX_LENGTH;
    size_t bytes = device->kind == CLF_DEVICE_CPU
                       ? CHUNK_BYTES_A_CORE * clf_max(device->compute_units, 1)
                       : GPU_CHUNK_BYTES;
    /* Every chunk makes its halo again. */
    return clf_max(bytes / widest, clf_max(16 * window_from(op, 0).radius, 16));
}

static size_t chunk_steps(const clf_filter_task *op, const clf_traits *device, clf_range steps) {
    size_t count = clf_range_size(steps), chunks = clf_divide_up(count, longest_chunk(op, device));
    return clf_max(clf_divide_up(count, clf_max(chunks, 1)), 1);
}

void clf_filter_program(const clf_task *task, const clf_traits *device, unsigned index,
                        clf_program_source *source) {
    const clf_stages *stages = &version_for(task, device)->stages;
    const clf_stage *stage = &stages->list[clf_min(index, stages->count - 1)];
    clf_blocking blocks = clf_stage_blocking(stage, device, 1);
    source->text = stage->text;
    clf_stage_options(&blocks, device,
                      task->constant_bytes && task->constant_bytes <= device->constant_memory / 2,
                      source->options, sizeof source->options);
}

const char *clf_filter_variant(const clf_task *task, const clf_traits *device,
                               clf_variant *variant) {
    const clf_filter_task *op = version_for(task, device);
    if (op->stages.needs_f64 && !device->has_f64)
        return "has no f64, which f64 data and integers of 32 bits or more need";
    variant->max_steps = CLF_MAX_LENGTH / clf_max(op->geometry.slice_rows, 1);
    for (unsigned i = 0; i < op->stages.count; i++) {
        const clf_stage *stage = &op->stages.list[i];
        clf_blocking blocks = clf_stage_blocking(stage, device, 1);
        if (device->max_loops && blocks.loops > device->max_loops)
            return "would cut short the loops of so large a window";
        /* This keeps a range below 2^31 work-items, even with a band for every row. */
        size_t items = blocks.flat_parts ? clf_stage_row(stage) / 8 : blocks.strips * blocks.group;
        variant->max_steps =
            clf_min(variant->max_steps, CLF_MAX_LENGTH / clf_max(items * stage->slice_rows, 1));
    }
    if (!writes_output(op))
        variant->max_steps = clf_min(variant->max_steps, longest_chunk(op, device));
    variant->max_steps = clf_max(variant->max_steps, 1);
    clf_filter_program(task, device, 0, &variant->program);
    variant->buffers[CLF_FILTER_SRC] = cost_from(op, 0, operand_slice_bytes(op, CLF_FILTER_SRC));
    if (writes_output(op))
        variant->buffers[CLF_FILTER_DST].per_step = operand_slice_bytes(op, CLF_FILTER_DST);
    if (find_scratch(op, device, variant->buffers + CLF_SCRATCH)) {
        size_t chunk = op->stages.count * STAGE_PASSES * sizeof(cl_int);
        size_t longest = longest_chunk(op, device);
        variant->buffers[CLF_SCRATCH + COUNTERS] =
            (clf_cost){.unused = chunk, .per_step = op->kept ? clf_divide_up(chunk, longest) : 0};
    }
    return NULL;
}

void clf_filter_plan(const clf_task *task, const clf_traits *device, clf_range steps,
                     clf_tile_plan *plan) {
    const clf_filter_task *op = version_for(task, device);
    plan->regions[CLF_FILTER_SRC] =
        region_from(op, 0, steps, operand_slice_bytes(op, CLF_FILTER_SRC));
    if (writes_output(op)) {
        plan->regions[CLF_FILTER_DST] = clf_region_of(steps);
        clf_region_scale(&plan->regions[CLF_FILTER_DST], operand_slice_bytes(op, CLF_FILTER_DST));
    }
    size_t chunk = chunk_steps(op, device, steps);
    plan->pass_count =
        (unsigned)(clf_divide_up(clf_range_size(steps), chunk) * op->stages.count * STAGE_PASSES);
    clf_cost costs[COUNTERS] = {0};
    plan->zeroes[COUNTERS] = find_scratch(op, device, costs);
    plan->scratch[COUNTERS] = plan->zeroes[COUNTERS] ? plan->pass_count * sizeof(cl_int) : 0;
    for (unsigned i = 0; i < COUNTERS; i++)
        plan->scratch[i] = clf_cost_bytes(costs[i], chunk);
}

/* Says where the input's pieces are. In a scratch buffer they follow one another; for an operand,
 * the kernel is given the start of each. */
static void place_input(clf_frame *frame, const clf_region *rows, size_t top, bool is_packed) {
    for (unsigned i = 0, skip = 0; i < CLF_MAX_BOXES; i++) {
        clf_range piece = clf_box_hull(&rows->boxes[i]);
        frame->piece_rows[i] = i < rows->count ? (int)((long)piece.begin - (long)top) : INT_MAX;
        frame->piece_skips[i] = is_packed ? (int)skip : 0;
        skip += (unsigned)clf_range_size(piece);
    }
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

/* Passes go by chunk, stage, piece of the stage's output, and kernel. Most are empty. */
void clf_filter_pass(const clf_task *task, const clf_traits *device, const clf_tile_plan *plan,
                     unsigned index, clf_pass *pass) {
    const clf_filter_task *op = version_for(task, device);
    unsigned count = op->stages.count, at = (unsigned)(index / STAGE_PASSES % count);
    unsigned piece = index / CLF_STAGE_KERNELS % CLF_MAX_BOXES;
    size_t length = chunk_steps(op, device, plan->steps);
    size_t begin = plan->steps.begin + index / STAGE_PASSES / count * length;
    clf_range chunk = {begin, clf_min(begin + length, plan->steps.end)};
    const clf_stage *stage = &op->stages.list[at];
    clf_region output = region_from(op, at + 1, chunk, stage->slice_rows);
    if (piece >= output.count)
        return;
    clf_range rows = clf_box_hull(&output.boxes[piece]);
    clf_blocking blocks = clf_stage_blocking(stage, device, clf_range_size(rows));

    clf_frame frame = cut_rows(stage, &blocks, rows);
    clf_region input = region_from(op, at, at ? chunk : plan->steps, stage->slice_rows);
    place_input(&frame, &input, rows.begin - (size_t)frame.first, at > 0);
    output.count = piece;
    frame.output_skip = (int)(at < op->kept ? clf_region_size(&output)
                                            : rows.begin - plan->steps.begin * stage->slice_rows);
    frame.border = (int)op->border;
    frame.counter = (int)index;
    frame.numbers = (int)(op->stages.weights_start + stage->weights);
    frame.bypass = at == op->kept && clf_region_size(&plan->regions[CLF_FILTER_DST]) > BYPASS_BYTES;

    size_t groups = (size_t)frame.parts;
    if (blocks.shape == CLF_SHAPE_CPU)
        groups = clf_min(groups, clf_max(device->compute_units, 1));
    *pass = (clf_pass){.kernel = blocks.kernels[index % CLF_STAGE_KERNELS],
                       .program = at,
                       .grid = {1, {groups * blocks.group}, {blocks.group}, {0}},
                       .arguments = op->arguments[at],
                       .argument_count = CLF_STAGE_ARGUMENTS};
    memcpy(pass->frame, &frame, sizeof frame);
}

static clf_argument *add_buffer(clf_argument *next, unsigned buffer) {
    *next = (clf_argument){.kind = CLF_ARGUMENT_BUFFER, .buffer = buffer};
    return next + 1;
}

static clf_argument *add_with_starts(clf_argument *next, unsigned buffer) {
    static const cl_long4 zeros;
    next = add_buffer(next, buffer);
    *next = buffer < CLF_SCRATCH ? (clf_argument){.kind = CLF_ARGUMENT_STARTS, .buffer = buffer}
                                 : (clf_argument){.size = sizeof zeros, .value = &zeros};
    return next + 1;
}

static void set_arguments(clf_filter_task *op, unsigned at) {
    clf_argument *next = op->arguments[at];
    next = add_with_starts(next, at ? CLF_SCRATCH + (at - 1) % 2 : CLF_FILTER_SRC);
    next = add_with_starts(next, at < op->kept ? CLF_SCRATCH + at % 2 : CLF_FILTER_DST);
    next = add_buffer(next, CLF_CONSTANTS);
    next = add_buffer(next, CLF_SCRATCH + SPARE);
    next = add_buffer(next, CLF_SCRATCH + COUNTERS);
    *next = (clf_argument){.kind = CLF_ARGUMENT_FRAME, .size = sizeof(clf_frame)};
}

static uint64_t family_of(const clf_stages *stages) {
    uint64_t family = 0;
    for (const clf_stage *stage = stages->list; stage < stages->list + stages->count; stage++) {
        const size_t facts[] = {stage->size[CLF_Y], stage->size[CLF_X], stage->channels,
                                stage->unrolls};
        family = clf_hash(clf_hash(family, stage->text, strlen(stage->text)), facts, sizeof facts);
    }
    return family;
}

void clf_filter_clear(clf_task *task) {
    clf_filter_task *op = (clf_filter_task *)task;
    for (clf_filter_task *version = op; version; version = version->fused) {
        clf_stages_clear(&version->stages);
        free(version->arguments);
    }
    free(op->fused);
}

/* Each goes to the front of the task's list, so the last stage is added first. */
static void add_configs(clf_task *task, clf_stages *stages) {
    for (clf_stage *stage = stages->list + stages->count; stage-- > stages->list;) {
        stage->config =
            (clf_config){.tunable = &clf_stage_tunable, .op = stage, .work = task->work};
        clf_task_add_config(task, &stage->config);
    }
}

bool clf_filter_init(clf_filter_task *op, const clf_chain *chain, unsigned count,
                     const clf_array *src, const clf_array *dst, clf_error **error) {
    op->border = chain->border;
    clf_stages *stages = &op->stages;
    if (!clf_geometry_find(chain, src, dst, &op->geometry, error) ||
        !clf_stages_make(stages, chain, count, &op->geometry, src->type, dst->type, error) ||
        !clf_allocated(op->arguments = calloc(stages->count, sizeof *op->arguments), error)) {
        clf_stages_clear(stages);
        return false;
    }
    op->kept = stages->count - (count == chain->count);
    uint64_t family = family_of(stages);
    int scale = ilogb((double)op->geometry.length[CLF_X] + 1);
    op->task = (clf_task){.steps = op->geometry.slices,
                          .grain = 1,
                          .operand_count = 2,
                          .operands = {{.name = "src", .array = *src},
                                       {.name = "dst", .array = *dst, .access = CLF_WRITE}},
                          .constants = stages->constants,
                          .constant_bytes = stages->constant_bytes,
                          .family = family,
                          .kind = clf_hash(family, &scale, sizeof scale),
                          .work = (double)clf_array_elements_from(dst, 0),
                          .variant = clf_filter_variant,
                          .plan = clf_filter_plan,
                          .more_programs = stages->count - 1,
                          .program = clf_filter_program,
                          .pass = clf_filter_pass,
                          .clear = clf_filter_clear};
    for (unsigned i = 0; i < stages->count; i++)
        set_arguments(op, i);
    add_configs(&op->task, stages);
    return true;
}

static clf_filter_task *new_version(const clf_chain *chain, const clf_array *src,
                                    const clf_array *dst, bool fuses, clf_error **error) {
    clf_filter_task *op = calloc(1, sizeof *op);
    if (!clf_allocated(op, error))
        return NULL;
    op->stages.fuses = fuses;
    if (clf_filter_init(op, chain, chain->count, src, dst, error))
        return op;
    free(op);
    return NULL;
}

static bool add_fused_version(clf_filter_task *op, const clf_chain *chain, const clf_array *src,
                              const clf_array *dst, clf_error **error) {
    op->fused = new_version(chain, src, dst, true, error);
    if (!op->fused)
        return false;
    for (unsigned i = 0; i < op->stages.count; i++)
        op->stages.list[i].idle_shapes = 1U << CLF_SHAPE_GPU;
    for (unsigned i = 0; i < op->fused->stages.count; i++)
        op->fused->stages.list[i].idle_shapes = ~(1U << CLF_SHAPE_GPU);
    add_configs(&op->task, &op->fused->stages);
    return true;
}

clf_task *clf_filter_task_new(const clf_chain *chain, const clf_array *src, const clf_array *dst,
                              clf_error **error) {
    clf_filter_task *op = new_version(chain, src, dst, false, error);
    if (!op)
        return NULL;
    if (!op->stages.can_fuse || add_fused_version(op, chain, src, dst, error))
        return &op->task;
    clf_filter_clear(&op->task);
    free(op);
    return NULL;
}
