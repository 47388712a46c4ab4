#include "ops/segment/components.h"

#include "base/error.h"
#include "base/type.h"
#include "ops/segment/forest.h"

#include "components.cl.h"

#include <stdlib.h>

/* The words that a CPU's work-item takes. On a GPU, so many work-items paint so many words. */
#define CPU_CHUNK 256
#define GPU_PAINTERS 8
#define GPU_PAINTED 2

/* At least the size of a `word` in components.cl. */
#define WORD_BYTES 24

_Static_assert(sizeof(clf_component_frame) <= sizeof((clf_pass){0}.frame), "a pass holds it");
_Static_assert(CLF_BAND_ROW_UNIT % CLF_WORD_BITS == 0, "a part of a row is whole words");

enum {
    COUNTS,
    WORDS,
    NODES
};

bool clf_links_cross(int links, int axis) {
    static const int crossing[] = {[CLF_PLANE] = CLF_LINKS_ACROSS_PLANES,
                                   [CLF_ROW] = CLF_LINKS_ACROSS_ROWS,
                                   [CLF_COLUMN] = CLF_LINKS_ACROSS_COLUMNS};
    return links & crossing[axis];
}

static const clf_component_task *components_of(const clf_task *task) {
    return (const clf_component_task *)task;
}

static size_t chunk_of(const clf_traits *device) {
    return device->shape == CLF_SHAPE_CPU ? CPU_CHUNK : 1;
}

static size_t painters_of(const clf_traits *device) {
    return device->shape == CLF_SHAPE_CPU ? 1 : GPU_PAINTERS;
}

static size_t painted_of(const clf_traits *device) {
    return device->shape == CLF_SHAPE_CPU ? CPU_CHUNK : GPU_PAINTED;
}

static size_t run_bytes(int links) {
    return (size_t)clf_most_runs(links) * sizeof(clf_u32);
}

size_t clf_components_partial_bytes(const clf_component_task *op) {
    size_t words = (size_t)clf_face_count(op->words, op->face);
    return sizeof(clf_face_word) + words * (sizeof(clf_face_word) + run_bytes(op->rule.links));
}

/* The bytes of each kind of scratch, for one band. */
static void measure_scratch(const clf_component_task *op, const clf_traits *device, size_t *bytes) {
    size_t words = (size_t)op->words, chunks = clf_divide_up(words, chunk_of(device));
    bytes[WORDS] = words * WORD_BYTES;
    bytes[NODES] = words * run_bytes(op->rule.links);
    bytes[COUNTS] = clf_forest_count_bytes(chunks);
}

static const char *choose_variant(const clf_task *task, const clf_traits *device,
                                  clf_variant *variant) {
    const clf_component_task *op = components_of(task);
    const clf_operand *operands = task->operands;
    const char *refusal = clf_band_task_variant(&op->base, op->images, device, variant);
    bool has_mask = op->images > CLF_COMPONENTS_MASK;
    clf_type dst = operands[CLF_COMPONENTS_DST].array.type;
    variant->program.text = components_source;
    clf_add_options(variant, " -DMODE=%d -DHAS_MASK=%d -DCHUNK=%zu -DPAINTERS=%zu -DPAINTED=%zu",
                    op->rule.mode, has_mask, chunk_of(device), painters_of(device),
                    painted_of(device));
    clf_add_bits_option(variant, "SRC", operands[CLF_COMPONENTS_SRC].array.type);
    clf_add_bits_option(variant, "DST", dst);
    clf_add_bits_option(variant, "MASK",
                        has_mask ? operands[CLF_COMPONENTS_MASK].array.type : CLF_U8);
    size_t scratch[NODES + 1];
    measure_scratch(op, device, scratch);
    for (unsigned i = 0; i < CLF_COUNT(scratch); i++)
        variant->buffers[CLF_SCRATCH + i].per_step = scratch[i];
    /* A tile of thin rows has more words than its elements would suggest. */
    variant->max_steps = clf_min(variant->max_steps, INT32_MAX / clf_max(scratch[NODES], 1));
    if (op->table.starts)
        clf_table_variant(task, &op->table, variant);
    else
        variant->buffers[CLF_PARTIAL].per_step = clf_components_partial_bytes(op);
    return refusal;
}

