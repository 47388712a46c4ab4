#include "ops/segment/transform.h"

#include "base/error.h"
#include "base/type.h"

#include "distance.cl.h"

#include <stdlib.h>

/* The lines of the first axis that a CPU's work-item takes, and the least that it takes of
 * another's lines and elements. */
#define CPU_STRIP 256
#define CPU_LINES 16
#define CPU_ELEMENTS 4096

_Static_assert(sizeof(clf_line_frame) <= sizeof((clf_pass){0}.frame), "a pass holds the frame");

static size_t strip_of(const clf_traits *device) {
    return device->shape == CLF_SHAPE_CPU ? CPU_STRIP : 1;
}

static size_t length_of(const clf_bands *bands, int axis) {
    return clf_max((size_t)bands->shape[axis], 1);
}

static size_t lines_each(const clf_bands *bands, int axis) {
    return CPU_LINES + CPU_ELEMENTS / length_of(bands, axis);
}

/* A band's work-items for one pass along a later axis. */
static size_t items_along(const clf_bands *bands, const clf_traits *device, int axis,
                          size_t stride) {
    size_t length = length_of(bands, axis), lines = clf_bands_largest(bands) / length;
    return device->shape == CLF_SHAPE_CPU ? clf_divide_up(lines, lines_each(bands, axis))
                                          : lines * clf_divide_up(length, stride);
}

size_t clf_spare_bytes(const clf_bands *bands, const clf_traits *device, int axis) {
    size_t each = device->shape == CLF_SHAPE_CPU ? length_of(bands, axis) * CLF_PARABOLA_BYTES
                                                 : sizeof(cl_int);
    return clf_round_up(items_along(bands, device, axis, CLF_SEARCH_FACTOR) * each,
                        CLF_PARABOLA_BYTES);
}

void clf_add_sweep(clf_tile_plan *plan, const clf_traits *device, clf_band_kernel kernel,
                   size_t lines, const clf_line_frame *frame) {
    size_t volumes = (size_t)clf_band_at(&frame->tile.bands, 0).extent[CLF_VOLUME];
    clf_band_pass(plan, device, kernel, clf_divide_up(lines, strip_of(device)) * volumes, frame,
                  sizeof *frame);
}

static size_t widest_stride(const clf_bands *bands, const clf_traits *device, int axis) {
    size_t stride = 1;
    while (device->shape != CLF_SHAPE_CPU && stride * CLF_SEARCH_FACTOR < length_of(bands, axis))
        stride *= CLF_SEARCH_FACTOR;
    return stride;
}

unsigned clf_count_passes_along(const clf_bands *bands, const clf_traits *device, int axis) {
    unsigned count = 0;
    for (size_t stride = widest_stride(bands, device, axis); stride; stride /= CLF_SEARCH_FACTOR)
        count++;
    return count;
}

void clf_add_passes_along(clf_tile_plan *plan, const clf_traits *device,
                          const clf_argument *arguments, clf_line_frame frame) {
    const clf_bands *bands = &frame.tile.bands;
    frame.lines_each = (int)lines_each(bands, frame.axis);
    frame.stride = (int)widest_stride(bands, device, frame.axis);
    for (; frame.stride; frame.stride /= CLF_SEARCH_FACTOR) {
        clf_band_pass(plan, device, (clf_band_kernel){"along", arguments, CLF_TRANSFORM_ARGUMENTS},
                      items_along(bands, device, frame.axis, (size_t)frame.stride), &frame,
                      sizeof frame);
        frame.is_guided = true;
    }
}

const char *clf_transform_variant(const clf_transform_task *op, unsigned count,
                                  const clf_traits *device, clf_variant *variant) {
    const clf_transform *transform = &op->transform;
    const char *refusal = clf_band_task_variant(&op->base, count, device, variant);
    clf_type real = transform->has_distances ? transform->images[1].type : CLF_F32;
    variant->program.text = distance_source;
    clf_add_bits_option(variant, "SRC", transform->images[0].type);
    clf_add_options(variant,
                    "%s -DFIRST=%d -DSTRIP=%zu -DIS_SAMPLED=%d -DHAS_DISTANCES=%d -DINDICES=%u "
                    "-DREAL=%s -DWIDE_REAL=%s -DIN_PANELS=%d",
                    device->divides_exactly ? " -cl-fp32-correctly-rounded-divide-sqrt" : "",
                    transform->first_axis, strip_of(device), transform->is_sampled,
                    transform->has_distances, transform->indices, clf_type_in_kernels(real),
                    clf_type_in_kernels(transform->is_sampled ? CLF_F64 : real),
                    transform->panel_elements > 0);
    if (!device->has_f64 && (transform->is_sampled || real == CLF_F64))
        return "has no f64, which distances of that type and any sampling need";
    return refusal;
}

/* An operand that the round lacks has the source in its place. */
void clf_transform_arguments(const clf_transform *transform, unsigned table, unsigned outputs,
                             clf_argument *arguments) {
    clf_argument *next = clf_operand_arguments(arguments, 0);
    next = clf_operand_arguments(next, table);
    next = clf_operand_arguments(next, transform->has_distances ? outputs++ : 0);
    for (unsigned i = 0; i < 3; i++)
        next = clf_operand_arguments(next, i < transform->indices ? outputs++ : 0);
    for (unsigned buffer = CLF_CONSTANTS; buffer <= CLF_SCRATCH + CLF_SPARE; buffer++)
        *next++ = (clf_argument){CLF_ARGUMENT_BUFFER, .buffer = buffer};
    *next = (clf_argument){CLF_ARGUMENT_FRAME, .size = sizeof(clf_line_frame)};
}

