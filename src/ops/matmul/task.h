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

/* Its functions. */
const char *clf_product_variant(const clf_task *task, const clf_traits *device,
                                clf_variant *variant);
void clf_product_plan(const clf_task *task, const clf_traits *device, clf_range steps,
                      clf_tile_plan *plan);
void clf_product_pass(const clf_task *task, const clf_traits *device, const clf_tile_plan *plan,
                      unsigned index, clf_pass *pass);

#endif
