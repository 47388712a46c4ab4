#include "ops/resample/task.h"

#include "base/error.h"

#include <string.h>

/* A larger output would only push the source out of a CPU's caches. */
#define CACHED_BYTES (32 * CLF_MIB)

_Static_assert(sizeof(clf_block_place) <= sizeof((clf_pass){0}.frame), "a pass holds the place");

static void set_arguments(clf_resample_task *op) {
    const unsigned buffers[] = {CLF_RESAMPLE_SRC, CLF_RESAMPLE_DST,
                                op->types.is_mapped ? CLF_RESAMPLE_COORDINATES : CLF_RESAMPLE_SRC};
    clf_argument *next = op->arguments;
    for (unsigned i = 0; i < CLF_COUNT(buffers); i++) {
        *next++ = (clf_argument){CLF_ARGUMENT_BUFFER, .buffer = buffers[i]};
        *next++ = (clf_argument){CLF_ARGUMENT_PANEL, buffers[i], .size = sizeof(cl_long4)};
    }
    *next++ = (clf_argument){CLF_ARGUMENT_BUFFER, .buffer = CLF_SCRATCH};
    *next++ = (clf_argument){CLF_ARGUMENT_BUFFER, .buffer = CLF_CONSTANTS};
    *next = (clf_argument){CLF_ARGUMENT_FRAME, .size = sizeof(clf_block_place)};
}

bool clf_resample_task_init(clf_resample_task *op, const clf_array *src, const clf_array *dst,
                            const clf_array *coordinates, clf_error **error) {
    clf_task *task = &op->task;
    size_t read = clf_array_elements_from(src, 0), made = clf_array_elements_from(dst, 0);
    if (made && !read) {
        CLF_FAIL(error, CLF_ERROR_ARGUMENT, "`src` has no element to resample");
        return false;
    }
    op->types = (clf_resample_types){src->type, dst->type, coordinates != NULL,
                                     coordinates ? coordinates->type : CLF_F64, read > INT32_MAX};
    task->operands[task->operand_count++] =
        (clf_operand){"src", *src, CLF_READ, .whole = coordinates != NULL};
    task->operands[task->operand_count++] = (clf_operand){"dst", *dst, .access = CLF_WRITE};
    if (coordinates)
        task->operands[task->operand_count++] =
            (clf_operand){"coordinates", *coordinates, .access = CLF_READ};
    task->grain = 1;
    task->constants = &op->geometry.mapping;
    task->constant_bytes = sizeof op->geometry.mapping;
    task->work = (double)(made + (coordinates ? 0 : read));
    task->family = task->kind = clf_resample_family(&op->geometry, &op->types);
    set_arguments(op);
    return true;
}

void clf_resample_pass(const clf_resample_task *op, const clf_traits *device, const char *kernel,
                       const clf_stretch *stretches, unsigned count, const clf_block_place *place,
                       clf_pass *pass) {
    const clf_resample_geometry *geometry = &op->geometry;
    size_t width = clf_stretched_elements(geometry, stretches + count - 1, 1);
    size_t rows = clf_stretched_elements(geometry, stretches, count) / width;
    clf_block_place frame = *place;
    frame.bypasses = clf_range_size(op->task.operands[CLF_RESAMPLE_DST].array.bytes) > CACHED_BYTES;
    pass->kernel = kernel;
    pass->grid = clf_resample_grid(geometry, &op->types, device, rows, width);
    pass->arguments = op->arguments;
    pass->argument_count = CLF_COUNT(op->arguments);
    memcpy(pass->frame, &frame, sizeof frame);
}

clf_byte_box clf_resample_panel(const clf_resample_task *op, unsigned operand,
                                const clf_stretch *own, size_t first) {
    const clf_resample_geometry *geometry = &op->geometry;
    bool is_src = operand == CLF_RESAMPLE_SRC;
    const clf_stretch *all = is_src ? geometry->mapping.piece : geometry->mapping.made;
    unsigned axes = is_src ? geometry->axes : geometry->dst_axes, cut = clf_cut_axes(axes);
    size_t size = clf_type_size(op->task.operands[operand].array.type);
    clf_byte_box box = {.offset = -first};
    for (unsigned a = 0; a < cut; a++) {
        size_t pitch = size * clf_stretched_elements(geometry, all + a + 1, axes - a - 1);
        box.offset += (size_t)own[a].start * pitch;
        if (a + 1 == cut)
            box.run = (size_t)own[a].count * pitch;
        else
            box.levels[cut - 2 - a] = (struct clf_box_level){(size_t)own[a].count, pitch};
    }
    return box;
}
