#include "ops/segment/basins.h"

#include "base/error.h"
#include "base/type.h"
#include "ops/segment/forest.h"

#include "basins.cl.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Kernels count a band's elements in 30 bits, and its ridges in 32. */
#define MOST_SLICE ((size_t)1 << 27)

/* Each element may add so many entries to the list: for its earlier neighbours, and its marker. */
#define MOST_ENTRIES 14

/* Each round copies three arrays to a GPU, and a lane copies on one core. So even a small image has
 * several bands. */
#define LEAST_BANDS 8
#define LEAST_ELEMENTS (CLF_MIB / 4)

/* The elements that a work-item takes. */
#define CPU_CHUNK 65536
#define GPU_CHUNK 8

_Static_assert(sizeof(clf_basin_frame) <= sizeof((clf_pass){0}.frame), "a pass holds the frame");

enum {
    COUNTS,
    NODES,
    BASINS
};

static size_t chunk_of(const clf_traits *device) {
    return device->shape == CLF_SHAPE_CPU ? CPU_CHUNK : GPU_CHUNK;
}

static clf_patch patch_of(const clf_traits *device) {
    return device->shape == CLF_SHAPE_CPU ? (clf_patch){512, 64, 1024} : (clf_patch){16, 16, 16};
}

static void measure_scratch(const clf_basin_task *op, const clf_traits *device, size_t *bytes) {
    size_t elements = clf_bands_largest(&op->base.bands);
    bytes[COUNTS] = clf_forest_count_bytes(clf_divide_up(elements, chunk_of(device)));
    bytes[NODES] = elements * sizeof(clf_u32);
    bytes[BASINS] = op->table.starts ? 0 : bytes[NODES];
}

static clf_type type_of(const clf_basin_task *op, unsigned role) {
    return op->asked.arrays[role].storage ? op->asked.arrays[role].type : CLF_U8;
}

/* The elements that a band reads on each side. */
static size_t halo_of(const clf_basin_task *op) {
    return op->seams.in_blocks ? 0 : op->seams.face_elements;
}

static const char *choose_variant(const clf_task *task, const clf_traits *device,
                                  clf_variant *variant) {
    const clf_basin_task *op = (const clf_basin_task *)task;
    const char *refusal = clf_band_task_variant(&op->base, op->images, device, variant);
    static const char *const names[] = {"IMAGE", "TIE", "MASK", "LABEL"};
    variant->program.text = basins_source;
    for (unsigned role = 0; role <= CLF_MARKERS; role++)
        clf_add_bits_option(variant, names[role], type_of(op, role));
    clf_add_patch_options(variant, patch_of(device));
    clf_add_options(variant, " -DAXES=%u -DCONNECTIVITY=%u -DHAS_TIES=%d -DHAS_MASK=%d -DCHUNK=%zu",
                    op->asked.axes, op->asked.connectivity, op->operands[CLF_TIES] > 0,
                    op->operands[CLF_MASK] > 0, chunk_of(device));
    clf_add_options(variant, " -DIN_BLOCKS=%d", op->seams.in_blocks);
    for (unsigned i = 0; i < op->operands[CLF_MARKERS]; i++)
        variant->buffers[i].fixed = 2 * halo_of(op) * clf_type_size(task->operands[i].array.type);
    size_t scratch[BASINS + 1];
    measure_scratch(op, device, scratch);
    for (unsigned i = 0; i < CLF_COUNT(scratch); i++)
        variant->buffers[CLF_SCRATCH + i].per_step = scratch[i];
    /* The list's count has 32 bits, and two blocks are not one region. */
    size_t most_steps =
        UINT32_MAX / (MOST_ENTRIES + 2) / clf_max(clf_bands_largest(&op->base.bands), 1);
    variant->max_steps = op->seams.in_blocks ? 1 : clf_min(variant->max_steps, most_steps);
    if (op->table.starts)
        clf_table_variant(task, &op->table, variant);
    else
        variant->buffers[CLF_PARTIAL] =
            (clf_cost){.fixed = sizeof(clf_ridge), .per_step = op->entries * sizeof(clf_ridge)};
    return refusal;
}

