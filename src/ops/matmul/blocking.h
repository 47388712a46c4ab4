/* Which kernel makes a product on a device, and how it divides C among its registers. None of this
 * changes the result. */
#ifndef CLF_OPS_MATMUL_BLOCKING_H
#define CLF_OPS_MATMUL_BLOCKING_H

#include "device/program.h"
#include "ops/matmul/problem.h"
#include "runtime/tuning/config.h"

typedef struct {
    const char *source;
    clf_kernel_shape shape;
    size_t rows, columns; /* The sums that a work-item holds. */
    size_t height, width; /* A work-group's block. On a CPU that packs, a band and a strip. */
    size_t group, components;
    size_t per_unit; /* The blocks that keep a compute unit busy. */
    size_t slice;    /* On a GPU, the terms in local memory. */

    bool packs; /* On a CPU, B is packed before it is multiplied. */

    /* For cpu_thin.cl, and otherwise 0. */
    bool few_rows, long_vectors;
    size_t least_length; /* What a block's long side may be cut down to, to give every core one. */
} clf_product_blocking;

/* `choice` is NULL for the default. */
clf_product_blocking clf_product_block(const clf_product *product, const clf_traits *device,
                                       const clf_choice *choice);

void clf_product_program(const clf_product *product, const clf_product_blocking *blocks,
                         const clf_traits *device, clf_program_source *source);

/* Its `op` is a clf_product. */
extern const clf_tunable clf_product_tunable;

#endif
