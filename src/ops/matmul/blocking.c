#include "ops/matmul/blocking.h"

#include "base/type.h"
#include "ops/matmul/kernels.h"

#include "product_plain.cl.h"

#include <stdio.h>

/* Products whose sides are all so long are much alike. */
#define LONG_SIDE 2048

/* Returns NULL if only the plain kernel will do. */
static const clf_product_kernel *find_kernel(const clf_product *product, const clf_traits *device,
                                             clf_choice *usual) {
    static const struct {
        clf_kernel_shape shape;
        const clf_product_kernel *kernel;
    } preferred[] = {
        {CLF_SHAPE_CPU, &clf_thin_cpu_product}, {CLF_SHAPE_CPU, &clf_cpu_product},
        {CLF_SHAPE_GPU, &clf_mma_product},      {CLF_SHAPE_GPU, &clf_thin_gpu_product},
        {CLF_SHAPE_GPU, &clf_gpu_product},
    };
    for (size_t i = 0; i < CLF_COUNT(preferred); i++)
        if (preferred[i].shape == device->shape &&
            preferred[i].kernel->find_usual(product, device, usual))
            return preferred[i].kernel;
    return NULL;
}

clf_product_blocking clf_product_block(const clf_product *product, const clf_traits *device,
                                       const clf_choice *choice) {
    clf_choice usual;
    const clf_product_kernel *kernel = find_kernel(product, device, &usual);
    if (kernel)
        return kernel->block(product, device, choice ? choice : &usual);
    size_t group = clf_min(64, clf_min(device->max_group, device->max_items[0]));
    return (clf_product_blocking){product_plain_source, CLF_SHAPE_PLAIN, 4, 4, 4, 4, group,
                                  .components = 1,      .per_unit = 256};
}

void clf_product_program(const clf_product *product, const clf_product_blocking *blocks,
                         const clf_traits *device, clf_program_source *source) {
    bool is_gpu = blocks->shape == CLF_SHAPE_GPU;
    size_t down = is_gpu || blocks->packs ? blocks->height / blocks->rows : 1;
    source->text = blocks->source;
    snprintf(source->options, sizeof source->options,
             "-cl-std=CL1.2 -w -DREAL=%s -DCOMPONENTS=%zu -DHAS_FMA=%d -DHAS_PTX=%d "
             "-DA_TRANSPOSED=%d -DB_TRANSPOSED=%d -DROWS=%zu -DCOLUMNS=%zu -DDOWN=%zu -DACROSS=%zu "
             "-DSLICE=%zu -DFEW_ROWS=%d -DLONG_VECTORS=%d",
             clf_type_in_kernels(product->c.array.type), blocks->components, device->has_fma,
             device->has_f64_mma && device->kind == CLF_DEVICE_GPU, product->a.is_transposed,
             product->b.is_transposed, blocks->rows, blocks->columns, down,
             is_gpu ? blocks->width / blocks->columns : 1, blocks->slice, blocks->few_rows,
             blocks->long_vectors);
}

static void describe_side(const char *what, size_t side, char text[48]) {
    size_t bound = 2;
    while (bound <= clf_min(side, LONG_SIDE))
        bound *= 2;
    *text = '\0';
    if (side < LONG_SIDE)
        snprintf(text, 48, ", %s under %zu", what, bound);
}

static void name(const void *op, const clf_traits *device, char subject[CLF_SUBJECT_BYTES]) {
    const clf_product *product = op;
    char rows[48], columns[48];
    (void)device;
    describe_side("rows", product->m, rows);
    describe_side("columns", product->n, columns);
    snprintf(subject, CLF_SUBJECT_BYTES, "matmul %s%s%s%s%s", clf_type_name(product->c.array.type),
             product->a.is_transposed ? ", A transposed" : "",
             product->b.is_transposed ? ", B transposed" : "", rows, columns);
}

static void list(const void *op, const clf_traits *device, clf_knobs *knobs) {
    clf_choice usual;
    const clf_product_kernel *kernel = find_kernel(op, device, &usual);
    if (!((const clf_product *)op)->k || !kernel || !kernel->list)
        return;
    knobs->usual = usual;
    kernel->list(knobs);
}

static bool fits(const void *op, const clf_traits *device, const clf_choice *choice) {
    const clf_product_kernel *kernel = find_kernel(op, device, &(clf_choice){0});
    return kernel && kernel->fits && kernel->fits(op, device, choice);
}

/* A tuning serves larger products from 2048³, or from 8192³ on a card. Short of that, what wins on
 * a card may be only what fills its last wave best. */
const clf_tunable clf_product_tunable = {name, list, fits, 0x1p33, 0x1p39};
