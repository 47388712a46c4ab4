#include "ops/matmul/paneling.h"

#include "ops/matmul/frame.h"
#include "plan/tiling.h"

#include <math.h>

/* Kernels count a pass's sides, and its work-items, in ints. */
#define LONGEST_SIDE ((size_t)1 << 24)
#define MOST_ELEMENTS ((size_t)1 << 30)

/* So many rows can be shared among any devices. */
#define MANY_ROWS 2048

/* In a thinner tile, reading the kept matrix would take longer than the arithmetic. Packing it too
 * takes a CPU as long as about 40 rows. */
#define THICK_TILE 64
#define THICK_PACKING_TILE 512

/* Tiles that load panels and are under way together, so that one computes while others copy. */
#define OVERLAPPING_TILES 6

/* The host memory that a CPU's packed B may take, and that a tile's own copy of its rows may. */
#define MOST_PACKED (256 * CLF_MIB)
#define MOST_STAGED (256 * CLF_MIB)

/* A panel that is packed for a few rows should still be in the cache when they use it. */
#define PACKED_BYTES_A_CORE CLF_MIB

static bool has_stream(const clf_product *product) {
    return clf_storage_is_stream(product->a.array.storage) ||
           clf_storage_is_stream(product->c.array.storage);
}

/* A stream has only rows, and so has the record of where a resident array is current. */
bool clf_product_goes_by_columns(const clf_product *product) {
    return product->m < MANY_ROWS && product->n / 4 > product->m && !has_stream(product) &&
           !product->c.array.storage->slabs;
}

/* A pass is whole runs, or a run is whole passes. */
static size_t depth_within(const clf_product *product, size_t bound) {
    bound = clf_min(bound, LONGEST_SIDE);
    if (bound >= product->k)
        return clf_max(product->k, 1);
    return bound >= CLF_RUN ? bound - bound % CLF_RUN : clf_power_of_two_within(bound);
}

/* The kept input and any packed copy may have half of the memory, beside a tile of `steps`. */
static bool fits_whole(const clf_product *product, const clf_traits *device, clf_allowance memory,
                       size_t packed, size_t steps) {
    size_t size = clf_product_element(product), breadth = clf_product_breadth(product);
    size_t kept = breadth * product->k * size;
    size_t tile = clf_min(clf_product_steps(product), steps) * (breadth + product->k) * size;
    return kept + packed <= memory.total / 2 && clf_max(kept, packed) <= device->max_buffer &&
           tile <= clf_min(memory.reserve / 2, device->max_buffer);
}

/* Panels as near to square as the product allows move the fewest bytes for their arithmetic. Half
 * the room is for those of A and B. If that is less than a run, C also shares its half with sums.
 */
static void size_panels(const clf_product *product, const clf_product_blocking *blocks,
                        const clf_traits *device, clf_allowance memory, clf_paneling *panels) {
    size_t bytes = memory.reserve / (device->shares_memory ? 1 : OVERLAPPING_TILES);
    size_t half = clf_min(bytes / 2, device->max_buffer) / clf_product_element(product);
    bool holds_run = half >= 2 * clf_min(product->k, CLF_RUN) * (size_t)sqrt((double)half);
    size_t side = clf_max((size_t)sqrt((double)half / (holds_run ? 1 : 2)), 1);
    size_t block = clf_max(blocks->height, blocks->width);
    side -= side > block ? side % block : 0;
    panels->span = clf_min(panels->span, side);
    panels->least_steps = clf_min(clf_product_steps(product), side);
    size_t packed = !blocks->packs
                        ? 0
                        : clf_round_up(clf_product_goes_by_columns(product) ? panels->least_steps
                                                                            : panels->span,
                                       blocks->width);
    panels->depth = depth_within(product, half / (panels->least_steps + panels->span + packed));
    panels->loads_panels = true;
}

