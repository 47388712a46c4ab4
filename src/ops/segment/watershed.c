/* The watershed, as a task. A band has whole slices along its volume's first axis. In each round
 * the devices find its basins. The first sends back the ridges between them, and the second paints
 * from a table that the host has made. */
#include "base/error.h"
#include "base/type.h"
#include "ops/segment/flood.h"
#include "ops/segment/forest.h"
#include "runtime/launch.h"
#include "runtime/tiles/accumulator.h"

#include "basins.cl.h"

#include <clfleet/watershed.h>
#include <math.h>
#include <stdlib.h>

#define MOST_SLICE ((size_t)1 << 27)

/* A band has room for so many ridges for each element. If that is too few, as for noise, the round
 * is run again with twice what was needed. */
#define USUAL_RIDGES (1.0 / 32)

/* Each round copies three arrays to a GPU, and a lane copies on one core. So even a small image has
 * several bands. */
#define LEAST_BANDS 8
#define LEAST_ELEMENTS (CLF_MIB / 4)

/* The elements that a work-item takes. */
#define CPU_CHUNK 65536
#define GPU_CHUNK 8

_Static_assert(sizeof(clf_basin_frame) <= sizeof((clf_pass){0}.frame), "a pass holds the frame");

/* The first three are read with a halo. */
enum {
    IMAGE,
    TIES,
    MASK,
    MARKERS,
    DST,
    ROLES
};

enum {
    COUNTS,
    NODES,
    BASINS
};

typedef struct {
    clf_array arrays[ROLES]; /* One that was not given has no storage. */
    unsigned axes, connectivity;
} request;

typedef struct {
    clf_band_task base;
    request asked;
    unsigned operands[ROLES], images; /* A role that was not given has the image's operand. */
    size_t slice; /* Its elements, which are the halo, or 0 if no volume is cut. */
    size_t face_entries;
    size_t entries; /* That each band has room for in the first round. */
    clf_table_starts table;
    clf_argument arguments[17];
} basin_task;

typedef struct {
    clf_accumulator accumulator;
    clf_flood *flood; /* NULL once it has given its table. */
    double ridges;    /* For each element, in the tile that most lacked room; or else 0. */
} flood_accumulator;

static size_t chunk_of(const clf_traits *device) {
    return device->shape == CLF_SHAPE_CPU ? CPU_CHUNK : GPU_CHUNK;
}

static clf_patch patch_of(const clf_traits *device) {
    return device->shape == CLF_SHAPE_CPU ? (clf_patch){512, 64, 1024} : (clf_patch){16, 16, 16};
}

static void measure_scratch(const basin_task *op, const clf_traits *device, size_t *bytes) {
    size_t elements = clf_bands_largest(&op->base.bands);
    bytes[COUNTS] = clf_forest_count_bytes(clf_divide_up(elements, chunk_of(device)));
    bytes[NODES] = elements * sizeof(clf_u32);
    bytes[BASINS] = op->table.starts ? 0 : bytes[NODES];
}

static clf_type type_of(const basin_task *op, unsigned role) {
    return op->asked.arrays[role].storage ? op->asked.arrays[role].type : CLF_U8;
}

static const char *choose_variant(const clf_task *task, const clf_traits *device,
                                  clf_variant *variant) {
    const basin_task *op = (const basin_task *)task;
    const char *refusal = clf_band_task_variant(&op->base, op->images, device, variant);
    static const char *const names[] = {"IMAGE", "TIE", "MASK", "LABEL"};
    variant->program.text = basins_source;
    for (unsigned role = 0; role <= MARKERS; role++)
        clf_add_bits_option(variant, names[role], type_of(op, role));
    clf_add_patch_options(variant, patch_of(device));
    clf_add_options(variant, " -DAXES=%u -DCONNECTIVITY=%u -DHAS_TIES=%d -DHAS_MASK=%d -DCHUNK=%zu",
                    op->asked.axes, op->asked.connectivity, op->operands[TIES] > 0,
                    op->operands[MASK] > 0, chunk_of(device));
    for (unsigned i = 0; i < op->operands[MARKERS]; i++)
        variant->buffers[i].fixed = 2 * op->slice * clf_type_size(task->operands[i].array.type);
    size_t scratch[BASINS + 1];
    measure_scratch(op, device, scratch);
    for (unsigned i = 0; i < CLF_COUNT(scratch); i++)
        variant->buffers[CLF_SCRATCH + i].per_step = scratch[i];
    /* An element may add 14 entries to the list, whose count has 32 bits. */
    size_t most_steps = UINT32_MAX / 16 / clf_max(clf_bands_largest(&op->base.bands), 1);
    variant->max_steps = clf_min(variant->max_steps, most_steps);
    if (op->table.starts)
        clf_table_variant(task, &op->table, variant);
    else
        variant->buffers[CLF_PARTIAL] =
            (clf_cost){.fixed = sizeof(clf_ridge), .per_step = op->entries * sizeof(clf_ridge)};
    return refusal;
}

