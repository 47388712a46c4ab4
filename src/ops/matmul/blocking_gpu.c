/* The blocks of gpu.cl, gpu_thin.cl and mma.cl. */
#include "ops/matmul/kernels.h"
#include "plan/tiling.h"

#include "product_gpu.cl.h"
#include "product_gpu_thin.cl.h"
#include "product_mma.cl.h"

#include <math.h>

/* The knobs of all three. */
enum {
    ROWS,
    COLUMNS,
    DOWN,
    ACROSS,
    SLICE
};

/* Moving an element of a slice takes as long as so many multiply-adds, as measured on an H200. */
#define MOVE_COST 20

/* The general kernel's blocks are multiples of the first of these. From a C of the second's side
 * on, a partly empty block at its edge wastes little. */
#define GENERAL_SIDE 64
#define THICK_SIDE 512

/* Tensor cores gain nothing on a C this thin. */
#define TOO_THIN_FOR_MMA 4

static clf_product_blocking blocks_of(const char *source, size_t per_unit,
                                      const clf_choice *choice) {
    const unsigned *knobs = choice->values;
    return (clf_product_blocking){.source = source,
                                  .shape = CLF_SHAPE_GPU,
                                  .rows = knobs[ROWS],
                                  .columns = knobs[COLUMNS],
                                  .height = (size_t)knobs[ROWS] * knobs[DOWN],
                                  .width = (size_t)knobs[COLUMNS] * knobs[ACROSS],
                                  .group = (size_t)knobs[DOWN] * knobs[ACROSS],
                                  .components = 1,
                                  .per_unit = per_unit,
                                  .slice = knobs[SLICE]};
}

/* Whether the device takes the groups, with `local_bytes` each, and the sums do not outgrow any
 * GPU's registers. */
static bool has_room(const clf_product *product, const clf_traits *device,
                     const clf_product_blocking *blocks, size_t local_bytes) {
    size_t sums = blocks->rows * blocks->columns * clf_product_element(product);
    return clf_max(blocks->group, CLF_FOLD_GROUP) <=
               clf_min(device->max_group, device->max_items[0]) &&
           sums <= 512 && blocks->group * sums <= (size_t)128 << 10 &&
           local_bytes <= device->local_memory;
}

static size_t count_groups(const clf_product *product, const clf_product_blocking *blocks) {
    return clf_divide_up(product->m, blocks->height) * clf_divide_up(product->n, blocks->width) *
           clf_divide_up(product->k, CLF_RUN);
}

static void add_guesses(clf_knobs *knobs, const clf_choice *choices, size_t count) {
    for (size_t i = 0; i < count; i++)
        knobs->guesses[knobs->guess_count++] = choices[i];
}

/* The general kernel */

/* From the fastest, given enough work, to the one that wastes least on a small C. */
static const clf_choice general_choices[] = {
    {{8, 8, 8, 16, 16}},
    {{8, 8, 8, 16, 8}},
    {{8, 8, 8, 8, 8}},
    {{4, 4, 8, 8, 16}},
};

static clf_product_blocking block(const clf_product *product, const clf_traits *device,
                                  const clf_choice *choice) {
    (void)product, (void)device;
    return blocks_of(product_gpu_source, 2, choice);
}

/* Each work-item fetches whole quads. */
static bool fits(const clf_product *product, const clf_traits *device, const clf_choice *choice) {
    clf_product_blocking blocks = block(product, device, choice);
    size_t slices = 2 * blocks.slice * (blocks.height + blocks.width + 8);
    return has_room(product, device, &blocks, slices * clf_product_element(product)) &&
           clf_min(blocks.height, blocks.width) * blocks.slice >= 4 * blocks.group;
}

/* An integrated GPU has too few registers for the most sums. On a card, they leave room for two
 * groups in a compute unit, and it needs both. */
