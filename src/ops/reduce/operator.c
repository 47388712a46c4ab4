/* A user's own operator. One task makes each tile's nodes of the tree. If there were several tiles,
 * its continuations join those, a batch at a time. */
#include "base/error.h"
#include "base/type.h"
#include "ops/reduce/blocks.h"
#include "ops/reduce/nodes.h"
#include "runtime/launch.h"
#include "runtime/tiles/accumulator.h"
#include "source/file.h"

#include "layout.cl.h"
#include "tree.cl.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define RUNS (CLF_BLOCK_BYTES / CLF_RUN_BYTES)
#define CLIMBERS 32

/* A batch takes no more memory than a block does, and keeps well within llvmpipe's loops. */
#define MOST_JOINED 512

_Static_assert(CLF_BLOCK_BYTES / (CLF_MAX_PARTIAL_BYTES + 1) > CLF_MAX_LEVELS,
               "a batch has more nodes than it can leave");

typedef struct {
    clf_task task;
    char *text;
    bool has_includes;
    size_t value_bytes;
    clf_argument on_blocks[4];
    cl_int taken;  /* The nodes that a continuation joins. */
    size_t left;   /* The nodes that joining them leaves. It is 0 in the first task. */
    bool is_final; /* It leaves one node, which is the answer. */
} reducer;

typedef struct {
    clf_accumulator accumulator;
    clf_nodes nodes;
    bool has_answer;
} node_accumulator;

#define BUFFER(index)                                                                              \
    { .kind = CLF_ARGUMENT_BUFFER, .buffer = (index) }
#define FRAME(type)                                                                                \
    { .kind = CLF_ARGUMENT_FRAME, .size = sizeof(type) }
static const clf_argument climbing[] = {BUFFER(CLF_SCRATCH), FRAME(clf_tree_frame)};
static const clf_argument collecting[] = {BUFFER(CLF_SCRATCH), BUFFER(CLF_PARTIAL),
                                          FRAME(clf_tree_frame)};
static const clf_argument joining[] = {BUFFER(CLF_CONSTANTS), BUFFER(CLF_PARTIAL), FRAME(cl_int)};

static bool shares_blocks(const reducer *op, const clf_traits *device) {
    return device->shape != CLF_SHAPE_CPU && device->max_group >= RUNS &&
           device->local_memory >= RUNS * op->value_bytes;
}

static const char *choose_variant(const clf_task *task, const clf_traits *device,
                                  clf_variant *variant) {
    const reducer *op = (const reducer *)task;
    variant->program.text = op->text;
    variant->program.incomplete = op->has_includes;
    snprintf(variant->program.options, sizeof variant->program.options,
             "-cl-std=CL1.2 -w -DCLF_PARTIAL_BYTES=%zu -DCLF_SHARES=%d", op->value_bytes,
             shares_blocks(op, device));
    const char *why = clf_blocks_variant(task, device, variant);
    if (op->left)
        variant->buffers[CLF_REDUCED] = (clf_cost){0};
    else
        variant->buffers[CLF_SCRATCH].per_step = op->value_bytes;
    variant->buffers[CLF_PARTIAL].unused = CLF_MAX_LEVELS * op->value_bytes;
    return why ? why : clf_columns_refusal(task->operands[CLF_ANSWER].array.type, device);
}

static void add_pass(clf_tile_plan *plan, clf_pass pass, size_t groups, size_t group,
                     const clf_tree_frame *frame) {
    pass.grid = (clf_grid){1, {groups * group}, {group}, {0}};
    memcpy(pass.frame, frame, sizeof *frame);
    plan->passes[plan->pass_count++] = pass;
}

#define PASS(name, list)                                                                           \
    (clf_pass) {                                                                                   \
        .kernel = (name), .arguments = (list), .argument_count = CLF_COUNT(list)                   \
    }

