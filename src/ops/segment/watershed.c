/* The watershed, as a job. A band has whole slices along its volume's first axis, and if those fit
 * no device the steps are blocks. In each round the devices find the basins. The first sends back
 * the ridges between them, and the second paints from a table that the host has made. */
#include "base/error.h"
#include "base/type.h"
#include "ops/segment/basins.h"
#include "runtime/launch.h"
#include "runtime/tiles/accumulator.h"

#include <clfleet/watershed.h>
#include <math.h>
#include <stdlib.h>

/* A step has room for so many ridges for each element. If that is too few, as for noise, the round
 * is run again with twice what was needed. */
#define USUAL_RIDGES (1.0 / 32)

typedef struct {
    clf_accumulator accumulator;
    clf_flood *flood; /* NULL once it has given its table. */
    double ridges;    /* For each element, in the tile that most lacked room; or else 0. */
} flood_accumulator;

/* A stream can't be read or written by blocks. A round that would do so is given no steps, and the
 * next has copies of the streams in host memory. */
static bool needs_copies(const clf_basin_task *op) {
    bool has_stream = false;
    for (const clf_array *array = op->asked.arrays; array < op->asked.arrays + CLF_ROLES; array++)
        has_stream |= array->storage && clf_storage_is_stream(array->storage);
    return has_stream && op->seams.in_blocks;
}

static clf_basin_task *first_round(const clf_basin_request *asked, double ridges,
                                   clf_error **error) {
    clf_basin_task *op = clf_ridge_round(asked, ridges, error);
    if (op && needs_copies(op))
        op->base.task.steps = 0;
    return op;
}

static clf_basin_task *round_on_copies(flood_accumulator *own, const clf_basin_task *op,
                                       clf_error **error) {
    clf_basin_request asked = op->asked;
    for (unsigned role = 0; role < CLF_ROLES; role++) {
        clf_array *array = &asked.arrays[role], copy;
        if (!array->storage || !clf_storage_is_stream(array->storage))
            continue;
        if (!clf_accumulator_new_table(&own->accumulator, array->storage->fleet, array->type,
                                       clf_array_elements_from(array, 0), &copy, error))
            return NULL;
        asked.streams[role] = *array;
        array->storage = copy.storage;
        array->bytes = copy.bytes;
    }
    return clf_ridge_round(&asked, op->ridges, error);
}

static bool add_ridges(clf_accumulator *accumulator, const clf_task *task, clf_range steps,
                       const void *partial, clf_error **error) {
    const clf_basin_task *op = (const clf_basin_task *)task;
    flood_accumulator *own = (flood_accumulator *)accumulator;
    size_t count = *(const uint32_t *)partial;
    if (count > op->entries * clf_range_size(steps)) {
        size_t elements = clf_range_size(steps) * clf_basin_step_elements(op);
        own->ridges = fmax(own->ridges, (double)count / (double)elements);
    }
    return own->ridges > 0 ||
           clf_flood_add(own->flood, steps, (const clf_ridge *)partial + 1, count, error);
}

static void clear(clf_accumulator *accumulator) {
    flood_accumulator *own = (flood_accumulator *)accumulator;
    clf_flood_free(own->flood);
    own->flood = NULL;
    own->ridges = 0;
}

static bool start_flood(flood_accumulator *own, const clf_basin_task *op, clf_error **error) {
    clear(&own->accumulator);
    own->flood = clf_flood_new(op->base.task.steps, &op->seams, error);
    return own->flood != NULL;
}

static clf_basin_task *second_round(flood_accumulator *own, const clf_basin_task *op,
                                    clf_error **error) {
    const clf_array *dst = &op->asked.arrays[CLF_FLOODED];
    size_t *starts = clf_flood_table_starts(own->flood, error), steps = op->base.task.steps;
    clf_array table;
    bool ok =
        starts &&
        clf_accumulator_new_table(&own->accumulator, dst->storage->fleet, dst->type, starts[steps],
                                  &table, error) &&
        clf_flood_fill(own->flood, starts, clf_type_size(dst->type), table.storage->host, error);
    clf_basin_task *next = ok ? clf_paint_round(op, &table, starts, error) : NULL;
    if (!next)
        free(starts);
    clear(&own->accumulator);
    return next;
}

static bool close_round(clf_accumulator *accumulator, const clf_task *task, clf_task **continuation,
                        clf_error **error) {
    const clf_basin_task *op = (const clf_basin_task *)task;
    flood_accumulator *own = (flood_accumulator *)accumulator;
    if (!own->flood)
        return true;
    bool repeats = needs_copies(op) || own->ridges > 0;
    clf_basin_task *next = needs_copies(op) ? round_on_copies(own, op, error)
                           : repeats        ? first_round(&op->asked, 2 * own->ridges, error)
                                            : second_round(own, op, error);
    clf_fleet *fleet = op->asked.arrays[CLF_IMAGE].storage->fleet;
    *continuation = next ? clf_task_seal(&next->base.task, fleet, error) : NULL;
    return *continuation && (!repeats || start_flood(own, next, error));
}

static clf_accumulator *new_accumulator(const clf_task *task, clf_error **error) {
    flood_accumulator *own = calloc(1, sizeof *own);
    if (!clf_allocated(own, error) || !start_flood(own, (const clf_basin_task *)task, error)) {
        free(own);
        return NULL;
    }
    own->accumulator = (clf_accumulator){.add = add_ridges, .close = close_round, .clear = clear};
    return &own->accumulator;
}

static bool check_request(const clf_basin_request *asked, clf_error **error) {
    const clf_array *markers = &asked->arrays[CLF_MARKERS];
    if (asked->connectivity < 1 || asked->connectivity > asked->axes)
        CLF_FAIL(error, CLF_ERROR_ARGUMENT, "`connectivity` must be from 1 to %u, not %u",
                 asked->axes, asked->connectivity);
    else if (clf_type_is_float(markers->type) || markers->type != asked->arrays[CLF_FLOODED].type)
        CLF_FAIL(error, CLF_ERROR_ARGUMENT, "`markers` and `dst` must be integers of one type");
    else
        return true;
    return false;
}

clf_launch *clf_watershed(const clf_array *image, const clf_array *markers, const clf_array *mask,
                          const clf_array *ties, clf_array *dst, unsigned axes,
                          unsigned connectivity, clf_error **error) {
    if (!clf_given(image, "image", error) || !clf_given(markers, "markers", error) ||
        !clf_given(dst, "dst", error) || !clf_check_volume(image, axes, error) ||
        !clf_check_same_shape("image", image, "markers", markers, error) ||
        !clf_check_same_shape("image", image, "mask", mask, error) ||
        !clf_check_same_shape("image", image, "ties", ties, error) ||
        !clf_check_same_shape("image", image, "dst", dst, error))
        return NULL;
    const clf_array none = {0};
    const clf_basin_request asked = {
        {*image, ties ? *ties : none, mask ? *mask : none, *markers, *dst},
        .axes = axes,
        .connectivity = connectivity};
    clf_basin_task *op =
        check_request(&asked, error) ? first_round(&asked, USUAL_RIDGES, error) : NULL;
    if (!op)
        return NULL;
    op->base.task.new_accumulator = new_accumulator;
    op->base.task.joint_refusal = "a watershed can't be run across processes";
    return clf_launch_from_task(&op->base.task, error);
}
