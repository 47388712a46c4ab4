/* The Euclidean distance transform, as a job. A band has whole slices along its volume's first
 * axis. If a volume has several bands, a first round finds where each has its first and last zeros,
 * from which the host tells each the nearest zeros outside it. Planes that are very large, or
 * fit no device, go in panels. */
#include "base/error.h"
#include "base/type.h"
#include "ops/segment/panels.h"
#include "runtime/launch.h"
#include "runtime/tiles/accumulator.h"

#include <clfleet/distance.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* It keeps a GPU's passes within a plan's. */
#define MOST_LENGTH ((size_t)1 << 30)

/* A work-item goes through all of a band's slices, so a thin array has many small bands. */
#define MOST_SLICES 4096

/* A larger plane would be a band by itself, and need as much table and more scratch than it has
 * output. Panels are quicker then. */
#define LARGE_PLANE (3 * CLF_BAND_ELEMENTS)

typedef struct {
    clf_accumulator accumulator;
    clf_array table; /* It has a slice of ends for each band of the last round. */
} ends_accumulator;

static const clf_array *table_of(clf_accumulator *accumulator) {
    return &((ends_accumulator *)accumulator)->table;
}

static void *ends_of(clf_accumulator *accumulator) {
    return table_of(accumulator)->storage->host;
}

/* Joins the ends of two parts of the same lines. Less 1, a 0 wraps round to the largest place. */
static void join_ends(clf_ends *to, const clf_ends *from, size_t count) {
    for (size_t i = 0; i < count; i++) {
        to[i].first = from[i].first - 1 < to[i].first - 1 ? from[i].first : to[i].first;
        to[i].last = from[i].last > to[i].last ? from[i].last : to[i].last;
    }
}

static bool add_ends(clf_accumulator *accumulator, const clf_task *task, clf_range steps,
                     const void *partial, clf_error **error) {
    (void)error;
    const clf_transform_task *op = (const clf_transform_task *)task;
    const clf_bands *parts = &op->base.bands, *bands = &op->transform.bands;
    size_t slice = clf_transform_slice(&op->transform);
    clf_ends *table = ends_of(accumulator);
    if (!op->transform.panel_elements) {
        memcpy(table + steps.begin * slice, partial, clf_range_size(steps) * slice * sizeof *table);
        return true;
    }
    for (size_t step = steps.begin; step < steps.end; step++) {
        const clf_band part = clf_band_at(parts, (clf_i64)step);
        clf_i64 band =
            part.origin[CLF_VOLUME] * bands->parts + part.origin[CLF_PLANE] / bands->size;
        join_ends(table + (size_t)band * slice + (size_t)part.start % slice,
                  (const clf_ends *)partial + (step - steps.begin) * clf_bands_largest(parts),
                  (size_t)part.extent[CLF_ROW] * (size_t)part.extent[CLF_COLUMN]);
    }
    return true;
}

static void take(clf_accumulator *accumulator, const clf_task *task, FILE *to) {
    (void)task;
    clf_accumulator_take_counts(ends_of(accumulator), table_of(accumulator)->shape[0], to);
}

static bool merge(clf_accumulator *accumulator, const clf_task *task, const void *taken,
                  size_t bytes, clf_error **error) {
    (void)task;
    size_t count = table_of(accumulator)->shape[0];
    if (bytes != count * sizeof(clf_ends))
        return clf_accumulator_refuse(error);
    join_ends(ends_of(accumulator), taken, count);
    return true;
}

