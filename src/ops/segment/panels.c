#include "ops/segment/panels.h"

#include "base/error.h"
#include "base/type.h"

#include <stdlib.h>

/* A pass can have panels of only a few consecutive operands: of the inputs, or of the outputs. */
enum {
    SRC,
    TABLE,
    OUTPUTS
};

typedef struct {
    clf_transform_task round;
    clf_argument sweep_arguments[CLF_TRANSFORM_ARGUMENTS];
} paneled_task;

/* Some whole lines of a band. The kernels take them for a band of an array of its own. */
typedef struct {
    clf_band_frame frame;
    clf_byte_box box; /* In elements of the band: one level of runs. */
} panel;

/* Along the first axis a band is cut as one, and along later ones each of its planes is. */
static size_t lines_to_cut(const clf_bands *bands, int axis) {
    return axis == CLF_PLANE ? clf_bands_pitch(bands, CLF_PLANE)
                             : (size_t)bands->shape[axis == CLF_ROW ? CLF_COLUMN : CLF_ROW];
}

static size_t lines_in_panel(const clf_transform *transform, int axis) {
    const clf_bands *bands = &transform->bands;
    size_t length = axis == CLF_PLANE ? (size_t)bands->size : (size_t)bands->shape[axis];
    size_t all = lines_to_cut(bands, axis), most = clf_max(transform->panel_elements / length, 1);
    return clf_divide_up(all, clf_divide_up(all, most));
}

static size_t count_cuts(const clf_transform *transform, int axis) {
    return clf_divide_up(lines_to_cut(&transform->bands, axis), lines_in_panel(transform, axis));
}

static size_t count_panels(const clf_transform *transform, size_t step, int axis) {
    int depth = clf_band_at(&transform->bands, (clf_i64)step).extent[CLF_PLANE];
    return count_cuts(transform, axis) * (axis == CLF_PLANE ? 1 : (size_t)depth);
}

/* The first panel of the first band is the largest. */
static panel panel_at(const clf_transform *transform, size_t step, int axis, size_t index) {
    const clf_bands *bands = &transform->bands;
    const clf_band band = clf_band_at(bands, (clf_i64)step);
    size_t each = lines_in_panel(transform, axis), cuts = count_cuts(transform, axis);
    size_t first = index % cuts * each, lines = clf_min(each, lines_to_cut(bands, axis) - first);
    size_t slice = clf_transform_slice(transform), width = (size_t)bands->shape[CLF_COLUMN];
    size_t start = index / cuts * slice;
    clf_i64 z = band.origin[CLF_PLANE] + (clf_i64)(index / cuts);
    panel own = {.frame = {.bands = *bands}};
    clf_bands *seen = &own.frame.bands;
    if (axis == CLF_PLANE) {
        seen->shape[CLF_ROW] = 1;
        seen->shape[CLF_COLUMN] = (clf_i64)lines;
        own.frame.first = z / bands->size;
        own.box = (clf_byte_box){first, lines, {{(size_t)band.extent[CLF_PLANE], slice}}};
    } else if (axis == CLF_ROW) {
        seen->shape[CLF_COLUMN] = (clf_i64)lines;
        seen->parts = bands->shape[CLF_PLANE];
        seen->size = 1;
        own.frame.first = z;
        own.box = (clf_byte_box){start + first, lines, {{(size_t)bands->shape[CLF_ROW], width}}};
    } else {
        seen->axis = CLF_ROW;
        seen->parts = (clf_i64)cuts;
        seen->size = (int)each;
        own.frame.first = z * seen->parts + (clf_i64)(index % cuts);
        own.box = (clf_byte_box){start + first * width, width, {{lines, width}}};
    }
    own.frame.start = clf_band_at(seen, own.frame.first).start;
    return own;
}

static size_t size_of(const clf_task *task, unsigned operand) {
    return clf_type_size(task->operands[operand].array.type);
}

static void set_panel(const clf_task *task, unsigned operand, clf_byte_box box, clf_pass *pass) {
    clf_region region = {1, {box}};
    clf_region_scale(&region, size_of(task, operand));
    pass->first_panel = operand < OUTPUTS ? SRC : OUTPUTS;
    pass->panels[operand - pass->first_panel] =
        (clf_panel){region.boxes[0], .loads = operand < OUTPUTS};
}

/* Sets the passes of `work`, and nothing else of it. */
static void plan_panel(const paneled_task *op, const clf_traits *device, int axis, const panel *own,
                       clf_tile_plan *work) {
    const clf_task *task = &op->round.base.task;
    const clf_line_frame frame = {own->frame, .axis = axis, .has_outside = true};
    const clf_band_kernel unpack = CLF_BAND_KERNEL("unpack", op->round.arguments);
    const clf_band_kernel pack = CLF_BAND_KERNEL("pack", op->round.arguments);
    size_t items = own->box.levels[0].count * (device->shape == CLF_SHAPE_CPU ? 1 : own->box.run);
    clf_pass *first = work->passes;
    work->steps = (clf_range){0, 1};
    work->pass_count = 0;
    if (axis == CLF_PLANE) {
        clf_add_sweep(work, device, CLF_BAND_KERNEL("sweep", op->sweep_arguments), own->box.run,
                      &frame);
        set_panel(task, SRC, own->box, first);
        set_panel(task, TABLE, (clf_byte_box){own->box.offset, .run = own->box.run}, first);
    } else {
        clf_band_pass(work, device, unpack, items, &frame, sizeof frame);
        clf_add_passes_along(work, device, op->round.arguments, frame);
    }
    if (axis != CLF_COLUMN)
        clf_band_pass(work, device, pack, items, &frame, sizeof frame);
    clf_pass *last = first + work->pass_count - 1;
    for (unsigned i = OUTPUTS; i < task->operand_count; i++) {
        for (clf_pass *pass = first + (axis == CLF_PLANE); pass <= last; pass++)
            set_panel(task, i, own->box, pass);
        last->panels[i - OUTPUTS].stores = i == OUTPUTS || axis == CLF_COLUMN;
    }
    first->panels[0].loads = true;
}