static bool suits(const clf_product *product, const clf_traits *device, const clf_choice *choice) {
    clf_product_blocking blocks = block(product, device, choice);
    size_t sums = blocks.rows * blocks.columns * clf_product_element(product);
    return (sums <= 256 || !device->shares_memory) &&
           8 * count_groups(product, &blocks) >=
               (size_t)(sums <= 256 ? 7 : 14) * device->compute_units;
}

static bool find_usual(const clf_product *product, const clf_traits *device, clf_choice *usual) {
    for (size_t i = 0; i < CLF_COUNT(general_choices); i++) {
        *usual = general_choices[i];
        if (fits(product, device, usual) && suits(product, device, usual))
            return true;
    }
    return fits(product, device, usual);
}

static void list(clf_knobs *knobs) {
    knobs->list[ROWS] = CLF_KNOB("rows", 4, 8, 16);
    knobs->list[COLUMNS] = CLF_KNOB("columns", 4, 8, 16);
    knobs->list[DOWN] = CLF_KNOB("down", 4, 8, 16, 32);
    knobs->list[ACROSS] = CLF_KNOB("across", 8, 16, 32);
    knobs->list[SLICE] = CLF_KNOB("slice", 8, 16, 32);
    add_guesses(knobs, general_choices, CLF_COUNT(general_choices));
    add_guesses(knobs, (clf_choice[]){{{16, 8, 8, 16, 8}}, {{8, 8, 16, 8, 8}}}, 2);
}

const clf_product_kernel clf_gpu_product = {find_usual, block, list, fits};

/* What the kernels of slices.cl share */

static size_t padded(size_t side) {
    return clf_power_of_two_within(2 * clf_max(side, 4) - 1);
}

/* A work-group moves whole lines of a slice at once, and none is longer than 256. */
static bool moves_lines(const clf_product_blocking *blocks) {
    return clf_max(blocks->slice, padded(clf_max(blocks->height, blocks->width))) <=
           clf_min(blocks->group, 256);
}

/* Sets `*best` to the choice that fits and should end soonest, or returns false if none fits. A
 * large block moves less for each sum, but may be mostly empty, or leave compute units idle. */
static bool find_fastest(const clf_product_kernel *kernel, const clf_product *product,
                         const clf_traits *device, const clf_choice *choices, size_t count,
                         clf_choice *best) {
    double least = INFINITY;
    for (size_t i = 0; i < count; i++) {
        clf_product_blocking blocks = kernel->block(product, device, &choices[i]);
        size_t term = MOVE_COST * (padded(blocks.height) + padded(blocks.width)) +
                      blocks.height * blocks.width;
        double time =
            (double)term * (double)clf_max(count_groups(product, &blocks), device->compute_units);
        if (time < least && kernel->fits(product, device, &choices[i])) {
            least = time;
            *best = choices[i];
        }
    }
    return least < INFINITY;
}

/* The thin kernel */

/* A slice's lines are at least 128 bytes, or global memory is read at little over half its speed.
 * So this kernel's knob is in bytes. */
static clf_product_blocking block_thin(const clf_product *product, const clf_traits *device,
                                       const clf_choice *choice) {
    (void)device;
    clf_product_blocking blocks = blocks_of(product_gpu_thin_source, 8, choice);
    blocks.slice /= clf_product_element(product);
    return blocks;
}

/* The lines that a slice has room for, as long as those along the terms, at most. */
static size_t count_lines(const clf_product_blocking *blocks, size_t side) {
    return clf_max(padded(side), blocks->group / blocks->slice);
}

/* A work-item's share of a slice is in registers too. */
static bool fits_thin(const clf_product *product, const clf_traits *device,
                      const clf_choice *choice) {
    clf_product_blocking blocks = block_thin(product, device, choice);
    size_t lines = count_lines(&blocks, blocks.height) + count_lines(&blocks, blocks.width);
    size_t line_bytes = choice->values[SLICE];
    return has_room(product, device, &blocks, lines * (line_bytes + 16)) && moves_lines(&blocks) &&
           lines * line_bytes <= 256 * blocks.group;
}