static void plan_tile(const clf_task *task, const clf_traits *device, clf_range steps,
                      clf_tile_plan *plan) {
    const reducer *op = (const reducer *)task;
    size_t blocks = clf_range_size(steps), climbers = shares_blocks(op, device) ? CLIMBERS : 1;
    clf_tree_frame frame = {clf_blocks_plan(task, steps, plan), (clf_long)steps.begin,
                            (clf_long)steps.end, 0, blocks == task->steps};
    plan->scratch[0] = blocks * op->value_bytes;
    plan->partial_bytes = clf_nodes_in(steps) * op->value_bytes;
    add_pass(plan, PASS("clf_blocks", op->on_blocks), blocks, climbers > 1 ? RUNS : 1, &frame);
    /* No tile needs more passes than there are, but a whole share is planned for its regions. */
    for (size_t span = 1; 2 * span <= blocks && plan->pass_count < CLF_MAX_PASSES - 1;
         span *= CLF_CLIMB) {
        size_t width = CLF_CLIMB * span;
        size_t items = clf_divide_up(steps.end, width) - steps.begin / width;
        frame.span = (clf_long)span;
        add_pass(plan, PASS("clf_climb", climbing), clf_divide_up(items, climbers), climbers,
                 &frame);
    }
    add_pass(plan, PASS("clf_collect", collecting), 1, 1, &frame);
}

static void plan_join(const clf_task *task, const clf_traits *device, clf_range steps,
                      clf_tile_plan *plan) {
    (void)device, (void)steps;
    const reducer *op = (const reducer *)task;
    plan->partial_bytes = CLF_MAX_LEVELS * op->value_bytes;
    clf_pass *pass = &plan->passes[plan->pass_count++];
    *pass = PASS("clf_join", joining);
    pass->grid = (clf_grid){1, {1}, {1}, {0}};
    memcpy(pass->frame, &op->taken, sizeof op->taken);
}

static void clear(clf_task *task) {
    free(((reducer *)task)->text);
    free(task->constants);
}

static clf_task *new_join(const reducer *first, clf_nodes *nodes, clf_error **error) {
    size_t room = clf_min(CLF_BLOCK_BYTES / (first->value_bytes + 1), MOST_JOINED);
    size_t rest = nodes->count - nodes->next, taken = clf_min(rest, room);
    size_t bytes = clf_round_up(clf_max(taken, 1) * (first->value_bytes + 1), CLF_MAX_ALIGNMENT);
    reducer *op = calloc(1, sizeof *op);
    char *text = strdup(first->text), *packed = aligned_alloc(CLF_MAX_ALIGNMENT, bytes);
    if (!clf_allocated(op && text ? packed : NULL, error)) {
        free(op);
        free(text);
        free(packed);
        return NULL;
    }
    memset(packed, 0, bytes);
    clf_task *task = &op->task;
    clf_blocks_init(task, &first->task.operands[CLF_REDUCED].array, "dst",
                    &first->task.operands[CLF_ANSWER].array);
    task->operands[CLF_REDUCED].untiled = task->operands[CLF_REDUCED].off_slab = true;
    task->steps = 1;
    task->work = 1;
    task->constants = packed;
    task->constant_bytes = bytes;
    task->family = first->task.family;
    task->kind = ~task->family;
    task->variant = choose_variant;
    task->plan = plan_join;
    task->clear = clear;
    op->text = text;
    op->has_includes = first->has_includes;
    op->value_bytes = first->value_bytes;
    op->taken = (cl_int)taken;
    op->left = taken ? clf_nodes_pack(nodes, taken, packed) : 1;
    op->is_final = taken == rest;
    return clf_task_seal(task, task->operands[CLF_ANSWER].array.storage->fleet, error);
}

static bool add_nodes(clf_accumulator *accumulator, const clf_task *task, clf_range steps,
                      const void *partial, clf_error **error) {
    node_accumulator *own = (node_accumulator *)accumulator;
    const reducer *op = (const reducer *)task;
    own->has_answer = op->left ? op->is_final : clf_range_size(steps) == task->steps;
    if (own->has_answer)
        memcpy(clf_accumulated_data(&task->operands[CLF_ANSWER]), partial, op->value_bytes);
    else if (op->left)
        clf_nodes_unpack(&own->nodes, op->left, partial);
    else
        return clf_allocated(clf_nodes_add(&own->nodes, steps, partial) ? own : NULL, error);
    return true;
}

/* An answer goes as a node of no blocks. */
static void take(clf_accumulator *accumulator, const clf_task *task, FILE *to) {
    node_accumulator *own = (node_accumulator *)accumulator;
    if (own->has_answer) {
        clf_tree_node answer = {0};
        memcpy(answer.value, clf_accumulated_data(&task->operands[CLF_ANSWER]),
               own->nodes.value_bytes);
        fwrite(&answer, sizeof answer, 1, to);
    } else if (own->nodes.count) {
        fwrite(own->nodes.list, sizeof *own->nodes.list, own->nodes.count, to);
    }
    own->has_answer = false;
    own->nodes.count = 0;
}