static size_t passes_in_panel(const clf_transform *transform, const clf_traits *device, int axis) {
    return axis == CLF_PLANE
               ? 2
               : clf_count_passes_along(&transform->bands, device, axis) + 1 + (axis == CLF_ROW);
}

static size_t count_passes(const clf_transform *transform, const clf_traits *device, size_t step,
                           int axis) {
    return count_panels(transform, step, axis) * passes_in_panel(transform, device, axis);
}

static void make_pass(const clf_task *task, const clf_traits *device, const clf_tile_plan *plan,
                      unsigned index, clf_pass *pass) {
    const paneled_task *op = (const paneled_task *)task;
    const clf_transform *transform = &op->round.transform;
    size_t step = plan->steps.begin, left = index;
    int axis = CLF_PLANE;
    for (; left >= count_passes(transform, device, step, axis); axis++)
        left -= count_passes(transform, device, step, axis);
    size_t each = passes_in_panel(transform, device, axis);
    const panel own = panel_at(transform, step, axis, left / each);
    clf_tile_plan work;
    plan_panel(op, device, axis, &own, &work);
    *pass = work.passes[left % each];
    pass->awaits_stores = axis != CLF_PLANE && !left;
}

/* Sets the bytes of each buffer, which start as zeros. */
static void measure(const paneled_task *op, const clf_traits *device, size_t *operands,
                    size_t *scratch) {
    const clf_task *task = &op->round.base.task;
    size_t most = 0;
    for (int axis = CLF_PLANE; axis < CLF_BAND_AXES; axis++) {
        const panel own = panel_at(&op->round.transform, 0, axis, 0);
        most = clf_max(most, clf_box_size(&own.box));
        if (axis == CLF_PLANE) {
            operands[SRC] = clf_box_size(&own.box) * size_of(task, SRC);
            operands[TABLE] = own.box.run * sizeof(clf_ends);
        } else {
            scratch[CLF_SPARE] =
                clf_max(scratch[CLF_SPARE], clf_spare_bytes(&own.frame.bands, device, axis));
        }
    }
    for (unsigned i = OUTPUTS; i < task->operand_count; i++)
        operands[i] = most * size_of(task, i);
    scratch[CLF_NEAREST] = scratch[CLF_SITES] = most * sizeof(cl_int);
}

static const char *choose_variant(const clf_task *task, const clf_traits *device,
                                  clf_variant *variant) {
    const paneled_task *op = (const paneled_task *)task;
    const char *refusal = clf_transform_variant(&op->round, 0, device, variant);
    size_t bytes[CLF_MAX_BUFFERS] = {0};
    measure(op, device, bytes, bytes + CLF_SCRATCH);
    for (unsigned i = 0; i < CLF_MAX_BUFFERS; i++)
        variant->buffers[i].per_step = bytes[i];
    variant->max_steps = 1;
    return refusal;
}

static void plan_tile(const clf_task *task, const clf_traits *device, clf_range steps,
                      clf_tile_plan *plan) {
    const paneled_task *op = (const paneled_task *)task;
    const clf_transform *transform = &op->round.transform;
    clf_band_task_plan(&op->round.base, task->operand_count, plan);
    plan->regions[TABLE] = clf_region_of(steps);
    clf_region_scale(&plan->regions[TABLE], clf_transform_slice(transform) * sizeof(clf_ends));
    measure(op, device, plan->panel_bytes, plan->scratch);
    for (int axis = CLF_PLANE; axis < CLF_BAND_AXES; axis++)
        plan->pass_count += (unsigned)count_passes(transform, device, steps.begin, axis);
}

static void set_arguments(const clf_transform *transform, bool of_outputs,
                          clf_argument *arguments) {
    clf_transform_arguments(transform, TABLE, OUTPUTS, arguments);
    for (clf_argument *own = arguments; own < arguments + CLF_TRANSFORM_ARGUMENTS; own++)
        if (own->kind == CLF_ARGUMENT_STARTS && (own->buffer >= OUTPUTS) == of_outputs)
            *own = (clf_argument){CLF_ARGUMENT_PANEL, own->buffer, .size = sizeof(cl_long4)};
}

clf_transform_task *clf_paneled_round(const clf_transform *transform, const clf_array *table,
                                      clf_error **error) {
    paneled_task *op = calloc(1, sizeof *op);
    if (!clf_allocated(op, error))
        return NULL;
    clf_transform_task_init(&op->round, transform, &transform->bands);
    clf_band_task_add(&op->round.base, clf_table_operand(table));
    clf_transform_add_outputs(&op->round);
    set_arguments(transform, false, op->sweep_arguments);
    set_arguments(transform, true, op->round.arguments);
    clf_task *task = &op->round.base.task;
    task->variant = choose_variant;
    task->plan = plan_tile;
    task->pass = make_pass;
    return &op->round;
}
