#include "ops/matmul/passes.h"

#include <string.h>

/* On a CPU, so many work-items for each core let all end together. */
#define ITEMS_A_CORE 8

clf_byte_box clf_portion_box(const clf_product *product, unsigned operand,
                             const clf_portion *part) {
    const clf_matrix *matrix = operand == CLF_PRODUCT_A   ? &product->a
                               : operand == CLF_PRODUCT_B ? &product->b
                                                          : &product->c;
    size_t size = clf_product_element(product);
    clf_range down = operand == CLF_PRODUCT_B ? part->terms : part->rows;
    clf_range across = operand == CLF_PRODUCT_A ? part->terms : part->columns;
    clf_range rows = matrix->is_transposed ? across : down;
    clf_range columns = matrix->is_transposed ? down : across;
    if (!clf_range_size(rows) || !clf_range_size(columns))
        return (clf_byte_box){0};
    return (clf_byte_box){(rows.begin * matrix->pitch + columns.begin) * size,
                          clf_range_size(columns) * size,
                          {{clf_range_size(rows), matrix->pitch * size}}};
}

size_t clf_portion_bytes(const clf_product *product, unsigned operand, const clf_portion *part) {
    clf_byte_box box = clf_portion_box(product, operand, part);
    return clf_box_size(&box);
}

size_t clf_portion_packed(const clf_product *product, const clf_product_blocking *blocks,
                          const clf_portion *part) {
    return blocks->packs ? clf_round_up(clf_range_size(part->columns), blocks->width) *
                               clf_range_size(part->terms) * clf_product_element(product)
                         : 0;
}

/* Narrower blocks are made only until every core has several. */
static size_t packed_block_columns(const clf_product_blocking *blocks, size_t cores, size_t columns,
                                   size_t bands) {
    size_t strips = clf_divide_up(columns, blocks->width);
    size_t least = clf_divide_up(cores, bands), most = clf_max(columns / CLF_WIDE_BLOCK, least);
    size_t across = cores == 1 ? 1 : clf_min(clf_divide_up(ITEMS_A_CORE * cores, bands), most);
    /* The cores should all have as many. */
    for (size_t tried = across; tried >= clf_max(across / 2, least); tried--)
        if (tried * bands % cores == 0)
            return clf_divide_up(strips, tried) * blocks->width;
    return clf_divide_up(strips, across) * blocks->width;
}

/* The length of a thin product's blocks on a CPU, which is at most `most`. There are `repeats`
 * blocks for each stretch of that length. Unless those are enough to go round, the cores should all
 * have as many. */
static size_t thin_block_length(const clf_product_blocking *blocks, size_t cores, size_t length,
                                size_t most, size_t repeats) {
    size_t count =
        clf_round_up(clf_divide_up(length, most), clf_divide_up(cores, clf_max(repeats, 1)));
    return clf_round_up(clf_divide_up(length, clf_max(count, 1)),
                        blocks->long_vectors ? blocks->columns : blocks->rows);
}

/* Each of the next three fills in the blocks of a frame, and returns the number of work-items. */

static size_t lay_out_packing(const clf_product *product, const clf_product_blocking *blocks,
                              clf_product_frame *frame) {
    bool is_transposed = product->b.is_transposed;
    size_t columns = blocks->width * (is_transposed ? 1 : CLF_RUN / CLF_PACKED_TERMS / 2);
    frame->columns = (int)columns;
    frame->across = (int)clf_divide_up((size_t)frame->n, columns);
    return (size_t)frame->across *
           clf_divide_up((size_t)frame->k, is_transposed ? CLF_RUN : CLF_PACKED_TERMS);
}

static size_t lay_out_multiplying(const clf_product_blocking *blocks, const clf_traits *device,
                                  clf_product_frame *frame) {
    size_t m = (size_t)frame->m, n = (size_t)frame->n, cores = clf_max(device->compute_units, 1);
    size_t runs = frame->leaves ? clf_max(clf_divide_up((size_t)frame->k, CLF_RUN), 1) : 1;
    size_t rows = blocks->height, columns = blocks->width;
    if (blocks->packs) {
        /* Bands are of nearly one height. */
        size_t bands = clf_max(clf_divide_up(m, rows), 1);
        rows = clf_round_up(clf_divide_up(m, bands), blocks->rows);
        columns = packed_block_columns(blocks, cores, n, bands * runs);
    } else if (blocks->shape == CLF_SHAPE_CPU && blocks->few_rows) {
        columns = thin_block_length(blocks, cores, n, columns, runs * clf_divide_up(m, rows));
    } else if (blocks->shape == CLF_SHAPE_CPU) {
        rows = thin_block_length(blocks, cores, m, rows, runs * clf_divide_up(n, columns));
    }
    frame->rows = (int)rows;
    frame->columns = (int)columns;
    frame->down = (int)clf_divide_up(m, clf_max(rows, 1));
    frame->across = (int)clf_divide_up(n, clf_max(columns, 1));
    return (size_t)frame->down * (size_t)frame->across * runs *
           (blocks->shape == CLF_SHAPE_GPU ? blocks->group : 1);
}

/* A GPU's work-groups take fewer elements each, until there are enough groups to fill it. */
static size_t lay_out_folding(const clf_product_blocking *blocks, const clf_traits *device,
                              clf_product_frame *frame) {
    size_t vectors = (size_t)frame->m * clf_divide_up((size_t)frame->n, blocks->components);
    if (blocks->shape != CLF_SHAPE_GPU)
        return clf_divide_up(vectors, CLF_FOLDS(blocks->components));
    size_t share = vectors / (4 * clf_max(device->compute_units, 1));
    size_t each = clf_power_of_two_within(clf_min(share, CLF_FOLD_GROUP));
    frame->columns = (int)each;
    return clf_divide_up(vectors, each) * CLF_FOLD_GROUP;
}

void clf_product_make_pass(const clf_product_task *op, const clf_product_blocking *blocks,
                           const clf_traits *device, clf_product_stage stage,
                           const clf_portion *part, bool leaves, clf_pass *pass) {
    clf_product_frame frame = {.m = (int)clf_range_size(part->rows),
                               .n = (int)clf_range_size(part->columns),
                               .k = (int)clf_range_size(part->terms),
                               .is_first = part->terms.begin < CLF_RUN,
                               .leaves = leaves,
                               .resumes = part->terms.begin % CLF_RUN != 0};
    size_t items = 0, group = blocks->group;
    switch (stage) {
    case CLF_PRODUCT_PACK:
        pass->kernel = "pack";
        pass->prepares = true;
        items = lay_out_packing(&op->product, blocks, &frame);
        break;
    case CLF_PRODUCT_MULTIPLY:
        pass->kernel = "multiply";
        items = lay_out_multiplying(blocks, device, &frame);
        break;
    case CLF_PRODUCT_FOLD:
        pass->kernel = "fold";
        items = lay_out_folding(blocks, device, &frame);
        group = blocks->shape == CLF_SHAPE_GPU ? CLF_FOLD_GROUP : group;
        break;
    }
    pass->grid = (clf_grid){1, {clf_round_up(items, group)}, {group}, {0}};
    pass->arguments = op->arguments;
    pass->argument_count = CLF_PRODUCT_ARGUMENTS;
    memcpy(pass->frame, &frame, sizeof frame);
}