/* Replaces the ends of each of a volume's bands by the first zero after it, and the last before. */
static void look_outside(clf_ends *table, size_t bands, size_t slice) {
    enum {
        BATCH = 1024
    };
    for (size_t from = 0; from < slice; from += BATCH) {
        clf_ends seen[BATCH] = {{0}};
        for (size_t band = 0; band < bands; band++) {
            clf_ends *down = table + band * slice + from,
                     *up = table + (bands - 1 - band) * slice + from;
            for (size_t i = 0; i < clf_min(BATCH, slice - from); i++) {
                clf_ends own = {up[i].first, down[i].last};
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
    const clf_transform_task *op = (const clf_transform_task *)task;
    const clf_transform *transform = &op->transform;
    if (!op->finds_ends)
        return true;
    size_t parts = (size_t)transform->bands.parts, slice = clf_transform_slice(transform);
    for (size_t band = 0; band < clf_bands_count(&transform->bands); band += parts)
        look_outside((clf_ends *)ends_of(accumulator) + band * slice, parts, slice);
    const clf_array *table = table_of(accumulator);
    clf_transform_task *next = transform->panel_elements
                                   ? clf_paneled_round(transform, table, error)
                                   : clf_whole_round(transform, table, error);
    *continuation = next ? clf_task_seal(&next->base.task, table->storage->fleet, error) : NULL;
    return *continuation != NULL;
}

static clf_accumulator *new_accumulator(const clf_task *task, clf_error **error) {
    const clf_transform *transform = &((const clf_transform_task *)task)->transform;
    ends_accumulator *own = malloc(sizeof *own);
    if (!clf_allocated(own, error))
        return NULL;
    own->accumulator =
        (clf_accumulator){.add = add_ends, .close = close_round, .take = take, .merge = merge};
    size_t count = clf_bands_count(&transform->bands) * clf_transform_slice(transform);
    if (clf_accumulator_new_table(&own->accumulator, task->operands[0].array.storage->fleet,
                                  CLF_U64, count, &own->table, error))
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

/* The most of a device's memory that an element takes. */
static size_t element_bytes(const clf_transform *transform) {
    size_t bytes = 2 * sizeof(cl_int) + CLF_PARABOLA_BYTES + sizeof(clf_ends);
    for (unsigned i = 0; i < transform->image_count; i++)
        bytes += clf_type_size(transform->images[i].type);
    return bytes;
}

/* A volume of one axis is taken for a column. */
static clf_bands choose_bands(const clf_transform *transform, unsigned axes) {
    clf_array shape = transform->images[0];
    if (axes == 1) {
        size_t length = shape.shape[shape.axes - 1];
        size_t volumes = clf_array_elements_from(&shape, 0) / clf_max(length, 1);
        shape = (clf_array){shape.storage, .axes = 3, .shape = {volumes, length, 1}};
    }
    clf_band_request request = {.axes = (unsigned)(CLF_BAND_AXES - transform->first_axis),
                                .bytes = element_bytes(transform),
                                .row_unit = 1,
                                .last_axis = transform->first_axis,
                                .most_places = MOST_SLICES};
    request.face = clf_array_elements_from(&shape, shape.axes + 1 - request.axes);
    return clf_bands_choose(&shape, &request);
}

/* Sets the transform's panels and its bands, and returns the bands of the first round. The host
 * has a slice of the table for each band, and of a stream a few whole bands. This depth makes the
 * sum of those about the least. */
static clf_bands choose_panels(clf_transform *transform) {
    const clf_array *src = &transform->images[0];
    clf_bands *bands = &transform->bands;
    size_t depth = (size_t)bands->shape[CLF_PLANE];
    size_t size = clf_min((size_t)ceil(sqrt((double)depth / 2)), MOST_SLICES);
    bands->axis = CLF_PLANE;
    bands->size = (int)size;
    bands->parts = (clf_i64)clf_divide_up(depth, size);
    size_t fitting = clf_band_room(src->storage->fleet) / element_bytes(transform);
    transform->panel_elements = clf_max(clf_min(fitting, CLF_BAND_ELEMENTS), 1);
    const clf_band_request request = {
        .axes = 3,
        .bytes = clf_type_size(src->type) + sizeof(clf_ends),
        .row_unit = 1,
        .last_axis = CLF_COLUMN,
        .elements = clf_min(clf_transform_slice(transform), CLF_BAND_ELEMENTS)};
    return clf_bands_choose(src, &request);
}

/* A picture's slice is one line, which panels could not cut. */
static bool allows_panels(const clf_transform *transform) {
    const clf_i64 *shape = transform->bands.shape;
    return transform->first_axis == CLF_PLANE && clf_bands_count(&transform->bands) &&
           (size_t)(shape[CLF_PLANE] * shape[CLF_ROW]) <= CLF_MOST_PANELED_ROWS;
}

static clf_transform_task *first_round(clf_transform *transform, clf_error **error) {
    clf_transform_task *op = clf_whole_round(transform, NULL, error);
    if (!op)
        return NULL;
    clf_bands bands = transform->bands;
    bool is_cut = bands.axis == transform->first_axis && bands.parts > 1;
    size_t table_bytes = is_cut ? clf_transform_slice(transform) * sizeof(clf_ends) : 0;
    bool is_large = is_cut && clf_transform_slice(transform) > LARGE_PLANE;
    if (allows_panels(transform) && (is_large || !clf_band_task_fits(&op->base, table_bytes)))
        bands = choose_panels(transform);
    else if (!is_cut)
        return op;
    free(op);
    op = clf_ends_round(transform, &bands, error);
    if (op) {
        op->base.task.new_accumulator = new_accumulator;
        op->base.task.needs_continuation = true;
    }
    return op;
}

clf_launch *clf_distance(const clf_array *src, clf_array *dst, clf_array *indices, unsigned axes,
                         const double *sampling, clf_error **error) {
    if (!clf_given(src, "src", error) || !clf_check_volume(src, axes, error) ||
        !check_outputs(src, dst, indices, axes, error) || !check_axes(src, axes, sampling, error))
        return NULL;
    clf_transform transform = {.indices = indices ? axes : 0,
                               .first_axis = axes == 3 ? CLF_PLANE : CLF_ROW,
                               .has_distances = dst,
                               .sampling = {1, 1, 1, 1}};
    for (unsigned i = 0; sampling && i < axes; i++) {
        transform.sampling[transform.first_axis + (int)i] = sampling[i];
        transform.is_sampled |= sampling[i] != 1;
    }
    transform.images[transform.image_count++] = *src;
    if (dst)
        transform.images[transform.image_count++] = *dst;
    for (size_t i = 0; i < transform.indices; i++) {
        size_t bytes = clf_array_elements_from(src, 0) * sizeof(cl_int),
               begin = indices->bytes.begin;
        clf_array *part = &transform.images[transform.image_count++];
        *part = *indices;
        part->bytes = (clf_range){begin + i * bytes, begin + (i + 1) * bytes};
    }
    transform.bands = choose_bands(&transform, axes);
    clf_transform_task *op = first_round(&transform, error);
    return op ? clf_launch_from_task(&op->base.task, error) : NULL;
}