static bool merge(clf_accumulator *accumulator, const clf_task *task, const void *taken,
                  size_t bytes, clf_error **error) {
    const clf_tree_node *nodes = taken;
    bool ok = bytes % sizeof *nodes == 0 || clf_accumulator_refuse(error);
    for (size_t i = 0; ok && i < bytes / sizeof *nodes; i++) {
        clf_range blocks = {nodes[i].first, nodes[i].first + nodes[i].span};
        ok =
            blocks.end <= task->steps && clf_nodes_in(blocks) <= 1
                ? add_nodes(accumulator, task, nodes[i].span ? blocks : (clf_range){0, task->steps},
                            nodes[i].value, error)
                : clf_accumulator_refuse(error);
    }
    return ok;
}

static bool close_nodes(clf_accumulator *accumulator, const clf_task *task, clf_task **continuation,
                        clf_error **error) {
    node_accumulator *own = (node_accumulator *)accumulator;
    const reducer *op = (const reducer *)task;
    if (own->has_answer)
        return true;
    if (!op->left)
        clf_nodes_sort(&own->nodes);
    *continuation = new_join(op, &own->nodes, error);
    return *continuation != NULL;
}

static void clear_nodes(clf_accumulator *accumulator) {
    free(((node_accumulator *)accumulator)->nodes.list);
}

static clf_accumulator *new_accumulator(const clf_task *task, clf_error **error) {
    node_accumulator *own = malloc(sizeof *own);
    if (!clf_allocated(own, error))
        return NULL;
    *own = (node_accumulator){.accumulator = {.add = add_nodes,
                                              .close = close_nodes,
                                              .take = take,
                                              .merge = merge,
                                              .clear = clear_nodes},
                              .nodes.value_bytes = ((const reducer *)task)->value_bytes};
    return &own->accumulator;
}

/* The user's text comes last but for the kernels, so its macros can change little. */
static char *join_text(clf_type type, const char *source) {
    char *text;
    int length = asprintf(&text,
                          "#ifdef cl_khr_fp64\n"
                          "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n"
                          "#endif\n"
                          "typedef %s element;\n%s#line 1 \"<source>\"\n%s\n\n%s",
                          clf_type_in_kernels(type), layout_source, source, tree_source);
    return length < 0 ? NULL : text;
}

clf_launch *clf_reduce(const clf_array *src, clf_array *dst, const char *source,
                       clf_error **error) {
    if (!clf_given(src, "src", error) || !clf_blocks_check_answer("dst", dst, error) ||
        !clf_given(source, "source", error))
        return NULL;
    size_t bytes = clf_range_size(dst->bytes);
    if (bytes < 1 || bytes > CLF_MAX_PARTIAL_BYTES) {
        CLF_FAIL(error, CLF_ERROR_ARGUMENT, "`dst` must have 1 to %d bytes, not %zu",
                 CLF_MAX_PARTIAL_BYTES, bytes);
        return NULL;
    }
    if (strlen(source) > CLF_MAX_SOURCE_BYTES) {
        CLF_FAIL(error, CLF_ERROR_UNSUPPORTED, "`source` is longer than %zu MiB",
                 CLF_MAX_SOURCE_BYTES / CLF_MIB);
        return NULL;
    }
    reducer *op = calloc(1, sizeof *op);
    if (!clf_allocated(op && (op->text = join_text(src->type, source)) ? op : NULL, error)) {
        free(op);
        return NULL;
    }
    op->has_includes = strstr(source, "include") != NULL;
    op->value_bytes = bytes;
    clf_source_arguments(CLF_REDUCED, op->on_blocks);
    op->on_blocks[2] = (clf_argument)BUFFER(CLF_SCRATCH);
    op->on_blocks[3] = (clf_argument)FRAME(clf_tree_frame);
    clf_task *task = &op->task;
    clf_blocks_init(task, src, "dst", dst);
    task->family = task->kind = clf_hash(bytes, op->text, strlen(op->text));
    task->variant = choose_variant;
    task->plan = plan_tile;
    task->new_accumulator = new_accumulator;
    task->clear = clear;
    return clf_launch_from_task(task, error);
}
