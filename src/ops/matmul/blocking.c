#include "ops/matmul/blocking.h"

#include "base/type.h"
#include "ops/matmul/frame.h"

#include "product_cpu.cl.h"
#include "product_gpu.cl.h"
#include "product_plain.cl.h"

#include <stdio.h>

/* The knobs of each shape. */
enum {
    CPU_ROWS,
    CPU_VECTORS,
    CPU_SWEEPS
};
enum {
    GPU_ROWS,
    GPU_COLUMNS,
    GPU_DOWN,
    GPU_ACROSS,
    GPU_SLICE
};

/* A band's copy of A, which must stay in a core's second cache. */
#define BAND_BYTES ((size_t)384 << 10)

/* Products whose sides are all so long are much alike. */
#define LONG_SIDE 2048

static size_t cpu_components(const clf_product *product, const clf_traits *device) {
    size_t bytes = device->vector_bytes >= 64 ? 64 : device->vector_bytes >= 32 ? 32 : 16;
    return bytes / clf_product_element(product);
}

static size_t band_row_bytes(const clf_product *product) {
    return CLF_RUN * clf_product_element(product) + 64;
}

/* AVX-512 has 32 registers, and narrower x86 has 16. The sums leave a few for the factors. */
static clf_choice usual_on_cpu(const clf_product *product, const clf_traits *device) {
    size_t vectors = product->n <= cpu_components(product, device) ? 1 : 2;
    size_t rows = product->m <= 4 ? 4 : device->vector_bytes >= 64 || vectors == 1 ? 12 : 6;
    size_t band = clf_min(BAND_BYTES / (CLF_RUN * clf_product_element(product)),
                          device->private_memory / 2 / band_row_bytes(product));
    return (clf_choice){{(unsigned)rows, (unsigned)vectors, (unsigned)clf_max(band / rows, 1)}};
}

static clf_product_blocking block_for_cpu(const clf_product *product, const clf_traits *device,
                                          const unsigned *knobs) {
    size_t components = cpu_components(product, device), columns = knobs[CPU_VECTORS] * components;
    return (clf_product_blocking){.shape = CLF_SHAPE_CPU,
                                  .rows = knobs[CPU_ROWS],
                                  .columns = columns,
                                  .height = (size_t)knobs[CPU_ROWS] * knobs[CPU_SWEEPS],
                                  .width = columns,
                                  .group = 1,
                                  .components = components};
}

static clf_product_blocking block_for_gpu(const unsigned *knobs) {
    return (clf_product_blocking){.shape = CLF_SHAPE_GPU,
                                  .rows = knobs[GPU_ROWS],
                                  .columns = knobs[GPU_COLUMNS],
                                  .height = (size_t)knobs[GPU_ROWS] * knobs[GPU_DOWN],
                                  .width = (size_t)knobs[GPU_COLUMNS] * knobs[GPU_ACROSS],
                                  .group = (size_t)knobs[GPU_DOWN] * knobs[GPU_ACROSS],
                                  .components = 1,
                                  .slice = knobs[GPU_SLICE]};
}

static clf_product_blocking block_with(const clf_product *product, const clf_traits *device,
                                       const clf_choice *choice) {
    return device->shape == CLF_SHAPE_CPU ? block_for_cpu(product, device, choice->values)
                                          : block_for_gpu(choice->values);
}

static bool fits(const void *op, const clf_traits *device, const clf_choice *choice) {
    const clf_product *product = op;
    if (device->shape == CLF_SHAPE_PLAIN)
        return false;
    clf_product_blocking blocks = block_with(product, device, choice);
    size_t size = clf_product_element(product);
    if (device->shape == CLF_SHAPE_CPU)
        return blocks.rows * blocks.columns / blocks.components <= 32 &&
               blocks.height * band_row_bytes(product) <= device->private_memory / 2;
    /* Each work-item fetches whole quads, and its sums must not outgrow any GPU's registers. */
    return blocks.group <= clf_min(device->max_group, device->max_items[0]) &&
           clf_min(blocks.height, blocks.width) * blocks.slice >= 4 * blocks.group &&
           blocks.rows * blocks.columns * size <= 512 &&
           blocks.group * blocks.rows * blocks.columns * size <= (size_t)128 << 10 &&
           2 * blocks.slice * (blocks.height + blocks.width + 8) * size <= device->local_memory;
}

/* From the fastest, given enough work, to the one that wastes least on a small or thin C. */
static const clf_choice gpu_choices[] = {
    {{8, 8, 8, 16, 16}},
    {{8, 8, 8, 16, 8}},
    {{8, 8, 8, 8, 8}},
    {{4, 4, 8, 8, 16}},
};

