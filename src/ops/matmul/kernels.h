/* The kernels that blocking.c chooses among. */
#ifndef CLF_OPS_MATMUL_KERNELS_H
#define CLF_OPS_MATMUL_KERNELS_H

#include "ops/matmul/blocking.h"
#include "ops/matmul/frame.h"

typedef struct {
    /* Sets the default choice, or returns false if the kernel is not for this product and device.
     */
    bool (*find_usual)(const clf_product *product, const clf_traits *device, clf_choice *usual);

    clf_product_blocking (*block)(const clf_product *product, const clf_traits *device,
                                  const clf_choice *choice);

    /* These are NULL if it has no knobs. No two kernels for one device share a knob's name, so
     * that none is given what was tuned for another. */
    void (*list)(clf_knobs *knobs);
    bool (*fits)(const clf_product *product, const clf_traits *device, const clf_choice *choice);
} clf_product_kernel;

extern const clf_product_kernel clf_cpu_product, clf_thin_cpu_product;
extern const clf_product_kernel clf_gpu_product, clf_thin_gpu_product, clf_mma_product;

static inline size_t clf_product_thinner_side(const clf_product *product) {
    return clf_min(product->m, product->n);
}

#endif