static void add_pass(const clf_component_task *op, const clf_traits *device, const char *kernel,
                     size_t items, const clf_component_frame *frame, clf_tile_plan *plan) {
    clf_band_pass(plan, device, CLF_BAND_KERNEL(kernel, op->arguments), items, frame,
                  sizeof *frame);
}

static void plan_tile(const clf_task *task, const clf_traits *device, clf_range steps,
                      clf_tile_plan *plan) {
    const clf_component_task *op = components_of(task);
    clf_band_task_plan(&op->base, op->images, plan);
    measure_scratch(op, device, plan->scratch);
    for (unsigned i = 0; i <= NODES; i++)
        plan->scratch[i] *= clf_range_size(steps);

    size_t items = clf_divide_up((size_t)op->words, chunk_of(device));
    const clf_component_frame frame = {
        .tile = clf_band_task_frame(&op->base, plan),
        .links = op->rule.links,
        .seeds_border = op->rule.seeds_border,
        .value = op->rule.value,
        .words = op->words,
        .face = op->face,
        .has_table = op->table.starts != NULL,
        .counts = clf_forest_counts(items, plan),
        .partial_words = (int)(clf_components_partial_bytes(op) / sizeof(clf_face_word))};
    add_pass(op, device, "pack", items, &frame, plan);
    add_pass(op, device, "unite", items, &frame, plan);
    add_pass(op, device, "number", items, &frame, plan);
    clf_forest_scan(plan, device, frame.counts, op->table.starts);
    if (!op->table.starts) {
        size_t faces = (size_t)clf_face_count(op->words, op->face);
        add_pass(op, device, "send_faces", clf_divide_up(faces, chunk_of(device)), &frame, plan);
        plan->partial_bytes = clf_range_size(steps) * clf_components_partial_bytes(op);
    }
    if (clf_components_paints(op))
        add_pass(op, device, "paint",
                 clf_divide_up((size_t)op->words, painted_of(device)) * painters_of(device), &frame,
                 plan);
    if (op->table.starts)
        clf_table_plan(task, &op->table, plan);
}

static void clear(clf_task *task) {
    free(components_of(task)->table.starts);
}

/* As PARAMETERS in components.cl. An operand that the round lacks has the source in its place. */
static void set_arguments(clf_component_task *op) {
    bool has_mask = op->images > CLF_COMPONENTS_MASK, paints = op->table.starts;
    clf_argument *next = clf_operand_arguments(op->arguments, CLF_COMPONENTS_SRC);
    next = clf_operand_arguments(next, CLF_COMPONENTS_DST);
    next = clf_operand_arguments(next, has_mask ? CLF_COMPONENTS_MASK : CLF_COMPONENTS_SRC);
    next = clf_operand_arguments(next, paints ? op->images : CLF_COMPONENTS_SRC);
    for (unsigned buffer = CLF_PARTIAL; buffer <= CLF_SCRATCH + NODES; buffer++)
        *next++ = (clf_argument){CLF_ARGUMENT_BUFFER, .buffer = buffer};
    *next = (clf_argument){CLF_ARGUMENT_FRAME, .size = sizeof(clf_component_frame)};
}

/* The rows that lie between an element and the furthest one that it is linked to, about. */
static size_t linked_rows(const clf_array *src, clf_component_rule rule) {
    const size_t *last = src->shape + src->axes - 1;
    if (clf_links_cross(rule.links, CLF_PLANE) && last[-2] > 1)
        return last[-1];
    return clf_links_cross(rule.links, CLF_ROW);
}