static void plan_tile(const clf_task *task, const clf_traits *device, clf_range steps,
                      clf_tile_plan *plan) {
    const basin_task *op = (const basin_task *)task;
    const clf_bands *bands = &op->base.bands;
    clf_band_task_plan(&op->base, op->images, plan);
    clf_range own = clf_bands_elements(bands, steps);
    clf_range read = {clf_less(own.begin, op->slice),
                      clf_min(own.end + op->slice, clf_bands_pitch(bands, -1))};
    for (unsigned i = 0; i < op->operands[MARKERS]; i++) {
        plan->regions[i] = clf_region_of(read);
        clf_region_scale(&plan->regions[i], clf_type_size(task->operands[i].array.type));
    }
    measure_scratch(op, device, plan->scratch);
    for (unsigned i = 0; i <= BASINS; i++)
        plan->scratch[i] *= clf_range_size(steps);

    size_t elements = clf_bands_largest(bands), chunks = clf_divide_up(elements, chunk_of(device));
    const clf_basin_frame frame = {clf_band_task_frame(&op->base, plan),
                                   clf_forest_counts(chunks, plan),
                                   (int)elements,
                                   (int)op->slice,
                                   (int)(own.begin - read.begin),
                                   (int)op->face_entries,
                                   (clf_u32)(op->entries * clf_range_size(steps))};
    clf_band_pass(plan, device, CLF_BAND_KERNEL("descend", op->arguments), chunks, &frame,
                  sizeof frame);
    clf_forest_scan(plan, device, frame.counts, op->table.starts);
    clf_band_pass(plan, device,
                  CLF_BAND_KERNEL(op->table.starts ? "paint" : "resolve", op->arguments),
                  device->shape == CLF_SHAPE_CPU ? chunks : elements, &frame, sizeof frame);
    if (op->table.starts) {
        clf_table_plan(task, &op->table, plan);
        return;
    }
    clf_begin_list(plan, device, sizeof(clf_ridge), frame.most_entries,
                   op->face_entries * clf_range_size(steps));
    clf_band_pass(plan, device, CLF_BAND_KERNEL("find_ridges", op->arguments),
                  clf_bands_patches(bands, patch_of(device)), &frame, sizeof frame);
}

static void clear_task(clf_task *task) {
    free(((basin_task *)task)->table.starts);
}

/* `table` is NULL in the first round. */
static basin_task *new_round(const request *asked, const clf_bands *bands, const clf_array *table,
                             clf_error **error) {
    static const char *const names[] = {"image", "ties", "mask", "markers", "dst"};
    basin_task *op = calloc(1, sizeof *op);
    if (!clf_allocated(op, error))
        return NULL;
    op->asked = *asked;
    size_t facts[3 + ROLES] = {asked->axes, asked->connectivity, table != NULL};
    clf_argument *next = op->arguments;
    for (unsigned role = 0; role < ROLES; role++) {
        const clf_array *array = &asked->arrays[role];
        clf_operand operand = {names[role], *array, .access = role == DST ? CLF_WRITE : CLF_READ};
        if (array->storage)
            op->operands[role] = clf_band_task_add(
                &op->base, role == DST && !table ? clf_later_output(names[role], array) : operand);
        facts[3 + role] = array->storage ? array->type + 1 : 0;
        next = clf_operand_arguments(next, op->operands[role]);
    }
    clf_task *task = &op->base.task;
    op->images = task->operand_count;
    if (table)
        clf_band_task_add(&op->base, clf_table_operand(table));
    next = clf_operand_arguments(next, table ? op->images : 0);
    for (unsigned buffer = CLF_PARTIAL; buffer <= CLF_SCRATCH + BASINS; buffer++)
        *next++ = (clf_argument){CLF_ARGUMENT_BUFFER, .buffer = buffer};
    *next = (clf_argument){CLF_ARGUMENT_FRAME, .size = sizeof(clf_basin_frame)};
    clf_band_task_init(&op->base, bands, "watershed", facts, CLF_COUNT(facts));
    int first_axis = (int)(CLF_BAND_AXES - asked->axes);
    bool is_cut = bands->axis == first_axis && bands->parts > 1;
    op->slice = is_cut ? clf_bands_pitch(bands, first_axis) : 0;
    op->face_entries = clf_divide_up((1 + op->slice) * sizeof(clf_u32), sizeof(clf_ridge));
    task->variant = choose_variant;
    task->plan = plan_tile;
    task->clear = clear_task;
    task->needs_continuation = !table;
    return op;
}

