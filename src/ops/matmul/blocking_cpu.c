/* The blocks of cpu.cl and cpu_thin.cl. */
#include "ops/matmul/kernels.h"

#include "product_cpu.cl.h"
#include "product_cpu_thin.cl.h"

/* The knobs. */
enum {
    ROWS,
    VECTORS,
    SWEEPS
};

/* A band's copy of A, which must stay in a core's second cache. */
#define BAND_BYTES ((size_t)384 << 10)

/* So many lines of a long factor repay a work-item for copying the thin one. */
#define LONG_BLOCK 512

/* A thin product's blocks are made up to so many times shorter, to give every core one. */
#define MOST_SHORTENING 8

/* The packed B of a C this small is used too little to repay the pass that makes it. */
#define SMALL_SIDE 192

/* Shorter lines of a long factor are near enough to each other to be read across. */
#define SHORTEST_SWEEP 256

static size_t components_of(const clf_product *product, const clf_traits *device) {
    size_t bytes = device->vector_bytes >= 64 ? 64 : device->vector_bytes >= 32 ? 32 : 16;
    return bytes / clf_product_element(product);
}

static size_t band_row_bytes(const clf_product *product) {
    return CLF_RUN * clf_product_element(product) + 64;
}

static clf_product_blocking block(const clf_product *product, const clf_traits *device,
                                  const clf_choice *choice) {
    const unsigned *knobs = choice->values;
    size_t components = components_of(product, device), columns = knobs[VECTORS] * components;
    return (clf_product_blocking){.source = product_cpu_source,
                                  .shape = CLF_SHAPE_CPU,
                                  .rows = knobs[ROWS],
                                  .columns = columns,
                                  .height = (size_t)knobs[ROWS] * knobs[SWEEPS],
                                  .width = columns,
                                  .group = 1,
                                  .components = components,
                                  .per_unit = 1,
                                  .packs = true};
}

static bool fits(const clf_product *product, const clf_traits *device, const clf_choice *choice) {
    clf_product_blocking blocks = block(product, device, choice);
    return blocks.rows * blocks.columns / blocks.components <= 32 &&
           blocks.height * band_row_bytes(product) <= device->private_memory / 2;
}

/* AVX-512 has 32 registers, and narrower x86 has 16. The sums leave a few for the factors. */
static bool find_usual(const clf_product *product, const clf_traits *device, clf_choice *usual) {
    size_t rows = device->vector_bytes >= 64 ? 12 : 6;
    size_t band = clf_min(BAND_BYTES / (CLF_RUN * clf_product_element(product)),
                          device->private_memory / 2 / band_row_bytes(product));
    *usual = (clf_choice){{(unsigned)rows, 2, (unsigned)clf_max(band / rows, 1)}};
    return fits(product, device, usual);
}

static void list(clf_knobs *knobs) {
    knobs->list[ROWS] = CLF_KNOB("rows", 4, 6, 8, 12, 14);
    knobs->list[VECTORS] = CLF_KNOB("vectors", 1, 2, 3, 4);
    knobs->list[SWEEPS] = CLF_KNOB("sweeps", 2, 4, 8, 12, 16, 24, 32);
    knobs->guesses[knobs->guess_count++] = (clf_choice){{8, 3, 12}};
    knobs->guesses[knobs->guess_count++] = (clf_choice){{6, 4, 16}};
    knobs->guesses[knobs->guess_count++] = (clf_choice){{4, 3, 24}};
}

const clf_product_kernel clf_cpu_product = {find_usual, block, list, fits};

/* A work-item's copy of the thin factor and its sums, with room to spare for their padding. */
static bool find_thin(const clf_product *product, const clf_traits *device, clf_choice *usual) {
    size_t bytes = (CLF_RUN * clf_product_element(product) + CLF_SWEPT_BYTES) * CLF_THIN_SIDE * 2;
    *usual = (clf_choice){0};
    return (clf_product_thinner_side(product) <= CLF_THIN_SIDE ||
            clf_max(product->m, product->n) <= SMALL_SIDE) &&
           bytes <= device->private_memory;
}

/* Eight vectors of sums keep a core's multipliers busy. More lines than eight would compete for
 * one set of its first cache. */
static clf_product_blocking block_thin(const clf_product *product, const clf_traits *device,
                                       const clf_choice *choice) {
    (void)choice;
    size_t size = clf_product_element(product), thin = clf_product_thinner_side(product);
    bool few_rows = product->m < product->n, is_wide = device->vector_bytes >= 64;
    bool along_terms = few_rows ? product->b.is_transposed : !product->a.is_transposed;
    bool sweeps = !along_terms && clf_max(product->m, product->n) >= SHORTEST_SWEEP;
    bool transposes = along_terms && thin == 1;
    size_t components = components_of(product, device), rows = is_wide ? 8 : 6, vectors = 2;
    if (transposes) {
        components = clf_min(components, 8);
        rows = vectors = 1;
    } else if (sweeps && thin <= 4) {
        rows = thin == 1 ? 1 : 4;
        vectors = thin == 1 ? 4 : 2;
    } else if (!sweeps && thin <= components) {
        components = thin * size <= 16 ? 16 / size : components;
        rows = 8;
        vectors = 1;
    }
    size_t length = sweeps ? CLF_SWEPT_BYTES / size : clf_round_up(LONG_BLOCK, rows);
    return (clf_product_blocking){.source = product_cpu_thin_source,
                                  .shape = CLF_SHAPE_CPU,
                                  .rows = rows,
                                  .columns = vectors * components,
                                  .height = few_rows ? CLF_THIN_SIDE : length,
                                  .width = few_rows ? length : CLF_THIN_SIDE,
                                  .group = 1,
                                  .components = components,
                                  .per_unit = 1,
                                  .least_length = length / MOST_SHORTENING,
                                  .few_rows = few_rows,
                                  .long_vectors = sweeps || transposes};
}

const clf_product_kernel clf_thin_cpu_product = {find_thin, block_thin, NULL, NULL};
