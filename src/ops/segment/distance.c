/* The Euclidean distance transform, as a task. A band has whole slices along its volume's first
 * axis. If a volume has several bands, a first round finds where each has its first and last zeros,
 * from which the host tells each the nearest zeros outside it. */
#include "base/error.h"
#include "base/type.h"
#include "ops/segment/bands.h"
#include "ops/segment/lines.h"
#include "runtime/launch.h"
#include "runtime/tiles/accumulator.h"

#include "distance.cl.h"

#include <clfleet/distance.h>
#include <stdlib.h>
#include <string.h>

/* It keeps a GPU's passes within a plan's. */
#define MOST_LENGTH ((size_t)1 << 30)

/* A work-item goes through all of a band's slices, so a thin array has many small bands. */
#define MOST_SLICES 4096

/* The lines of the first axis that a CPU's work-item takes, and the least that it takes of
 * another's lines and elements. */
#define CPU_STRIP 256
#define CPU_LINES 16
#define CPU_ELEMENTS 4096

#define PARABOLA_BYTES 16

_Static_assert(sizeof(clf_line_frame) <= sizeof((clf_pass){0}.frame), "a pass holds the frame");

enum {
    NEAREST,
    SITES,
    SPARE
};

/* The places of a line's first zero and of its last, each plus 1, or else 0. */
typedef struct {
    uint32_t first, last;
} ends;

/* The operands are the source, any distances, any indices, and then any table of ends. */
typedef struct {
    clf_band_task base;
    int first_axis;
    unsigned images, indices;
    bool has_distances, is_sampled, finds_ends;
    double sampling[CLF_BAND_AXES];
    clf_argument arguments[18];
} distance_task;

typedef struct {
    clf_accumulator accumulator;
    clf_array table;
} ends_accumulator;

static size_t slice_of(const distance_task *op) {
    return clf_bands_pitch(&op->base.bands, op->first_axis);
}

static size_t length_of(const distance_task *op, int axis) {
    return clf_max((size_t)op->base.bands.shape[axis], 1);
}

static size_t lines_each(const distance_task *op, int axis) {
    return CPU_LINES + CPU_ELEMENTS / length_of(op, axis);
}

/* A band's work-items for one pass along a later axis. */
static size_t items_along(const distance_task *op, const clf_traits *device, int axis,
                          size_t stride) {
    size_t length = length_of(op, axis), lines = clf_bands_largest(&op->base.bands) / length;
    return device->shape == CLF_SHAPE_CPU ? clf_divide_up(lines, lines_each(op, axis))
                                          : lines * clf_divide_up(length, stride);
}

/* For one band. The spare has a stack for each of a CPU's work-items, or else the guides. */
static void measure_scratch(const distance_task *op, const clf_traits *device, size_t *bytes) {
    bytes[NEAREST] = clf_bands_largest(&op->base.bands) * sizeof(cl_int);
    bytes[SITES] = op->first_axis == CLF_PLANE ? bytes[NEAREST] : 0;
    bytes[SPARE] = 0;
    for (int axis = op->first_axis + 1; axis < CLF_BAND_AXES; axis++) {
        size_t each =
            device->shape == CLF_SHAPE_CPU ? length_of(op, axis) * PARABOLA_BYTES : sizeof(cl_int);
        size_t needed = items_along(op, device, axis, CLF_SEARCH_FACTOR) * each;
        bytes[SPARE] = clf_max(bytes[SPARE], clf_round_up(needed, PARABOLA_BYTES));
    }
}

static const char *choose_variant(const clf_task *task, const clf_traits *device,
                                  clf_variant *variant) {
    const distance_task *op = (const distance_task *)task;
    const char *refusal = clf_band_task_variant(&op->base, op->images, device, variant);
    clf_type real = op->has_distances ? task->operands[1].array.type : CLF_F32;
    variant->program.text = distance_source;
    clf_add_bits_option(variant, "SRC", task->operands[0].array.type);
    clf_add_options(variant,
                    "%s -DFIRST=%d -DSTRIP=%d -DIS_SAMPLED=%d -DHAS_DISTANCES=%d -DINDICES=%u "
                    "-DREAL=%s -DWIDE_REAL=%s",
                    device->divides_exactly ? " -cl-fp32-correctly-rounded-divide-sqrt" : "",
                    op->first_axis, device->shape == CLF_SHAPE_CPU ? CPU_STRIP : 1, op->is_sampled,
                    op->has_distances, op->indices, clf_type_in_kernels(real),
                    clf_type_in_kernels(op->is_sampled ? CLF_F64 : real));
    size_t scratch[SPARE + 1];
    measure_scratch(op, device, scratch);
    for (unsigned i = 0; !op->finds_ends && i < CLF_COUNT(scratch); i++)
        variant->buffers[CLF_SCRATCH + i].per_step = scratch[i];
    if (op->finds_ends || task->operand_count > op->images)
        variant->buffers[op->finds_ends ? CLF_PARTIAL : op->images].per_step =
            slice_of(op) * sizeof(ends);
    if (!device->has_f64 && (op->is_sampled || real == CLF_F64))
        return "has no f64, which distances of that type and any sampling need";
    return refusal;
}