void clf_transform_task_init(clf_transform_task *op, const clf_transform *transform,
                             const clf_bands *bands) {
    const size_t facts[] = {transform->images[0].type,
                            transform->images[1].type,
                            (size_t)transform->first_axis,
                            transform->indices,
                            transform->is_sampled,
                            transform->panel_elements > 0,
                            op->finds_ends};
    op->transform = *transform;
    clf_band_task_init(&op->base, bands, "distance", facts, CLF_COUNT(facts));
    clf_band_task_add(&op->base, (clf_operand){"src", transform->images[0], .access = CLF_READ});
    op->base.task.constants = op->transform.sampling;
    op->base.task.constant_bytes = transform->is_sampled ? sizeof transform->sampling : 0;
}

void clf_transform_add_outputs(clf_transform_task *op) {
    for (unsigned i = 1; i < op->transform.image_count; i++) {
        const clf_array *array = &op->transform.images[i];
        const char *name = i == 1 && op->transform.has_distances ? "dst" : "indices";
        clf_band_task_add(&op->base, op->finds_ends
                                         ? clf_later_output(name, array)
                                         : (clf_operand){name, *array, .access = CLF_WRITE});
    }
}

/* The lines of the first axis in a band. */
static size_t lines_of(const clf_transform_task *op) {
    return op->transform.panel_elements ? clf_bands_largest(&op->base.bands)
                                        : clf_transform_slice(&op->transform);
}

static bool has_table(const clf_transform_task *op) {
    return op->base.task.operand_count > op->transform.image_count;
}

/* For one band. */
static void measure_scratch(const clf_transform_task *op, const clf_traits *device, size_t *bytes) {
    int first_axis = op->transform.first_axis;
    bytes[CLF_NEAREST] = clf_bands_largest(&op->base.bands) * sizeof(cl_int);
    bytes[CLF_SITES] = first_axis == CLF_PLANE ? bytes[CLF_NEAREST] : 0;
    bytes[CLF_SPARE] = 0;
    for (int axis = first_axis + 1; axis < CLF_BAND_AXES; axis++)
        bytes[CLF_SPARE] =
            clf_max(bytes[CLF_SPARE], clf_spare_bytes(&op->base.bands, device, axis));
}

static const char *choose_variant(const clf_task *task, const clf_traits *device,
                                  clf_variant *variant) {
    const clf_transform_task *op = (const clf_transform_task *)task;
    unsigned images = op->transform.image_count;
    size_t scratch[CLF_SPARE + 1];
    measure_scratch(op, device, scratch);
    for (unsigned i = 0; !op->finds_ends && i < CLF_COUNT(scratch); i++)
        variant->buffers[CLF_SCRATCH + i].per_step = scratch[i];
    if (op->finds_ends || has_table(op))
        variant->buffers[op->finds_ends ? CLF_PARTIAL : images].per_step =
            lines_of(op) * sizeof(clf_ends);
    return clf_transform_variant(op, images, device, variant);
}

static void plan_tile(const clf_task *task, const clf_traits *device, clf_range steps,
                      clf_tile_plan *plan) {
    const clf_transform_task *op = (const clf_transform_task *)task;
    size_t scratch[CLF_SPARE + 1], end_bytes = lines_of(op) * sizeof(clf_ends);
    measure_scratch(op, device, scratch);
    clf_band_task_plan(&op->base, op->transform.image_count, plan);
    clf_line_frame frame = {
        clf_band_task_frame(&op->base, plan), (int)clf_bands_largest(&op->base.bands),
        .spare = (int)(scratch[CLF_SPARE] / CLF_PARABOLA_BYTES), .has_outside = has_table(op)};
    clf_add_sweep(plan, device,
                  CLF_BAND_KERNEL(op->finds_ends ? "find_ends" : "sweep", op->arguments),
                  lines_of(op), &frame);
    if (op->finds_ends) {
        plan->partial_bytes = clf_range_size(steps) * end_bytes;
        return;
    }
    for (unsigned i = 0; i < CLF_COUNT(scratch); i++)
        plan->scratch[i] = scratch[i] * clf_range_size(steps);
    if (frame.has_outside)
        plan->regions[op->transform.image_count] =
            clf_region_of((clf_range){steps.begin * end_bytes, steps.end * end_bytes});
    for (frame.axis = op->transform.first_axis + 1; frame.axis < CLF_BAND_AXES; frame.axis++)
        clf_add_passes_along(plan, device, op->arguments, frame);
}

/* The operands are the images, and then any table. */
static clf_transform_task *new_round(const clf_transform *transform, const clf_bands *bands,
                                     bool finds_ends, const clf_array *table, clf_error **error) {
    clf_transform_task *op = calloc(1, sizeof *op);
    if (!clf_allocated(op, error))
        return NULL;
    op->finds_ends = finds_ends;
    clf_transform_task_init(op, transform, bands);
    clf_transform_add_outputs(op);
    unsigned outside = table ? clf_band_task_add(&op->base, clf_table_operand(table)) : 0;
    clf_transform_arguments(transform, outside, 1, op->arguments);
    op->base.task.variant = choose_variant;
    op->base.task.plan = plan_tile;
    return op;
}

clf_transform_task *clf_ends_round(const clf_transform *transform, const clf_bands *bands,
                                   clf_error **error) {
    return new_round(transform, bands, true, NULL, error);
}

clf_transform_task *clf_whole_round(const clf_transform *transform, const clf_array *table,
                                    clf_error **error) {
    return new_round(transform, &transform->bands, false, table, error);
}
