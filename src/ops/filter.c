#include "ops/filter.h"

#include "base/error.h"
#include "base/type.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

/* Kernels index rows, and the elements of a row with its borders, as `int`. */
#define MAX_LENGTH ((size_t)1 << 29)

/* Kernels are slow on rows much shorter than this. */
#define WIDE_ROW 256

_Static_assert(sizeof(clf_frame) <= sizeof((clf_pass){0}.frame), "a pass holds the frame");

static bool needs_f64(clf_type type) {
    return type != CLF_F32 && clf_type_size(type) > 2;
}

/* Any axis can be y if the window lies within it and the next. The last that leaves rows wide is
 * best, since it gives the finest tiles. Returns the number of axes if there is none. */
static unsigned choose_y_axis(const clf_array *src, const bool *filtered) {
    unsigned chosen = src->axes;
    for (unsigned y = 0; y < src->axes; y++) {
        bool holds_window = true;
        for (unsigned axis = 0; axis < src->axes; axis++)
            holds_window &= !filtered[axis] || axis == y || axis == y + 1;
        bool suits = clf_array_elements_from(src, y + 1) >= WIDE_ROW;
        if (holds_window && (suits || chosen == src->axes))
            chosen = y;
    }
    return chosen;
}

static bool check_arguments(const clf_array *src, const clf_array *dst, clf_border border,
                            clf_error **error) {
    if (src->axes != dst->axes || memcmp(src->shape, dst->shape, sizeof src->shape) != 0) {
        CLF_FAIL(error, CLF_ERROR_ARGUMENT, "`src` and `dst` differ in shape");
        return false;
    }
    if ((unsigned)border > CLF_BORDER_CONSTANT) {
        CLF_FAIL(error, CLF_ERROR_ARGUMENT, "%d is not a border mode", (int)border);
        return false;
    }
    return true;
}

bool clf_filter_init(clf_filter *filter, const clf_array *src, const clf_array *dst,
                     const bool *filtered, clf_border border, clf_error **error) {
    if (!check_arguments(src, dst, border, error))
        return false;
    unsigned y = choose_y_axis(src, filtered);
    if (y == src->axes) {
        CLF_FAIL(error, CLF_ERROR_UNSUPPORTED,
                 "a filter works along at most two axes, which must be neighbours");
        return false;
    }
    size_t height = src->shape[y], row = clf_array_elements_from(src, y + 1);
    if (height > MAX_LENGTH || row > MAX_LENGTH) {
        CLF_FAIL(error, CLF_ERROR_UNSUPPORTED,
                 "a plane may have %zu rows of %zu elements, and this has %zu of %zu", MAX_LENGTH,
                 MAX_LENGTH, height, row);
        return false;
    }
    size_t steps = row ? clf_array_elements_from(src, 0) / row : 0;
    *filter = (clf_filter){
        .task = {.steps = steps,
                 .grain = 1,
                 .work = (double)(steps * row),
                 .operand_count = 2,
                 .operands = {{.name = "src", .array = *src},
                              {.name = "dst", .array = *dst, .access = CLF_WRITE}}},
        .window = {steps ? steps / height : 0, height, 0, border == CLF_BORDER_WRAP},
        .y_axis = y,
        .width = y + 1 < src->axes ? src->shape[y + 1] : 1,
        .channels = clf_array_elements_from(src, y + 2),
        .border = border,
        .real = needs_f64(src->type) || needs_f64(dst->type) ? CLF_F64 : CLF_F32,
    };
    return true;
}

static size_t row_bytes(const clf_filter *filter, unsigned operand) {
    clf_type type = filter->task.operands[operand].array.type;
    return filter->width * filter->channels * clf_type_size(type);
}

size_t clf_filter_variant(const clf_filter *filter, const clf_filter_cut *cut, size_t lanes,
                          clf_variant *variant) {
    size_t src_row = row_bytes(filter, CLF_FILTER_SRC);
    variant->buffers[CLF_FILTER_SRC] =
        (clf_cost){.fixed = clf_window_halo(&filter->window) * src_row, .per_step = src_row};
    variant->buffers[CLF_FILTER_DST] = (clf_cost){.per_step = row_bytes(filter, CLF_FILTER_DST)};
    /* This keeps a range below 2^31 work-items, even with a band for every row. */
    variant->max_steps = clf_max(MAX_LENGTH / (cut->strips * cut->group), 1);

    clf_type in = filter->task.operands[CLF_FILTER_SRC].array.type;
    clf_type out = filter->task.operands[CLF_FILTER_DST].array.type;
    /* PoCL 5 defaults to OpenCL C 3.0, where a pointer with no address space is not private. */
    return (size_t)snprintf(variant->program.options, sizeof variant->program.options,
                            "-cl-std=CL1.2 -w -DIN=%s -DOUT=%s -DOUT_BYTES=%zu -DOUT_IS_INTEGER=%d "
                            "-DREAL=%s -DLANES=%zu",
                            clf_type_in_kernels(in), clf_type_in_kernels(out), clf_type_size(out),
                            !clf_type_is_float(out), clf_type_in_kernels(filter->real), lanes);
}

clf_pass *clf_filter_add_pass(const clf_filter *filter, const clf_filter_cut *cut, clf_range rows,
                              const char *kernel, const clf_argument *arguments,
                              unsigned argument_count, clf_tile_plan *plan) {
    clf_region input = clf_window_rows(&filter->window, rows), output = {1, {rows}};
    plan->regions[CLF_FILTER_SRC] = clf_region_map(input, row_bytes(filter, CLF_FILTER_SRC), 0);
    plan->regions[CLF_FILTER_DST] = clf_region_map(output, row_bytes(filter, CLF_FILTER_DST), 0);

    size_t height = filter->window.height, top = rows.begin / height * height;
    size_t planes = clf_divide_up(rows.end - top, height);
    size_t bands = clf_divide_up(clf_min(clf_range_size(rows), height), cut->band_rows);
    clf_frame frame = {
        .height = (int)height,
        .width = (int)filter->width,
        .channels = (int)filter->channels,
        .border = (int)filter->border,
        .radius_y = (int)filter->window.radius,
        .radius_x = (int)filter->radius_x,
        .first = (int)(rows.begin - top),
        .end = (int)(rows.end - top),
        .strips = (int)cut->strips,
        .bands = (int)bands,
        .strip_width = (int)cut->strip_width,
        .band_rows = (int)cut->band_rows,
    };
    for (unsigned i = 0; i < CLF_MAX_PIECES; i++)
        frame.piece_rows[i] = i < input.count ? (int)(input.pieces[i].begin - top) : INT_MAX;

    clf_pass *pass = &plan->passes[plan->pass_count++];
    pass->kernel = kernel;
    pass->grid = (clf_grid){1, {cut->strips * bands * planes * cut->group}, {cut->group}, {0}};
    pass->arguments = arguments;
    pass->argument_count = argument_count;
    memcpy(pass->frame, &frame, sizeof frame);
    return pass;
}
