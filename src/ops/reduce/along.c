/* A reduction along one axis, as a task. A step is one result. */
#include "base/error.h"
#include "base/type.h"
#include "ops/reduce/layout.h"
#include "runtime/launch.h"

#include "along.cl.h"

#include <clfleet/reductions.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define STRANDS 16
#define CPU_WIDTH 512
#define CPU_SHORT_ROWS 128
#define MOST_CHANNELS 4
#define CPU_BATCH_ELEMENTS 65536
#define GPU_GROUP 128

/* Longer rows of a box cost a transfer no more than one run would. A card takes shorter ones,
 * since it has the link's speed only if there are tiles for all its lanes. */
#define AMPLE_ROW_BYTES 16384
#define CARD_ROW_BYTES 2048

#define EXTREMES (CLF_STAT_MIN | CLF_STAT_MAX)
#define INDICES (CLF_STAT_ARGMIN | CLF_STAT_ARGMAX)

_Static_assert(sizeof(clf_along_frame) <= sizeof((clf_pass){0}.frame), "a pass holds the frame");

enum {
    SRC,
    DST,
    ALSO
};

typedef struct {
    clf_task task;
    clf_statistic which;
    size_t length, span, inner;
    clf_type total; /* Of the sums. */
    clf_argument arguments[7];
} along_task;

static clf_type type_of(const clf_task *task, unsigned operand) {
    return task->operands[operand < task->operand_count ? operand : DST].array.type;
}

static size_t strands_of(const along_task *op) {
    return op->inner == 1 && op->span >= 2 * (size_t)STRANDS ? STRANDS : 1;
}

static bool has_short_rows(const along_task *op, const clf_traits *device) {
    return device->shape == CLF_SHAPE_CPU && op->inner == 1 && strands_of(op) == 1 &&
           op->span == op->length;
}

static size_t width_of(const along_task *op, const clf_traits *device) {
    if (has_short_rows(op, device))
        return CPU_SHORT_ROWS;
    return device->shape == CLF_SHAPE_CPU && op->inner > 1 ? CPU_WIDTH : 1;
}

static size_t channels_of(const along_task *op, const clf_traits *device) {
    size_t last = has_short_rows(op, device) ? op->span : op->inner;
    return width_of(op, device) > 1 && last <= MOST_CHANNELS ? last : 0;
}

static const char *choose_variant(const clf_task *task, const clf_traits *device,
                                  clf_variant *variant) {
    const along_task *op = (const along_task *)task;
    if (!device->has_f64 &&
        (type_of(task, SRC) == CLF_F64 || type_of(task, DST) == CLF_F64 || op->total == CLF_F64))
        return "has no f64, which f64 data and the deviations of integers need";
    if (device->max_loops && 3 * op->span + 16 * (size_t)STRANDS > device->max_loops)
        return "would cut short the loops of so long a span";
    variant->program.text = along_source;
    snprintf(variant->program.options, sizeof variant->program.options,
             "-cl-std=CL1.2 -w%s -DIN=%s -DOUT=%s -DALSO=%s -DTOTAL=%s -DTOTAL_IS_FLOAT=%d "
             "-DHAS_ALSO=%d -DWIDTH=%zu -DSTRANDS=%zu -DSHORT_ROWS=%d -DCHANNELS=%zu -DON_CPU=%d "
             "-DWHICH=%d "
             "-DCLF_MIN=%d -DCLF_MAX=%d "
             "-DCLF_ARGMIN=%d -DCLF_ARGMAX=%d -DCLF_SUM=%d -DCLF_STD=%d",
             device->divides_exactly ? " -cl-fp32-correctly-rounded-divide-sqrt" : "",
             clf_type_in_kernels(type_of(task, SRC)), clf_type_in_kernels(type_of(task, DST)),
             clf_type_in_kernels(type_of(task, ALSO)), clf_type_in_kernels(op->total),
             clf_type_is_float(op->total), task->operand_count > ALSO, width_of(op, device),
             strands_of(op), has_short_rows(op, device), channels_of(op, device),
             device->shape == CLF_SHAPE_CPU, op->which, CLF_STAT_MIN, CLF_STAT_MAX, CLF_STAT_ARGMIN,
             CLF_STAT_ARGMAX, CLF_STAT_SUM, CLF_STAT_STD);
    for (unsigned i = 0; i < task->operand_count; i++)
        variant->buffers[i].per_step = clf_type_size(type_of(task, i)) * (i == SRC ? op->span : 1);
    variant->max_steps = (size_t)1 << 30;
    size_t row_bytes = device->shares_memory ? AMPLE_ROW_BYTES : CARD_ROW_BYTES;
    variant->least_steps = clf_min(op->inner, row_bytes / clf_type_size(type_of(task, SRC)));
    return NULL;
}