static clf_component_task *new_round(clf_component_rule rule, const clf_bands *bands,
                                     const clf_array *src, const clf_array *mask, clf_operand dst,
                                     clf_error **error) {
    clf_component_task *op = calloc(1, sizeof *op);
    if (!clf_allocated(op, error))
        return NULL;
    const size_t facts[] = {(size_t)rule.mode,         src->type,   dst.array.type,
                            mask ? mask->type + 1 : 0, dst.untiled, clf_bands_count(bands) == 1};
    clf_band_task_init(&op->base, bands, "components", facts, CLF_COUNT(facts));
    clf_band_task_add(&op->base, (clf_operand){"src", *src, .access = CLF_READ});
    clf_band_task_add(&op->base, dst);
    if (mask)
        clf_band_task_add(&op->base, (clf_operand){"mask", *mask, .access = CLF_READ});
    clf_task *task = &op->base.task;
    op->rule = rule;
    op->images = task->operand_count;
    if (task->steps) {
        clf_band largest = clf_band_at(bands, 0);
        size_t face =
            linked_rows(src, rule) * clf_divide_up((size_t)bands->shape[CLF_COLUMN], CLF_WORD_BITS);
        op->words = clf_band_words(&largest);
        op->face = (int)clf_min(clf_max(face, 1), (size_t)op->words);
    }
    task->variant = choose_variant;
    task->plan = plan_tile;
    task->clear = clear;
    return op;
}

/* Whether a band that is the whole image can be painted at once. Labels need a type in which they
 * can neither overflow nor round. */
static bool may_paint_at_once(clf_component_rule rule, const clf_array *dst) {
    return !dst->is_spread && (rule.mode != CLF_LABELLING ||
                               (!clf_type_is_float(dst->type) && clf_type_size(dst->type) >= 4));
}

clf_component_task *clf_components_find(clf_component_rule rule, const clf_array *src,
                                        const clf_array *mask, const clf_array *dst,
                                        clf_error **error) {
    /* The nodes, and the faces or else the table, may each have a number for every run. */
    size_t runs = (size_t)clf_most_runs(rule.links), dst_size = clf_type_size(dst->type);
    size_t word_bytes = runs * (sizeof(clf_u32) + clf_max(sizeof(clf_u32), dst_size)) + WORD_BYTES +
                        2 * sizeof(clf_face_word);
    const clf_band_request request = {
        .axes = rule.axes,
        .bytes = clf_type_size(src->type) + (mask ? clf_type_size(mask->type) : 0) + dst_size +
                 clf_divide_up(word_bytes, CLF_WORD_BITS),
        .row_unit = CLF_WORD_BITS,
        .face = linked_rows(src, rule) * src->shape[src->axes - 1],
        .last_axis = CLF_COLUMN,
        .may_be_whole = dst->storage->slabs && may_paint_at_once(rule, dst)};
    clf_bands bands = clf_bands_choose(src, &request);
    bool paints = clf_bands_count(&bands) == 1 && may_paint_at_once(rule, dst);
    clf_component_task *op = new_round(rule, &bands, src, mask,
                                       paints ? (clf_operand){"dst", *dst, .access = CLF_WRITE}
                                              : clf_later_output("dst", dst),
                                       error);
    if (op)
        set_arguments(op);
    return op;
}

clf_task *clf_components_paint(const clf_component_task *first, const clf_array *table,
                               size_t *table_starts, clf_error **error) {
    const clf_operand *operands = first->base.task.operands;
    bool has_mask = first->images > CLF_COMPONENTS_MASK;
    clf_component_task *op = new_round(
        first->rule, &first->base.bands, &operands[CLF_COMPONENTS_SRC].array,
        has_mask ? &operands[CLF_COMPONENTS_MASK].array : NULL,
        (clf_operand){"dst", operands[CLF_COMPONENTS_DST].array, .access = CLF_WRITE}, error);
    if (!op) {
        free(table_starts);
        return NULL;
    }
    op->table = clf_table_starts_of(table_starts, op->base.task.steps);
    clf_band_task_add(&op->base, clf_table_operand(table));
    set_arguments(op);
    return clf_task_seal(&op->base.task, table->storage->fleet, error);
}