/* These two set the images' regions, and where the frame says that they are. */
static void plan_bands(const clf_basin_task *op, clf_tile_plan *plan, clf_basin_frame *frame) {
    const clf_bands *bands = &op->base.bands;
    clf_band_task_plan(&op->base, op->images, plan);
    clf_range own = clf_bands_elements(bands, plan->steps);
    clf_range read = {clf_less(own.begin, halo_of(op)),
                      clf_min(own.end + halo_of(op), clf_bands_pitch(bands, -1))};
    for (unsigned i = 0; i < op->operands[CLF_MARKERS]; i++) {
        plan->regions[i] = clf_region_of(read);
        clf_region_scale(&plan->regions[i], clf_type_size(op->base.task.operands[i].array.type));
    }
    frame->tile = clf_band_task_frame(&op->base, plan);
    frame->lead = (int)(own.begin - read.begin);
}

static void plan_block(const clf_basin_task *op, clf_tile_plan *plan, clf_basin_frame *frame) {
    const clf_blocks *blocks = &op->seams.blocks;
    for (unsigned i = 0; i < op->images; i++) {
        const clf_operand *operand = &op->base.task.operands[i];
        if (operand->untiled)
            continue;
        plan->regions[i] = clf_block_region(blocks, plan->steps.begin, operand->access == CLF_READ);
        clf_region_scale(&plan->regions[i], clf_type_size(operand->array.type));
    }
    frame->tile.first = (clf_i64)plan->steps.begin;
    memcpy(frame->tile.bands.shape + CLF_PLANE, blocks->lengths, sizeof blocks->lengths);
    memcpy(frame->block_size, blocks->size, sizeof blocks->size);
}

static void plan_tile(const clf_task *task, const clf_traits *device, clf_range steps,
                      clf_tile_plan *plan) {
    const clf_basin_task *op = (const clf_basin_task *)task;
    const clf_bands *bands = &op->base.bands;
    measure_scratch(op, device, plan->scratch);
    for (unsigned i = 0; i <= BASINS; i++)
        plan->scratch[i] *= clf_range_size(steps);

    size_t elements = clf_bands_largest(bands), chunks = clf_divide_up(elements, chunk_of(device));
    clf_basin_frame frame = {.counts = clf_forest_counts(chunks, plan),
                             .elements = (int)elements,
                             .slice = (int)halo_of(op),
                             .face_entries = (int)clf_face_entries(&op->seams),
                             .most_entries = (clf_u32)(op->entries * clf_range_size(steps))};
    (op->seams.in_blocks ? plan_block : plan_bands)(op, plan, &frame);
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
                   clf_face_entries(&op->seams) * clf_range_size(steps));
    clf_band_pass(plan, device, CLF_BAND_KERNEL("find_ridges", op->arguments),
                  clf_bands_patches(bands, patch_of(device)), &frame, sizeof frame);
}

static void clear_task(clf_task *task) {
    free(((clf_basin_task *)task)->table.starts);
}

static const char *const role_names[] = {"image", "ties", "mask", "markers", "dst"};

/* The kernels need a block packed, which it would not be in a slab or in a wrap of its array. */
static clf_operand operand_for(const clf_basin_task *op, unsigned role, bool paints) {
    const clf_array *array = &op->asked.arrays[role];
    bool is_read = role != CLF_FLOODED, in_blocks = op->seams.in_blocks;
    if (!is_read && !paints)
        return clf_later_output(role_names[role], array);
    return (clf_operand){role_names[role], *array, is_read ? CLF_READ : CLF_WRITE,
                         .isolated = in_blocks && is_read, .off_slab = in_blocks};
}