static void add_passes_along(const distance_task *op, const clf_traits *device,
                             clf_line_frame frame, clf_tile_plan *plan) {
    frame.lines_each = (int)lines_each(op, frame.axis);
    frame.stride = 1;
    while (device->shape != CLF_SHAPE_CPU &&
           (size_t)frame.stride * CLF_SEARCH_FACTOR < length_of(op, frame.axis))
        frame.stride *= CLF_SEARCH_FACTOR;
    for (; frame.stride; frame.stride /= CLF_SEARCH_FACTOR) {
        clf_band_pass(plan, device, CLF_BAND_KERNEL("along", op->arguments),
                      items_along(op, device, frame.axis, (size_t)frame.stride), &frame,
                      sizeof frame);
        frame.is_guided = true;
    }
}

static void plan_tile(const clf_task *task, const clf_traits *device, clf_range steps,
                      clf_tile_plan *plan) {
    const distance_task *op = (const distance_task *)task;
    const clf_bands *bands = &op->base.bands;
    size_t scratch[SPARE + 1], end_bytes = slice_of(op) * sizeof(ends);
    measure_scratch(op, device, scratch);
    clf_band_task_plan(&op->base, op->images, plan);
    clf_line_frame frame = {clf_band_task_frame(&op->base, plan), (int)clf_bands_largest(bands),
                            .spare = (int)(scratch[SPARE] / PARABOLA_BYTES),
                            .has_outside = task->operand_count > op->images};
    size_t strips = clf_divide_up(slice_of(op), device->shape == CLF_SHAPE_CPU ? CPU_STRIP : 1);
    clf_band_pass(plan, device,
                  CLF_BAND_KERNEL(op->finds_ends ? "find_ends" : "sweep", op->arguments),
                  strips * (size_t)clf_band_at(bands, 0).extent[CLF_VOLUME], &frame, sizeof frame);
    if (op->finds_ends) {
        plan->partial_bytes = clf_range_size(steps) * end_bytes;
        return;
    }
    for (unsigned i = 0; i < CLF_COUNT(scratch); i++)
        plan->scratch[i] = scratch[i] * clf_range_size(steps);
    if (frame.has_outside)
        plan->regions[op->images] =
            clf_region_of((clf_range){steps.begin * end_bytes, steps.end * end_bytes});
    for (frame.axis = op->first_axis + 1; frame.axis < CLF_BAND_AXES; frame.axis++)
        add_passes_along(op, device, frame, plan);
}

/* As PARAMETERS in distance.cl. An operand that the round lacks has the source in its place. */
static void set_arguments(distance_task *op) {
    clf_task *task = &op->base.task;
    clf_argument *next = clf_operand_arguments(op->arguments, 0);
    next = clf_operand_arguments(next, task->operand_count > op->images ? op->images : 0);
    next = clf_operand_arguments(next, op->has_distances);
    for (unsigned i = 0; i < 3; i++)
        next = clf_operand_arguments(next, i < op->indices ? op->images - op->indices + i : 0);
    for (unsigned buffer = CLF_CONSTANTS; buffer <= CLF_SCRATCH + SPARE; buffer++)
        *next++ = (clf_argument){CLF_ARGUMENT_BUFFER, .buffer = buffer};
    *next = (clf_argument){CLF_ARGUMENT_FRAME, .size = sizeof(clf_line_frame)};
    task->constants = op->sampling;
    task->constant_bytes = op->is_sampled ? sizeof op->sampling : 0;
}

