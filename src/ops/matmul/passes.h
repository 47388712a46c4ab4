/* The launches that make a product of two panels, however the product is cut into those. */
#ifndef CLF_OPS_MATMUL_PASSES_H
#define CLF_OPS_MATMUL_PASSES_H

#include "ops/matmul/frame.h"
#include "ops/matmul/task.h"

/* In the order that they run in. Not every product has all. */
typedef enum {
    CLF_PRODUCT_PACK,
    CLF_PRODUCT_MULTIPLY,
    CLF_PRODUCT_FOLD,
} clf_product_stage;

#define CLF_PRODUCT_STAGES 3

/* On a CPU that packs: the columns that repay a work-item for copying its band of A. */
#define CLF_WIDE_BLOCK 256

/* Some rows and columns of C, and some of their terms. */
typedef struct {
    clf_range rows, columns, terms;
} clf_portion;

/* The part of an operand, as it is stored, that a portion needs. */
clf_byte_box clf_portion_box(const clf_product *product, unsigned operand, const clf_portion *part);

size_t clf_portion_bytes(const clf_product *product, unsigned operand, const clf_portion *part);

/* The bytes of its packed copy of B, if it has one. */
size_t clf_portion_packed(const clf_product *product, const clf_product_blocking *blocks,
                          const clf_portion *part);

/* Sets all of a pass but its panels. If `leaves`, each run's sums are left to be folded. */
void clf_product_make_pass(const clf_product_task *op, const clf_product_blocking *blocks,
                           const clf_traits *device, clf_product_stage stage,
                           const clf_portion *part, bool leaves, clf_pass *pass);

#endif