static void copy_streams(clf_basin_task *op, bool paints) {
    clf_task *task = &op->base.task;
    for (unsigned role = 0; role < CLF_ROLES; role++) {
        clf_array *stream = &op->asked.streams[role];
        if (!stream->storage || paints != (role == CLF_FLOODED))
            continue;
        unsigned own = op->operands[role];
        unsigned other = clf_band_task_add(&op->base, (clf_operand){role_names[role], *stream,
                                                                    paints ? CLF_WRITE : CLF_READ,
                                                                    .untiled = true});
        task->copies[task->copy_count++] = (clf_copy){
            paints ? own : other, paints ? other : own, {0, clf_range_size(stream->bytes)}, paints};
        *stream = (clf_array){0};
    }
}

/* `table` is NULL in the first round. */
static clf_basin_task *new_round(const clf_basin_request *asked, const clf_bands *bands,
                                 const clf_seam_layout *seams, const clf_array *table,
                                 clf_error **error) {
    clf_basin_task *op = calloc(1, sizeof *op);
    if (!clf_allocated(op, error))
        return NULL;
    op->asked = *asked;
    op->seams = *seams;
    size_t facts[4 + CLF_ROLES] = {asked->axes, asked->connectivity, table != NULL,
                                   seams->in_blocks};
    clf_argument *next = op->arguments;
    for (unsigned role = 0; role < CLF_ROLES; role++) {
        const clf_array *array = &asked->arrays[role];
        if (array->storage)
            op->operands[role] = clf_band_task_add(&op->base, operand_for(op, role, table));
        facts[4 + role] = array->storage ? array->type + 1 : 0;
        next = clf_operand_arguments(next, op->operands[role]);
    }
    clf_task *task = &op->base.task;
    op->images = task->operand_count;
    copy_streams(op, table);
    next = clf_operand_arguments(
        next, table ? clf_band_task_add(&op->base, clf_table_operand(table)) : 0);
    for (unsigned buffer = CLF_PARTIAL; buffer <= CLF_SCRATCH + BASINS; buffer++)
        *next++ = (clf_argument){CLF_ARGUMENT_BUFFER, .buffer = buffer};
    *next = (clf_argument){CLF_ARGUMENT_FRAME, .size = sizeof(clf_basin_frame)};
    clf_band_task_init(&op->base, bands, "watershed", facts, CLF_COUNT(facts));
    if (seams->in_blocks) {
        const clf_array *image = &asked->arrays[CLF_IMAGE];
        size_t elements = clf_array_elements_from(image, 0);
        task->steps = elements / clf_array_elements_from(image, image->axes - asked->axes) *
                      clf_blocks_count(&seams->blocks);
        task->work = (double)elements;
    }
    task->variant = choose_variant;
    task->plan = plan_tile;
    task->clear = clear_task;
    task->needs_continuation = !table;
    return op;
}

size_t clf_basin_step_elements(const clf_basin_task *op) {
    return op->seams.in_blocks ? clf_blocks_largest(&op->seams.blocks)
                               : clf_bands_largest(&op->base.bands);
}

/* The entries that a step of so many `elements` has room for. Each element on one side of a seam
 * has a ridge for each neighbour on the other. A block has one seam to report for two faces. */
static size_t count_entries(const clf_basin_request *asked, const clf_seam_layout *seams,
                            size_t elements, double ridges) {
    static const size_t across[][3] = {{1}, {1, 3}, {1, 5, 9}};
    size_t seam = seams->face_elements / (seams->in_blocks ? 2 : 1);
    size_t expected = seam * across[asked->axes - 1][asked->connectivity - 1] +
                      (size_t)ceil(ridges * (double)elements);
    return clf_face_entries(seams) + clf_min(expected, MOST_ENTRIES * elements);
}

/* The most of a device's memory that an element takes, apart from its ridges. */
static size_t element_bytes(const clf_basin_request *asked) {
    size_t bytes = 3 * sizeof(clf_u32) + clf_type_size(asked->arrays[CLF_FLOODED].type);
    for (unsigned role = 0; role < CLF_ROLES; role++)
        bytes += asked->arrays[role].storage ? clf_type_size(asked->arrays[role].type) : 0;
    return bytes;
}