/* A round with the settings and the images of `like`. */
static distance_task *new_round(const distance_task *like, bool finds_ends, const clf_array *table,
                                clf_error **error) {
    distance_task *op = malloc(sizeof *op);
    if (!clf_allocated(op, error))
        return NULL;
    *op = *like;
    op->base.task = (clf_task){.variant = choose_variant, .plan = plan_tile};
    op->finds_ends = finds_ends;
    const clf_operand *operands = like->base.task.operands;
    const size_t facts[] = {operands[0].array.type, operands[1].array.type,
                            (size_t)op->first_axis, op->indices,
                            op->is_sampled,         finds_ends};
    clf_band_task_init(&op->base, &like->base.bands, "distance", facts, CLF_COUNT(facts));
    clf_band_task_add(&op->base, operands[0]);
    for (const clf_operand *output = operands + 1; output < operands + op->images; output++)
        clf_band_task_add(&op->base, finds_ends ? clf_later_output(output->name, &output->array)
                                                : (clf_operand){output->name, output->array,
                                                                .access = CLF_WRITE});
    if (table)
        clf_band_task_add(&op->base, clf_table_operand(table));
    set_arguments(op);
    return op;
}

static const clf_array *table_of(clf_accumulator *accumulator) {
    return &((ends_accumulator *)accumulator)->table;
}

static void *ends_of(clf_accumulator *accumulator) {
    return table_of(accumulator)->storage->host;
}

static bool add_ends(clf_accumulator *accumulator, const clf_task *task, clf_range steps,
                     const void *partial, clf_error **error) {
    (void)error;
    size_t slice = slice_of((const distance_task *)task);
    memcpy((ends *)ends_of(accumulator) + steps.begin * slice, partial,
           clf_range_size(steps) * slice * sizeof(ends));
    return true;
}

/* Each process has zeros for the bands of the others, so their tables can be added. */
static void take(clf_accumulator *accumulator, const clf_task *task, FILE *to) {
    (void)task;
    clf_accumulator_take_counts(ends_of(accumulator), table_of(accumulator)->shape[0], to);
}

static bool merge(clf_accumulator *accumulator, const clf_task *task, const void *taken,
                  size_t bytes, clf_error **error) {
    (void)task;
    return clf_accumulator_merge_counts(ends_of(accumulator), table_of(accumulator)->shape[0],
                                        taken, bytes, error);
}

/* Replaces the ends of each of a volume's bands by the first zero after it, and the last before. */
static void look_outside(ends *table, size_t bands, size_t slice) {
    enum {
        BATCH = 1024
    };
    for (size_t from = 0; from < slice; from += BATCH) {
        ends seen[BATCH] = {{0}};
        for (size_t band = 0; band < bands; band++) {
            ends *down = table + band * slice + from,
                 *up = table + (bands - 1 - band) * slice + from;
            for (size_t i = 0; i < clf_min(BATCH, slice - from); i++) {
                ends own = {up[i].first, down[i].last};
                up[i].first = seen[i].first;
                down[i].last = seen[i].last;
                seen[i].first = own.first ? own.first : seen[i].first;
                seen[i].last = own.last ? own.last : seen[i].last;
            }
        }
    }
}

static bool close_round(clf_accumulator *accumulator, const clf_task *task, clf_task **continuation,
                        clf_error **error) {
    const distance_task *op = (const distance_task *)task;
    if (!op->finds_ends)
        return true;
    size_t parts = (size_t)op->base.bands.parts, slice = slice_of(op);
    for (size_t band = 0; band < task->steps; band += parts)
        look_outside((ends *)ends_of(accumulator) + band * slice, parts, slice);
    const clf_array *table = table_of(accumulator);
    distance_task *next = new_round(op, false, table, error);
    *continuation = next ? clf_task_seal(&next->base.task, table->storage->fleet, error) : NULL;
    return *continuation != NULL;
}

static clf_accumulator *new_accumulator(const clf_task *task, clf_error **error) {
    ends_accumulator *own = malloc(sizeof *own);
    if (!clf_allocated(own, error))
        return NULL;
    own->accumulator =
        (clf_accumulator){.add = add_ends, .close = close_round, .take = take, .merge = merge};
    if (clf_accumulator_new_table(&own->accumulator, task->operands[0].array.storage->fleet,
                                  CLF_U64, task->steps * slice_of((const distance_task *)task),
                                  &own->table, error))
        return &own->accumulator;
    free(own);
    return NULL;
}