static basin_task *first_round(const request *asked, double ridges, clf_error **error) {
    const clf_array *image = &asked->arrays[IMAGE];
    clf_band_request wanted = {
        .axes = asked->axes,
        .bytes = 3 * sizeof(clf_u32) + (size_t)ceil(ridges * sizeof(clf_ridge)),
        .row_unit = 1,
        .elements =
            clf_min(clf_max(clf_array_elements_from(image, 0) / LEAST_BANDS, LEAST_ELEMENTS),
                    CLF_BAND_ELEMENTS),
        .face = clf_array_elements_from(image, image->axes + 1 - asked->axes),
        .last_axis = (int)(CLF_BAND_AXES - asked->axes)};
    for (unsigned role = 0; role < ROLES; role++)
        wanted.bytes += asked->arrays[role].storage ? clf_type_size(asked->arrays[role].type) : 0;
    wanted.bytes += clf_type_size(asked->arrays[DST].type);
    const clf_bands bands = clf_bands_choose(image, &wanted);
    basin_task *op = new_round(asked, &bands, NULL, error);
    if (op) {
        /* Each element of the first slice has a ridge for each neighbour in the band before. */
        static const size_t across[][3] = {{1}, {1, 3}, {1, 5, 9}};
        op->entries = op->face_entries +
                      op->slice * across[asked->axes - 1][asked->connectivity - 1] +
                      (size_t)ceil(ridges * (double)clf_bands_largest(&bands));
    }
    return op;
}

static bool add_ridges(clf_accumulator *accumulator, const clf_task *task, clf_range steps,
                       const void *partial, clf_error **error) {
    const basin_task *op = (const basin_task *)task;
    flood_accumulator *own = (flood_accumulator *)accumulator;
    size_t count = *(const uint32_t *)partial;
    if (count > op->entries * clf_range_size(steps)) {
        size_t elements = clf_range_size(steps) * clf_bands_largest(&op->base.bands);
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

static bool start_flood(flood_accumulator *own, const basin_task *op, clf_error **error) {
    clear(&own->accumulator);
    own->flood = clf_flood_new(op->base.task.steps, op->slice, op->face_entries, error);
    return own->flood != NULL;
}

static basin_task *second_round(flood_accumulator *own, const basin_task *op, clf_error **error) {
    const clf_array *dst = &op->asked.arrays[DST];
    size_t *starts = clf_flood_table_starts(own->flood, error), steps = op->base.task.steps;
    clf_array table;
    bool ok =
        starts &&
        clf_accumulator_new_table(&own->accumulator, dst->storage->fleet, dst->type, starts[steps],
                                  &table, error) &&
        clf_flood_fill(own->flood, starts, clf_type_size(dst->type), table.storage->host, error);
    basin_task *next = ok ? new_round(&op->asked, &op->base.bands, &table, error) : NULL;
    if (next)
        next->table = clf_table_starts_of(starts, steps);
    else
        free(starts);
    clear(&own->accumulator);
    return next;
}

static bool close_round(clf_accumulator *accumulator, const clf_task *task, clf_task **continuation,
                        clf_error **error) {
    const basin_task *op = (const basin_task *)task;
    flood_accumulator *own = (flood_accumulator *)accumulator;
    if (!own->flood)
        return true;
    bool repeats = own->ridges > 0;
    basin_task *next =
        repeats ? first_round(&op->asked, 2 * own->ridges, error) : second_round(own, op, error);
    clf_fleet *fleet = op->asked.arrays[IMAGE].storage->fleet;
    *continuation = next ? clf_task_seal(&next->base.task, fleet, error) : NULL;
    return *continuation && (!repeats || start_flood(own, next, error));
}

static clf_accumulator *new_accumulator(const clf_task *task, clf_error **error) {
    flood_accumulator *own = calloc(1, sizeof *own);
    if (!clf_allocated(own, error) || !start_flood(own, (const basin_task *)task, error)) {
        free(own);
        return NULL;
    }
    own->accumulator = (clf_accumulator){.add = add_ridges, .close = close_round, .clear = clear};
    return &own->accumulator;
}

static bool check_request(const request *asked, clf_error **error) {
    const clf_array *image = &asked->arrays[IMAGE], *markers = &asked->arrays[MARKERS];
    if (asked->connectivity < 1 || asked->connectivity > asked->axes)
        CLF_FAIL(error, CLF_ERROR_ARGUMENT, "`connectivity` must be from 1 to %u, not %u",
                 asked->axes, asked->connectivity);
    else if (clf_type_is_float(markers->type) || markers->type != asked->arrays[DST].type)
        CLF_FAIL(error, CLF_ERROR_ARGUMENT, "`markers` and `dst` must be integers of one type");
    else if (clf_array_elements_from(image, image->axes + 1 - asked->axes) > MOST_SLICE)
        CLF_FAIL(error, CLF_ERROR_UNSUPPORTED,
                 "for a watershed, a slice along the first axis may have %zu elements", MOST_SLICE);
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
    const request asked = {
        {*image, ties ? *ties : none, mask ? *mask : none, *markers, *dst}, axes, connectivity};
    basin_task *op = check_request(&asked, error) ? first_round(&asked, USUAL_RIDGES, error) : NULL;
    if (!op)
        return NULL;
    op->base.task.new_accumulator = new_accumulator;
    op->base.task.joint_refusal = "a watershed can't be run across processes";
    return clf_launch_from_task(&op->base.task, error);
}
