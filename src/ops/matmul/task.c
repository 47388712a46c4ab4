#include "ops/matmul/task.h"

#include "base/error.h"
#include "ops/matmul/frame.h"

#include <math.h>
#include <stdlib.h>

static clf_operand *add_operand(clf_product_task *op, const clf_matrix *matrix, clf_access access,
                                bool whole) {
    size_t size = clf_product_element(&op->product);
    clf_region *touched = &op->touched[op->task.operand_count];
    *touched =
        (clf_region){1, {{0, matrix->columns * size, {{matrix->rows, matrix->pitch * size}}}}};
    bool is_used = clf_range_size(matrix->array.bytes) > 0;
    clf_operand *operand = &op->task.operands[op->task.operand_count++];
    *operand = (clf_operand){.name = matrix->name,
                             .array = matrix->array,
                             .access = access,
                             .untiled = !is_used,
                             .whole = whole,
                             .touched = is_used && clf_matrix_has_gaps(matrix) ? touched : NULL};
    return operand;
}

static void add_operands(clf_product_task *op, bool by_terms) {
    const clf_product *product = &op->product;
    bool by_columns = clf_product_goes_by_columns(product), is_seeded = product->beta != 0;
    add_operand(op, &product->a, CLF_READ, !by_terms && by_columns);
    add_operand(op, &product->b, CLF_READ, !by_terms && !by_columns);
    if (is_seeded)
        add_operand(op, &product->c, CLF_SEED, false)->untiled |= by_terms;
    clf_operand *c =
        add_operand(op, &product->c, is_seeded && !by_terms ? CLF_SEEDED : CLF_WRITE, false);
    c->untiled |= by_terms;
    c->accumulated = by_terms;
}

static void set_arguments(clf_product_task *op, bool by_terms) {
    const clf_product *product = &op->product;
    const unsigned matrices[] = {CLF_PRODUCT_A, CLF_PRODUCT_B, op->task.operand_count - 1};
    clf_argument *next = op->arguments;
    for (unsigned i = 0; i < CLF_COUNT(matrices); i++) {
        *next++ = (clf_argument){.kind = CLF_ARGUMENT_BUFFER, .buffer = matrices[i]};
        *next++ = (clf_argument){
            .kind = CLF_ARGUMENT_PANEL, .buffer = matrices[i], .size = sizeof(cl_long2)};
    }
    *next++ = (clf_argument){.kind = CLF_ARGUMENT_BUFFER,
                             .buffer = by_terms ? CLF_PARTIAL : CLF_SCRATCH + CLF_PRODUCT_SUMS};
    *next++ =
        (clf_argument){.kind = CLF_ARGUMENT_BUFFER, .buffer = CLF_SCRATCH + CLF_PRODUCT_PACKED};
    size_t size = clf_product_element(product);
    bool is_single = size == sizeof(float);
    op->singles[0] = (float)product->alpha;
    op->singles[1] = (float)product->beta;
    *next++ = (clf_argument){.size = size,
                             .value = is_single ? (const void *)&op->singles[0] : &product->alpha};
    *next++ = (clf_argument){.size = size,
                             .value = is_single ? (const void *)&op->singles[1] : &product->beta};
    *next = (clf_argument){.kind = CLF_ARGUMENT_FRAME, .size = sizeof(clf_product_frame)};
}

static void set_hashes(clf_product_task *op, const clf_fleet *fleet, bool by_terms) {
    const clf_product *product = &op->product;
    const size_t facts[] = {CLF_RUN, product->c.array.type, product->a.is_transposed,
                            product->b.is_transposed};
    uint64_t family = clf_hash(0, facts, sizeof facts);
    const int scales[] = {ilogb((double)product->m + 1), ilogb((double)product->n + 1),
                          ilogb((double)product->k + 1)};
    op->task.kind = clf_hash(family + by_terms, scales, sizeof scales);
    for (unsigned i = 0; i < fleet->device_count; i++) {
        clf_product_blocking blocks = clf_product_block(product, &fleet->devices[i].traits, NULL);
        const size_t sides[] = {blocks.rows, blocks.columns, blocks.height, blocks.width};
        family = clf_hash(family, sides, sizeof sides);
    }
    op->task.family = family;
}

clf_task *clf_product_task_new(const clf_product *product, clf_error **error) {
    clf_fleet *fleet = product->a.array.storage->fleet;
    clf_product_task *op = calloc(1, sizeof *op + fleet->device_count * sizeof *op->allowances);
    if (!clf_allocated(op, error))
        return NULL;
    op->product = *product;
    for (unsigned i = 0; i < fleet->device_count; i++) {
        size_t total = clf_pool_total(&fleet->devices[i].pool);
        op->allowances[i] =
            (clf_allowance){total, clf_pool_reserve(&fleet->devices[i].pool, total)};
    }
    bool by_terms = clf_product_goes_by_terms(product, op->allowances);
    op->task = (clf_task){
        .grain = 1,
        .work = (double)product->m * (double)product->n * (double)clf_max(product->k, 1),
        .joint_refusal = "a matrix product can't be run across processes",
    };
    op->config = (clf_config){&clf_product_tunable, &op->product, .work = op->task.work};
    clf_task_add_config(&op->task, &op->config);
    (by_terms ? clf_product_cut_by_terms : clf_product_cut_c)(&op->task);
    add_operands(op, by_terms);
    set_arguments(op, by_terms);
    set_hashes(op, fleet, by_terms);
    return &op->task;
}