/* The place along all the outer axes together at which a line's span starts. */
static size_t start_of(const along_task *op, size_t line) {
    size_t spans = clf_divide_up(op->length, op->span);
    return line / spans * op->length + line % spans * op->span;
}

/* A tile is whole lines, or a part of one. */
static void plan_tile(const clf_task *task, const clf_traits *device, clf_range steps,
                      clf_tile_plan *plan) {
    const along_task *op = (const along_task *)task;
    size_t line = steps.begin / op->inner, lines = clf_divide_up(steps.end, op->inner) - line;
    size_t width = lines > 1 ? op->inner : clf_range_size(steps);
    size_t first = start_of(op, line) * op->inner + (lines > 1 ? 0 : steps.begin % op->inner);
    size_t rows = start_of(op, line + lines) - start_of(op, line);
    clf_byte_box box = {first, width, {{rows, op->inner}}};
    plan->regions[SRC] =
        (clf_region){1, {width < op->inner ? box : clf_box_of(clf_box_hull(&box))}};
    for (unsigned i = 0; i < task->operand_count; i++) {
        plan->regions[i] = i == SRC ? plan->regions[i] : clf_region_of(steps);
        clf_region_scale(&plan->regions[i], clf_type_size(type_of(task, i)));
    }
    bool is_cpu = device->shape == CLF_SHAPE_CPU;
    /* The results that lie side by side, and how many such runs there are. */
    size_t across = has_short_rows(op, device) ? lines : width;
    size_t runs = has_short_rows(op, device) ? 1 : lines;
    size_t piece = clf_max(clf_min(width_of(op, device), across), 1);
    size_t batch = is_cpu ? clf_divide_up(CPU_BATCH_ELEMENTS, piece * op->span) : 1;
    size_t items = clf_divide_up(runs * clf_divide_up(across, width_of(op, device)), batch);
    size_t group = is_cpu ? 1 : clf_min(GPU_GROUP, clf_max(device->max_group, 1));
    clf_pass *pass = &plan->passes[plan->pass_count++];
    *pass = (clf_pass){.kernel = "along",
                       .grid = {1, {clf_round_up(items, group)}, {group}, {0}},
                       .arguments = op->arguments,
                       .argument_count = CLF_COUNT(op->arguments),
                       .panels = {{.box = plan->regions[SRC].boxes[0]}}};
    pass->panels[SRC].box.offset = 0;
    clf_along_frame frame = {(clf_long)op->length, (clf_long)op->span, (clf_long)op->inner,
                             (clf_long)line,       (clf_long)lines,    (clf_long)width,
                             (clf_long)batch};
    memcpy(pass->frame, &frame, sizeof frame);
}

static void set_arguments(along_task *op) {
    unsigned also = op->task.operand_count > ALSO ? ALSO : DST;
    const clf_argument arguments[] = {
        {CLF_ARGUMENT_BUFFER, .buffer = SRC},
        {CLF_ARGUMENT_PANEL, SRC, .size = sizeof(cl_long4)},
        {CLF_ARGUMENT_BUFFER, .buffer = DST},
        {CLF_ARGUMENT_STARTS, .buffer = DST},
        {CLF_ARGUMENT_BUFFER, .buffer = also},
        {CLF_ARGUMENT_STARTS, .buffer = also},
        {CLF_ARGUMENT_FRAME, .size = sizeof(clf_along_frame)},
    };
    memcpy(op->arguments, arguments, sizeof arguments);
}

