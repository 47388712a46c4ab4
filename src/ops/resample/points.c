/* Resampling at given coordinates, as a task. A step is some points, and any may need any of the
 * source. */
#include "base/error.h"
#include "ops/resample/task.h"
#include "runtime/launch.h"

#include <stdlib.h>
#include <string.h>

/* A kernel counts a tile's points in an int. */
#define MOST_POINTS ((size_t)1 << 28)

static const char *choose_variant(const clf_task *task, const clf_traits *device,
                                  clf_variant *variant) {
    const clf_resample_task *op = (const clf_resample_task *)task;
    variant->max_steps = MOST_POINTS;
    variant->buffers[CLF_RESAMPLE_SRC] = (clf_cost){
        .fixed = clf_range_size(task->operands[CLF_RESAMPLE_SRC].array.bytes), .shared = true};
    variant->buffers[CLF_RESAMPLE_DST].per_step = clf_type_size(op->types.dst);
    variant->buffers[CLF_RESAMPLE_COORDINATES].per_step =
        op->geometry.axes * clf_type_size(op->types.coordinates);
    return clf_resample_program(&op->geometry, &op->types, device, &variant->program);
}

static void plan_tile(const clf_task *task, const clf_traits *device, clf_range steps,
                      clf_tile_plan *plan) {
    const clf_resample_task *op = (const clf_resample_task *)task;
    const clf_stretch made = {0, (int)clf_range_size(steps)};
    clf_pass *pass = &plan->passes[plan->pass_count++];
    clf_block_place place = {.made = {made}};
    clf_stretch all[CLF_CUT_AXES];
    for (unsigned a = 0; a < CLF_CUT_AXES; a++) {
        place.piece[a] = op->geometry.mapping.piece[a];
        all[a] = (clf_stretch){0, place.piece[a].count};
    }
    clf_resample_pass(op, device, "sample", &made, 1, &place, pass);
    pass->panels[CLF_RESAMPLE_SRC].box = clf_resample_panel(op, CLF_RESAMPLE_SRC, all, 0);
    plan->regions[CLF_RESAMPLE_SRC] =
        clf_region_of((clf_range){0, clf_range_size(task->operands[CLF_RESAMPLE_SRC].array.bytes)});
    plan->regions[CLF_RESAMPLE_DST] = clf_region_of(steps);
    clf_region_scale(&plan->regions[CLF_RESAMPLE_DST], clf_type_size(op->types.dst));

    size_t size = clf_type_size(op->types.coordinates);
    clf_byte_box box = {0, clf_range_size(steps) * size, {{op->geometry.axes, task->steps * size}}};
    pass->panels[CLF_RESAMPLE_COORDINATES].box = box;
    box.offset = steps.begin * size;
    plan->regions[CLF_RESAMPLE_COORDINATES] = (clf_region){1, {box}};
}

static bool check_request(const clf_resampling *how, const clf_array *src,
                          const clf_array *coordinates, const clf_array *dst, clf_error **error) {
    if (!clf_given(how, "how", error) || !clf_given(src, "src", error) ||
        !clf_given(coordinates, "coordinates", error) || !clf_given(dst, "dst", error))
        return false;
    if (coordinates->shape[0] != src->axes ||
        clf_array_elements_from(coordinates, 1) != clf_array_elements_from(dst, 0))
        CLF_FAIL(error, CLF_ERROR_ARGUMENT, "`coordinates` must be %u times %zu", src->axes,
                 clf_array_elements_from(dst, 0));
    else if (clf_storage_is_stream(coordinates->storage) || clf_storage_is_stream(src->storage))
        CLF_FAIL(error, CLF_ERROR_ARGUMENT, "`src` and `coordinates` can't be streams");
    else if ((how->order > 1 && how->prefilters) || how->gives_coefficients || how->matrix ||
             how->shift || how->along || how->dst_start)
        CLF_FAIL(error, CLF_ERROR_ARGUMENT,
                 "with given coordinates there is no prefilter, `matrix`, `shift`, `along` or "
                 "`dst_start`");
    else
        return true;
    return false;
}

clf_launch *clf_resample_at(const clf_resampling *how, const clf_array *src,
                            const clf_array *coordinates, clf_array *dst, clf_error **error) {
    if (!check_request(how, src, coordinates, dst, error))
        return NULL;
    clf_resample_task *op = calloc(1, sizeof *op);
    if (!clf_allocated(op, error))
        return NULL;
    clf_resampling flat = *how;
    flat.matrix = (const double[CLF_MAX_AXES]){0};
    if (!clf_resample_geometry_of(&flat, (clf_shape_view){src->axes, src->shape},
                                  (clf_shape_view){1, (size_t[]){1}}, &op->geometry, error) ||
        !clf_resample_task_init(op, src, dst, coordinates, error)) {
        free(op);
        return NULL;
    }
    op->task.steps = clf_array_elements_from(dst, 0);
    op->task.variant = choose_variant;
    op->task.plan = plan_tile;
    return clf_launch_from_task(&op->task, error);
}