static clf_bands choose_bands(const clf_basin_request *asked, double ridges,
                              clf_seam_layout *seams) {
    const clf_array *image = &asked->arrays[CLF_IMAGE];
    const clf_band_request wanted = {
        .axes = asked->axes,
        .bytes = element_bytes(asked) + (size_t)ceil(ridges * sizeof(clf_ridge)),
        .row_unit = 1,
        .elements =
            clf_min(clf_max(clf_array_elements_from(image, 0) / LEAST_BANDS, LEAST_ELEMENTS),
                    CLF_BAND_ELEMENTS),
        .face = clf_array_elements_from(image, image->axes + 1 - asked->axes),
        .last_axis = (int)(CLF_BAND_AXES - asked->axes)};
    const clf_bands bands = clf_bands_choose(image, &wanted);
    bool is_cut = bands.axis == wanted.last_axis && bands.parts > 1;
    *seams = (clf_seam_layout){.face_elements = is_cut ? wanted.face : 0};
    return bands;
}

/* `whole` has the array's shape. */
static clf_bands choose_blocks(const clf_basin_request *asked, double ridges,
                               const clf_bands *whole, clf_seam_layout *seams) {
    size_t room = clf_band_room(asked->arrays[CLF_IMAGE].storage->fleet);
    *seams = (clf_seam_layout){.in_blocks = true};
    clf_blocks *blocks = &seams->blocks;
    for (int axis = 0; axis < 3; axis++) {
        blocks->lengths[axis] = whole->shape[CLF_PLANE + axis];
        blocks->size[axis] = (int)clf_min((size_t)blocks->lengths[axis], CLF_BAND_ELEMENTS);
    }
    while (clf_blocks_largest(blocks) > CLF_BAND_ELEMENTS)
        clf_blocks_halve(blocks);
    for (;;) {
        const clf_bands held = clf_blocks_as_band(blocks);
        seams->face_elements = clf_blocks_face_elements(blocks);
        size_t entries = count_entries(asked, seams, clf_blocks_largest(blocks), ridges);
        size_t bytes =
            clf_bands_largest(&held) * element_bytes(asked) + entries * sizeof(clf_ridge);
        if (bytes <= room || !clf_blocks_halve(blocks))
            return held;
    }
}

static clf_basin_task *new_ridge_round(const clf_basin_request *asked, const clf_bands *bands,
                                       const clf_seam_layout *seams, double ridges,
                                       clf_error **error) {
    clf_basin_task *op = new_round(asked, bands, seams, NULL, error);
    if (op) {
        op->ridges = ridges;
        op->entries = count_entries(asked, seams, clf_basin_step_elements(op), ridges);
    }
    return op;
}

/* The last round has a label for each element, and at most as many in its table. */
static bool suits_devices(const clf_basin_task *op) {
    size_t labels = clf_basin_step_elements(op) * clf_type_size(type_of(op, CLF_FLOODED));
    return !op->base.task.steps ||
           (clf_basin_step_elements(op) <= MOST_SLICE && clf_band_task_fits(&op->base, 2 * labels));
}

clf_basin_task *clf_ridge_round(const clf_basin_request *asked, double ridges, clf_error **error) {
    clf_seam_layout seams;
    clf_bands bands = choose_bands(asked, ridges, &seams);
    clf_basin_task *op = new_ridge_round(asked, &bands, &seams, ridges, error);
    if (!op || suits_devices(op))
        return op;
    free(op);
    bands = choose_blocks(asked, ridges, &bands, &seams);
    return new_ridge_round(asked, &bands, &seams, ridges, error);
}

clf_basin_task *clf_paint_round(const clf_basin_task *last, const clf_array *table, size_t *starts,
                                clf_error **error) {
    clf_basin_task *op = new_round(&last->asked, &last->base.bands, &last->seams, table, error);
    if (op)
        op->table = clf_table_starts_of(starts, op->base.task.steps);
    return op;
}