static bool check_types(clf_statistic which, clf_type src, clf_type dst, const clf_array *also,
                        clf_error **error) {
    bool is_wide_integer = dst == CLF_I64 || dst == CLF_U64;
    const char *wanted = which & EXTREMES         ? (dst == src ? NULL : "the type of `src`")
                         : which & INDICES        ? (dst == CLF_I64 ? NULL : "i64")
                         : clf_type_is_float(dst) ? NULL
                         : which != CLF_STAT_SUM || clf_type_is_float(src) ? "f32 or f64"
                         : is_wide_integer                                 ? NULL
                                           : "a type of 64 bits, or f32";
    if (wanted)
        CLF_FAIL(error, CLF_ERROR_ARGUMENT, "for this statistic `dst` must be of %s, not of %s",
                 wanted, clf_type_name(dst));
    else if (also && !(which & (INDICES | CLF_STAT_STD)))
        CLF_FAIL(error, CLF_ERROR_ARGUMENT, "only an index or a deviation comes with `also`");
    else if (also && also->type != (which & INDICES ? src : dst))
        CLF_FAIL(error, CLF_ERROR_ARGUMENT, "`also` must be of %s",
                 clf_type_name(which & INDICES ? src : dst));
    else
        return true;
    return false;
}

static bool check_request(const clf_array *src, unsigned axis, size_t span, clf_statistic which,
                          clf_error **error) {
    if (which <= CLF_STAT_COUNT || which > CLF_STAT_STD || which & (which - 1))
        CLF_FAIL(error, CLF_ERROR_ARGUMENT, "%#x is not one statistic, other than the count",
                 which);
    else if (axis >= src->axes)
        CLF_FAIL(error, CLF_ERROR_ARGUMENT, "`src` has %u axes, and so no axis %u", src->axes,
                 axis);
    else if (span < 1 || span > CLF_MAX_SPAN)
        CLF_FAIL(error, CLF_ERROR_ARGUMENT, "a span must be from 1 to %d, not %zu", CLF_MAX_SPAN,
                 span);
    else if (clf_storage_is_stream(src->storage))
        CLF_FAIL(error, CLF_ERROR_UNSUPPORTED, "a stream can't be reduced along an axis");
    else
        return true;
    return false;
}

static bool check_size(const char *name, const clf_array *array, size_t results,
                       clf_error **error) {
    if (!array || clf_array_elements_from(array, 0) == results)
        return true;
    CLF_FAIL(error, CLF_ERROR_ARGUMENT, "`%s` has %zu elements, for %zu results", name,
             clf_array_elements_from(array, 0), results);
    return false;
}

static clf_type total_type(clf_statistic which, clf_type src, clf_type dst) {
    if (which & (EXTREMES | INDICES))
        return src;
    if (clf_type_is_float(src))
        return src == CLF_F64 ? src : dst;
    if (!clf_type_is_float(dst))
        return CLF_U64;
    return which == CLF_STAT_STD || clf_type_size(src) == sizeof(int64_t) ? CLF_F64 : CLF_I64;
}

clf_launch *clf_reduce_along(const clf_array *src, unsigned axis, size_t span, clf_statistic which,
                             clf_array *dst, clf_array *also, clf_error **error) {
    if (!clf_given(src, "src", error) || !clf_given(dst, "dst", error) ||
        !check_request(src, axis, span, which, error) ||
        !check_types(which, src->type, dst->type, also, error))
        return NULL;
    size_t length = src->shape[axis], inner = clf_array_elements_from(src, axis + 1);
    size_t elements = clf_array_elements_from(src, 0);
    size_t results = length ? elements / length * clf_divide_up(length, span) : 0;
    if (!check_size("dst", dst, results, error) || !check_size("also", also, results, error))
        return NULL;
    along_task *op = malloc(sizeof *op);
    if (!clf_allocated(op, error))
        return NULL;
    *op = (along_task){{.steps = results,
                        .grain = 1,
                        .period = inner > 1 ? inner : 0,
                        .operand_count = also ? 3 : 2,
                        .operands = {{"src", *src, .access = CLF_READ},
                                     {"dst", *dst, .access = CLF_WRITE},
                                     {"also", also ? *also : *dst, .access = CLF_WRITE}},
                        .work = (double)elements,
                        .variant = choose_variant,
                        .plan = plan_tile,
                        .joint_refusal = "a reduction along an axis can't be run across processes"},
                       which,
                       length,
                       clf_min(span, clf_max(length, 1)),
                       inner,
                       .total = total_type(which, src->type, dst->type)};
    const size_t family[] = {which, src->type, dst->type, also != NULL, strands_of(op), inner > 1};
    op->task.family = op->task.kind = clf_hash(clf_hash(0, "along", 5), family, sizeof family);
    set_arguments(op);
    return clf_launch_from_task(&op->task, error);
}