/* The blocks of 24, 48 and 80 are for a side just over a power of two. */
static bool find_thin(const clf_product *product, const clf_traits *device, clf_choice *usual) {
    static const clf_choice choices[] = {
        {{1, 1, 4, 8, 128}},  {{2, 2, 8, 8, 256}},  {{1, 4, 128, 1, 128}}, {{4, 1, 1, 128, 128}},
        {{4, 4, 32, 4, 128}}, {{4, 4, 4, 32, 128}}, {{4, 4, 16, 8, 128}},  {{4, 4, 8, 16, 128}},
        {{8, 4, 8, 16, 128}}, {{3, 3, 8, 8, 128}},  {{6, 3, 8, 16, 128}},  {{5, 5, 16, 16, 128}},
        {{8, 5, 8, 16, 128}}, {{5, 8, 16, 8, 128}},
    };
    size_t side = clf_product_thinner_side(product);
    return (side <= GENERAL_SIDE || (side < THICK_SIDE && side % GENERAL_SIDE)) &&
           find_fastest(&clf_thin_gpu_product, product, device, choices, CLF_COUNT(choices), usual);
}

static void list_thin(clf_knobs *knobs) {
    knobs->list[ROWS] = CLF_KNOB("thin_rows", 1, 2, 3, 4, 5, 6, 8);
    knobs->list[COLUMNS] = CLF_KNOB("thin_columns", 1, 2, 3, 4, 5, 6, 8);
    knobs->list[DOWN] = CLF_KNOB("thin_down", 1, 2, 4, 8, 16, 32, 64, 128);
    knobs->list[ACROSS] = CLF_KNOB("thin_across", 1, 2, 4, 8, 16, 32, 64, 128);
    knobs->list[SLICE] = CLF_KNOB("thin_slice_bytes", 64, 128, 256);
}

const clf_product_kernel clf_thin_gpu_product = {find_thin, block_thin, list_thin, fits_thin};

/* The tensor cores' kernel */

static clf_product_blocking block_mma(const clf_product *product, const clf_traits *device,
                                      const clf_choice *choice) {
    (void)product, (void)device;
    return blocks_of(product_mma_source, 4, choice);
}

/* A line of a slice has at least 16 elements, and every work-item has a share of each slice. */
static bool fits_mma(const clf_product *product, const clf_traits *device,
                     const clf_choice *choice) {
    clf_product_blocking blocks = block_mma(product, device, choice);
    size_t stage = blocks.slice * (blocks.height + blocks.width) * sizeof(double);
    size_t side = clf_min(blocks.height, blocks.width);
    return has_room(product, device, &blocks, 2 * stage) && moves_lines(&blocks) && side >= 16 &&
           side * blocks.slice >= blocks.group;
}

static bool find_mma(const clf_product *product, const clf_traits *device, clf_choice *usual) {
    static const clf_choice choices[] = {
        {{4, 8, 16, 8, 16}}, {{4, 4, 32, 4, 16}}, {{2, 8, 8, 16, 16}}, {{2, 4, 16, 8, 16}}};
    return device->has_f64_mma && product->c.array.type == CLF_F64 &&
           clf_product_thinner_side(product) > TOO_THIN_FOR_MMA &&
           find_fastest(&clf_mma_product, product, device, choices, CLF_COUNT(choices), usual);
}

static void list_mma(clf_knobs *knobs) {
    knobs->list[ROWS] = CLF_KNOB("mma_rows", 2, 4, 8);
    knobs->list[COLUMNS] = CLF_KNOB("mma_columns", 2, 4, 8, 16);
    knobs->list[DOWN] = CLF_KNOB("mma_down", 8, 16, 32);
    knobs->list[ACROSS] = CLF_KNOB("mma_across", 4, 8, 16);
    knobs->list[SLICE] = CLF_KNOB("mma_slice", 16, 32);
}

const clf_product_kernel clf_mma_product = {find_mma, block_mma, list_mma, fits_mma};