/* If B is not packed once for all, each pass packs its own panel. */
static void limit_packing(const clf_product *product, const clf_product_blocking *blocks,
                          const clf_traits *device, clf_allowance memory, clf_paneling *panels) {
    size_t bytes =
        clf_min(PACKED_BYTES_A_CORE * clf_max(device->compute_units, 4), memory.reserve / 4);
    size_t elements = bytes / clf_product_element(product);
    size_t terms = depth_within(product, clf_min(elements / blocks->width, CLF_RUN));
    size_t columns =
        clf_max(elements / clf_min(terms, panels->depth) / blocks->width, 1) * blocks->width;
    if (clf_product_goes_by_columns(product))
        panels->most_steps = columns;
    else if (!panels->loads_panels)
        panels->span = clf_min(panels->span, columns);
    size_t width =
        clf_product_goes_by_columns(product) ? clf_min(product->n, columns) : panels->span;
    if (!panels->loads_panels || clf_product_goes_by_columns(product))
        panels->depth = depth_within(
            product, clf_min(panels->depth, elements / clf_round_up(width, blocks->width)));
}

/* With too few blocks of C to fill the device, runs are summed side by side. */
static void split_terms(const clf_product *product, const clf_product_blocking *blocks,
                        const clf_traits *device, clf_allowance memory, clf_paneling *panels) {
    size_t height = blocks->height, width = blocks->width;
    if (blocks->least_length)
        *(blocks->few_rows ? &width : &height) = blocks->least_length;
    size_t count = clf_divide_up(product->m, height) * clf_divide_up(product->n, width);
    size_t wanted = clf_max(device->compute_units, 1) * blocks->per_unit;
    size_t room = memory.reserve / 16 / clf_product_element(product) / (product->m * product->n);
    size_t runs =
        clf_min(clf_min(clf_divide_up(panels->depth, CLF_RUN), room), 64 * wanted / count);
    if (count < wanted && runs > 1 && !panels->packs_once) {
        panels->runs = runs;
        panels->depth = clf_min(panels->depth, runs * CLF_RUN);
    }
}

static size_t longest_staged_step(const clf_product *product) {
    bool copies_c = clf_storage_is_stream(product->c.array.storage) ||
                    (product->beta != 0 && !product->c.array.storage->slabs);
    return clf_max(clf_storage_is_stream(product->a.array.storage) ? product->k : 0,
                   copies_c ? clf_product_breadth(product) : 0);
}

clf_paneling clf_product_panel(const clf_product *product, const clf_product_blocking *blocks,
                               const clf_traits *device, clf_allowance memory) {
    size_t size = clf_product_element(product), breadth = clf_product_breadth(product);
    size_t packed = clf_round_up(product->n, blocks->width) * product->k * size;
    clf_paneling panels = {.span = clf_min(breadth, LONGEST_SIDE),
                           .depth = depth_within(product, SIZE_MAX),
                           .most_steps = LONGEST_SIDE};
    if (has_stream(product))
        memory.reserve = clf_min(memory.reserve, CLF_STREAM_MEMORY);
    panels.packs_once = blocks->packs && !clf_product_goes_by_columns(product) &&
                        product->m > blocks->height && packed <= MOST_PACKED &&
                        panels.span == breadth && panels.depth == product->k &&
                        fits_whole(product, device, memory, packed, THICK_TILE);
    bool repacks = blocks->packs && !panels.packs_once;
    panels.least_steps =
        repacks && !clf_product_goes_by_columns(product) ? THICK_PACKING_TILE : THICK_TILE;
    if (!fits_whole(product, device, memory, 0, panels.least_steps))
        size_panels(product, blocks, device, memory, &panels);
    if (repacks)
        limit_packing(product, blocks, device, memory, &panels);
    if (panels.depth < clf_min(product->k, CLF_RUN))
        panels.runs = 1;
    else
        split_terms(product, blocks, device, memory, &panels);
    if (blocks->shape != CLF_SHAPE_CPU && !panels.runs)
        panels.depth = clf_min(panels.depth, CLF_RUN);
    size_t is_staged = MOST_STAGED / size / clf_max(longest_staged_step(product), 1);
    panels.most_steps =
        clf_min(clf_min(panels.most_steps, MOST_ELEMENTS / panels.span), clf_max(is_staged, 1));
    return panels;
}
