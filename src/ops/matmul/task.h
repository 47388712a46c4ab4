/* A product as a task. */
#ifndef CLF_OPS_MATMUL_TASK_H
#define CLF_OPS_MATMUL_TASK_H

#include "ops/matmul/paneling.h"
#include "runtime/task.h"

/* The operands. C comes last, after its seed if it has one. */
enum {
    CLF_PRODUCT_A,
    CLF_PRODUCT_B
};

/* The scratch. */
enum {
    CLF_PRODUCT_PACKED,
    CLF_PRODUCT_SUMS
};

#define CLF_PRODUCT_ARGUMENTS 11

typedef struct {
    clf_task task;
    clf_product product;
    clf_config config;
    clf_region touched[CLF_MAX_PANELS];            /* Of each operand that has gaps. */
    float singles[2];                              /* Alpha and beta. */
    clf_argument arguments[CLF_PRODUCT_ARGUMENTS]; /* Every kernel takes the same. */
    clf_allowance allowances[];                    /* One for each device. */
} clf_product_task;

/* Returns a task that is not yet sealed, for a product that has been settled. */
clf_task *clf_product_task_new(const clf_product *product, clf_error **error);

static inline clf_product_blocking clf_product_task_blocks(const clf_task *task,
                                                           const clf_traits *device) {
    const clf_product_task *op = (const clf_product_task *)task;
    return clf_product_block(&op->product, device, clf_config_choice(&op->config, device));
}

/* These give a task its steps, and its functions. A step is a row or a column of C, or else a run
 * of the terms of all its elements. */
void clf_product_cut_c(clf_task *task);
void clf_product_cut_by_terms(clf_task *task);

/* Whether it should be the second, since the factors must be copied, and C is too small to share
 * that work among a device's lanes. */
bool clf_product_goes_by_terms(const clf_product *product, const clf_allowance *allowances);

#endif
