/* Which kernel makes a product on a device, and how it divides C among its registers. None of this
 * changes the result. */
#ifndef CLF_OPS_MATMUL_BLOCKING_H
#define CLF_OPS_MATMUL_BLOCKING_H

#include "device/program.h"
#include "ops/matmul/problem.h"
#include "runtime/tuning/config.h"

typedef struct {
    clf_kernel_shape shape;
    size_t rows, columns; /* The sums that a work-item holds. */
    size_t height, width; /* A work-group's block. On a CPU, a band and a strip. */
    size_t group, components;
    size_t slice; /* On a GPU, the terms in local memory. */
} clf_product_blocking;

/* `choice` is NULL for the default. */
clf_product_blocking clf_product_block(const clf_product *product, const clf_traits *device,
                                       const clf_choice *choice);

void clf_product_program(const clf_product *product, const clf_product_blocking *blocks,
                         const clf_traits *device, clf_program_source *source);

/* Its `op` is a clf_product. */
extern const clf_tunable clf_product_tunable;

#endif