static bool suits_gpu(const clf_product *product, const clf_traits *device,
                      const clf_choice *choice) {
    clf_product_blocking blocks = block_for_gpu(choice->values);
    size_t size = clf_product_element(product);
    size_t down = clf_divide_up(product->m, blocks.height);
    size_t across = clf_divide_up(product->n, blocks.width);
    size_t sums = blocks.rows * blocks.columns * size,
           groups = down * across * clf_divide_up(product->k, CLF_RUN);
    /* An integrated GPU has too few registers for the most sums. On a card, they leave room for two
     * groups in a compute unit, and it needs both. */
    return (sums <= 256 || !device->shares_memory) && product->m > blocks.height / 2 &&
           product->n > blocks.width / 2 &&
           8 * groups >= (size_t)(sums <= 256 ? 7 : 14) * device->compute_units;
}

/* Returns false if only the plain kernel fits. */
static bool find_usual(const clf_product *product, const clf_traits *device, clf_choice *usual) {
    if (device->shape == CLF_SHAPE_CPU) {
        *usual = usual_on_cpu(product, device);
        return fits(product, device, usual);
    }
    for (size_t i = 0; i < CLF_COUNT(gpu_choices); i++) {
        *usual = gpu_choices[i];
        if (fits(product, device, usual) && suits_gpu(product, device, usual))
            return true;
    }
    return fits(product, device, usual);
}

clf_product_blocking clf_product_block(const clf_product *product, const clf_traits *device,
                                       const clf_choice *choice) {
    clf_choice usual;
    if (choice || find_usual(product, device, &usual))
        return block_with(product, device, choice ? choice : &usual);
    size_t group = clf_min(64, clf_min(device->max_group, device->max_items[0]));
    return (clf_product_blocking){CLF_SHAPE_PLAIN, 4, 4, 4, 4, group, .components = 1};
}

void clf_product_program(const clf_product *product, const clf_product_blocking *blocks,
                         const clf_traits *device, clf_program_source *source) {
    clf_type type = product->c.array.type;
    source->text = blocks->shape == CLF_SHAPE_CPU   ? product_cpu_source
                   : blocks->shape == CLF_SHAPE_GPU ? product_gpu_source
                                                    : product_plain_source;
    snprintf(source->options, sizeof source->options,
             "-cl-std=CL1.2 -w -DREAL=%s -DCOMPONENTS=%zu -DHAS_FMA=%d -DA_TRANSPOSED=%d "
             "-DB_TRANSPOSED=%d -DROWS=%zu -DCOLUMNS=%zu -DDOWN=%zu -DACROSS=%zu -DSLICE=%zu",
             clf_type_in_kernels(type), blocks->components, device->has_fma,
             product->a.is_transposed, product->b.is_transposed, blocks->rows, blocks->columns,
             blocks->height / blocks->rows, blocks->width / blocks->columns, blocks->slice);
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
    if (!((const clf_product *)op)->k || !find_usual(op, device, &usual))
        return;
    knobs->usual = usual;
    if (device->shape == CLF_SHAPE_CPU) {
        knobs->list[CPU_ROWS] = CLF_KNOB("rows", 4, 6, 8, 12, 14);
        knobs->list[CPU_VECTORS] = CLF_KNOB("vectors", 1, 2, 3, 4);
        knobs->list[CPU_SWEEPS] = CLF_KNOB("sweeps", 2, 4, 8, 12, 16, 24, 32);
        knobs->guesses[knobs->guess_count++] = (clf_choice){{8, 3, 12}};
        knobs->guesses[knobs->guess_count++] = (clf_choice){{6, 4, 16}};
        knobs->guesses[knobs->guess_count++] = (clf_choice){{4, 3, 24}};
        return;
    }
    knobs->list[GPU_ROWS] = CLF_KNOB("rows", 4, 8, 16);
    knobs->list[GPU_COLUMNS] = CLF_KNOB("columns", 4, 8, 16);
    knobs->list[GPU_DOWN] = CLF_KNOB("down", 4, 8, 16, 32);
    knobs->list[GPU_ACROSS] = CLF_KNOB("across", 8, 16, 32);
    knobs->list[GPU_SLICE] = CLF_KNOB("slice", 8, 16, 32);
    for (size_t i = 0; i < CLF_COUNT(gpu_choices); i++)
        knobs->guesses[knobs->guess_count++] = gpu_choices[i];
    knobs->guesses[knobs->guess_count++] = (clf_choice){{16, 8, 8, 16, 8}};
    knobs->guesses[knobs->guess_count++] = (clf_choice){{8, 8, 16, 8, 8}};
}

/* A tuning serves larger products from 2048³, or from 8192³ on a card. Short of that, what wins on
 * a card may be only what fills its last wave best. */
const clf_tunable clf_product_tunable = {name, list, fits, 0x1p33, 0x1p39};
