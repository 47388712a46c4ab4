/* How a product is cut into tiles, and a tile into passes that fit a device's memory.
 *
 * A step is a row of C, and a tile needs the same rows of A, and all of B. If C is short and wide,
 * a step is a column, and A and B change roles. Either way one input is *cut*, and the other
 * *kept*. */
#ifndef CLF_OPS_MATMUL_PANELING_H
#define CLF_OPS_MATMUL_PANELING_H

#include "ops/matmul/blocking.h"

/* What a device may use, in bytes: in all, and for the tiles that are under way. */
typedef struct {
    size_t total, reserve;
} clf_allowance;

typedef struct {
    size_t span;                    /* A pass makes so much of each step, */
    size_t depth;                   /* from so many terms. */
    size_t least_steps, most_steps; /* In a tile. The first is only a wish. */

    bool loads_panels; /* The device holds only a pass's panels, and not a tile's matrices. */
    bool packs_once;   /* A CPU keeps all of B packed, for every tile. */
    size_t runs;       /* If not 0, a pass leaves the sums of up to so many runs to be folded. */
} clf_paneling;

bool clf_product_goes_by_columns(const clf_product *product);

clf_paneling clf_product_panel(const clf_product *product, const clf_product_blocking *blocks,
                               const clf_traits *device, clf_allowance memory);

static inline size_t clf_product_steps(const clf_product *product) {
    return clf_product_goes_by_columns(product) ? product->n : product->m;
}

/* The elements of C in a step. */
static inline size_t clf_product_breadth(const clf_product *product) {
    return clf_product_goes_by_columns(product) ? product->m : product->n;
}

#endif