static bool check_outputs(const clf_array *src, const clf_array *dst, const clf_array *indices,
                          unsigned axes, clf_error **error) {
    size_t elements = clf_array_elements_from(src, 0);
    if (!dst && !indices)
        CLF_FAIL(error, CLF_ERROR_ARGUMENT, "`dst` and `indices` are both NULL");
    else if (dst && !clf_type_is_float(dst->type))
        CLF_FAIL(error, CLF_ERROR_ARGUMENT, "distances must be of f32 or f64, not of %s",
                 clf_type_name(dst->type));
    else if (indices && (indices->type != CLF_I32 || clf_storage_is_stream(indices->storage) ||
                         clf_array_elements_from(indices, 0) != axes * elements))
        CLF_FAIL(error, CLF_ERROR_ARGUMENT, "`indices` must be %u times %zu of i32, in memory",
                 axes, elements);
    else
        return clf_check_same_shape("src", src, "dst", dst, error);
    return false;
}

/* With these limits no squared distance overflows or underflows. */
static bool check_axes(const clf_array *src, unsigned axes, const double *sampling,
                       clf_error **error) {
    const double least = 1e-100, most = 1e100;
    for (unsigned i = 0; i < axes; i++) {
        size_t length = src->shape[src->axes - axes + i];
        if (length > MOST_LENGTH ||
            clf_array_elements_from(src, src->axes - axes + 1) > MOST_LENGTH)
            CLF_FAIL(error, CLF_ERROR_UNSUPPORTED,
                     "for distances, an axis or a slice along the first may have %zu elements",
                     MOST_LENGTH);
        else if (sampling && !(sampling[i] >= least && sampling[i] <= most))
            CLF_FAIL(error, CLF_ERROR_ARGUMENT, "a sampling must be from %g to %g, not %g", least,
                     most, sampling[i]);
        else
            continue;
        return false;
    }
    return true;
}

/* A volume of one axis is taken for a column. */
static clf_bands choose_bands(const distance_task *op, unsigned axes) {
    const clf_operand *operands = op->base.task.operands;
    clf_array shape = operands[0].array;
    if (axes == 1) {
        size_t length = shape.shape[shape.axes - 1];
        size_t volumes = clf_array_elements_from(&shape, 0) / clf_max(length, 1);
        shape = (clf_array){shape.storage, .axes = 3, .shape = {volumes, length, 1}};
    }
    clf_band_request request = {.axes = (unsigned)(CLF_BAND_AXES - op->first_axis),
                                .bytes = 2 * sizeof(cl_int) + PARABOLA_BYTES + sizeof(ends),
                                .row_unit = 1,
                                .last_axis = op->first_axis,
                                .most_places = MOST_SLICES};
    request.face = clf_array_elements_from(&shape, shape.axes + 1 - request.axes);
    for (unsigned i = 0; i < op->images; i++)
        request.bytes += clf_type_size(operands[i].array.type);
    return clf_bands_choose(&shape, &request);
}

clf_launch *clf_distance(const clf_array *src, clf_array *dst, clf_array *indices, unsigned axes,
                         const double *sampling, clf_error **error) {
    if (!clf_given(src, "src", error) || !clf_check_volume(src, axes, error) ||
        !check_outputs(src, dst, indices, axes, error) || !check_axes(src, axes, sampling, error))
        return NULL;
    distance_task like = {.first_axis = axes == 3 ? CLF_PLANE : CLF_ROW,
                          .indices = indices ? axes : 0,
                          .has_distances = dst,
                          .sampling = {1, 1, 1, 1}};
    for (unsigned i = 0; sampling && i < axes; i++) {
        like.sampling[like.first_axis + (int)i] = sampling[i];
        like.is_sampled |= sampling[i] != 1;
    }
    clf_band_task_add(&like.base, (clf_operand){"src", *src, .access = CLF_READ});
    if (dst)
        clf_band_task_add(&like.base, (clf_operand){"dst", .array = *dst});
    for (size_t i = 0; i < like.indices; i++) {
        size_t bytes = clf_array_elements_from(src, 0) * sizeof(cl_int),
               begin = indices->bytes.begin;
        clf_operand part = {"indices", .array = *indices};
        part.array.bytes = (clf_range){begin + i * bytes, begin + (i + 1) * bytes};
        clf_band_task_add(&like.base, part);
    }
    like.images = like.base.task.operand_count;
    like.base.bands = choose_bands(&like, axes);
    bool is_cut = like.base.bands.axis == like.first_axis && like.base.bands.parts > 1;
    distance_task *op = new_round(&like, is_cut, NULL, error);
    if (!op)
        return NULL;
    op->base.task.new_accumulator = is_cut ? new_accumulator : NULL;
    op->base.task.needs_continuation = is_cut;
    return clf_launch_from_task(&op->base.task, error);
}
