/* A product whose steps are runs of terms. Each tile sends back its runs' sums, and the host adds
 * those to C in order, as `fold` would. */
#include "base/error.h"
#include "ops/matmul/passes.h"
#include "runtime/fleet.h"
#include "runtime/tiles/accumulator.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The factors must be so large, and so many times the size of the sums that are sent back. */
#define LEAST_BYTES (4 * CLF_MIB)
#define LEAST_SHRINKAGE 8

/* A tile that is cut from C has at least so many rows or columns. So many such tiles give each lane
 * of a card one. */
#define THINNEST_TILE 64
#define ENOUGH_TILES 16

/* A tile is one pass, so its terms must fit the frame, and its packed B should fit the cache. */
#define MOST_RUNS 4096
#define MOST_PACKED (16 * CLF_MIB)

/* The sums of a tile that came before its turn. */
typedef struct waiting_tile {
    struct waiting_tile *next;
    clf_range runs;
    double sums[]; /* Or floats. */
} waiting_tile;

typedef struct {
    clf_accumulator accumulator;
    size_t next_run;       /* Those before it are in the totals. */
    waiting_tile *waiting; /* In order. */
    double totals[];       /* Or floats: C without its gaps. */
} folding;

static const clf_product *product_of(const clf_task *task) {
    return &((const clf_product_task *)task)->product;
}

static size_t sums_bytes(const clf_product *product) {
    return product->m * product->n * clf_product_element(product);
}

/* Resident and pinned memory need no thread to copy them, and streams have only rows. */
static bool is_staged(const clf_matrix *matrix) {
    const clf_storage *storage = matrix->array.storage;
    return !clf_storage_is_stream(storage) && !storage->slabs && !storage->pinned.device;
}

bool clf_product_goes_by_terms(const clf_product *product, const clf_allowance *allowances) {
    const clf_storage *c = product->c.array.storage;
    size_t sides = product->m + product->n, runs = clf_divide_up(product->k, CLF_RUN);
    size_t tiles = clf_divide_up(clf_max(product->m, product->n), THINNEST_TILE);
    size_t run_bytes = sides * CLF_RUN * clf_product_element(product);
    if (!is_staged(&product->a) || !is_staged(&product->b) || clf_storage_is_stream(c) ||
        c->slabs || tiles >= clf_min(runs, ENOUGH_TILES) || runs * run_bytes < LEAST_BYTES ||
        LEAST_SHRINKAGE * sums_bytes(product) > run_bytes)
        return false;
    bool any_copies = false;
    for (unsigned i = 0; i < c->fleet->device_count; i++) {
        const clf_device *device = &c->fleet->devices[i];
        if (!device->selected)
            continue;
        /* The host's sums are fused, so a device without that would give other bits this way. */
        if (!device->traits.has_fma ||
            4 * run_bytes > clf_min(allowances[i].reserve, device->traits.max_buffer))
            return false;
        any_copies |= !device->traits.shares_memory;
    }
    return any_copies;
}

static clf_portion portion_of(const clf_product *product, clf_range runs) {
    return (clf_portion){{0, product->m},
                         {0, product->n},
                         {runs.begin * CLF_RUN, clf_min(runs.end * CLF_RUN, product->k)}};
}

static const char *choose_variant(const clf_task *task, const clf_traits *device,
                                  clf_variant *variant) {
    const clf_product *product = product_of(task);
    if (product->c.array.type == CLF_F64 && !device->has_f64)
        return "has no f64";
    clf_product_blocking blocks = clf_product_task_blocks(task, device);
    clf_portion run = portion_of(product, (clf_range){0, 1});
    size_t packed = clf_portion_packed(product, &blocks, &run);
    clf_product_program(product, &blocks, device, &variant->program);
    for (unsigned i = CLF_PRODUCT_A; i <= CLF_PRODUCT_B; i++)
        variant->buffers[i].per_step = clf_portion_bytes(product, i, &run);
    variant->buffers[CLF_PARTIAL] =
        (clf_cost){.per_step = sums_bytes(product), .unused = CLF_MAX_ALIGNMENT};
    variant->buffers[CLF_SCRATCH + CLF_PRODUCT_PACKED].per_step = packed;
    variant->max_steps =
        packed ? clf_min(clf_divide_up(MOST_PACKED, packed), MOST_RUNS) : MOST_RUNS;
    return NULL;
}

static void plan_tile(const clf_task *task, const clf_traits *device, clf_range steps,
                      clf_tile_plan *plan) {
    const clf_product_task *op = (const clf_product_task *)task;
    const clf_product *product = &op->product;
    clf_product_blocking blocks = clf_product_task_blocks(task, device);
    clf_portion tile = portion_of(product, steps);
    plan->scratch[CLF_PRODUCT_PACKED] = clf_portion_packed(product, &blocks, &tile);
    plan->partial_bytes = clf_range_size(steps) * sums_bytes(product);
    for (unsigned i = CLF_PRODUCT_A; i <= CLF_PRODUCT_B; i++)
        plan->regions[i] = (clf_region){1, {clf_portion_box(product, i, &tile)}};
    for (clf_product_stage stage = blocks.packs ? CLF_PRODUCT_PACK : CLF_PRODUCT_MULTIPLY;
         stage <= CLF_PRODUCT_MULTIPLY; stage++) {
        clf_pass *pass = &plan->passes[plan->pass_count++];
        clf_product_make_pass(op, &blocks, device, stage, &tile, true, pass);
        for (unsigned i = CLF_PRODUCT_A; i <= CLF_PRODUCT_B; i++) {
            pass->panels[i].box = plan->regions[i].boxes[0];
            pass->panels[i].box.offset = 0;
        }
    }
}

static char *row_of_c(const clf_task *task, size_t row) {
    const clf_product *product = product_of(task);
    return (char *)clf_accumulated_data(&task->operands[task->operand_count - 1]) +
           row * product->c.pitch * clf_product_element(product);
}

/* The totals start as zeros. With a beta of 0, what is in C may be NaN. */
static void start_totals(folding *fold, const clf_task *task) {
    const clf_product *product = product_of(task);
    for (size_t row = 0, at = 0; product->beta != 0 && row < product->m; row++) {
        const void *from = row_of_c(task, row);
        for (size_t i = 0; i < product->n; i++, at++) {
            if (product->c.array.type == CLF_F32)
                ((float *)fold->totals)[at] = (float)product->beta * ((const float *)from)[i];
            else
                fold->totals[at] = product->beta * ((const double *)from)[i];
        }
    }
}

/* With an alpha of 1 a plain sum gives the same bits, and compiles to vectors on any CPU. */
static void add_floats(float *totals, const float *sums, size_t count, float alpha) {
    for (size_t i = 0; i < count; i++)
        totals[i] = alpha == 1 ? sums[i] + totals[i] : fmaf(alpha, sums[i], totals[i]);
}

static void add_doubles(double *totals, const double *sums, size_t count, double alpha) {
    for (size_t i = 0; i < count; i++)
        totals[i] = alpha == 1 ? sums[i] + totals[i] : fma(alpha, sums[i], totals[i]);
}

static void add_runs(folding *fold, const clf_product *product, size_t end, const void *sums) {
    size_t count = product->m * product->n;
    for (size_t at = 0; fold->next_run < end; fold->next_run++, at += count) {
        if (product->c.array.type == CLF_F32)
            add_floats((float *)fold->totals, (const float *)sums + at, count,
                       (float)product->alpha);
        else
            add_doubles(fold->totals, (const double *)sums + at, count, product->alpha);
    }
}

static bool keep_waiting(folding *fold, clf_range runs, const void *sums, size_t bytes,
                         clf_error **error) {
    waiting_tile *tile = malloc(sizeof *tile + bytes), **link = &fold->waiting;
    if (!clf_allocated(tile, error))
        return false;
    while (*link && (*link)->runs.begin < runs.begin)
        link = &(*link)->next;
    tile->next = *link;
    tile->runs = runs;
    memcpy(tile->sums, sums, bytes);
    *link = tile;
    return true;
}

static void drop_first_waiting(folding *fold) {
    waiting_tile *first = fold->waiting;
    fold->waiting = first->next;
    free(first);
}

static bool add_tile(clf_accumulator *accumulator, const clf_task *task, clf_range steps,
                     const void *partial, clf_error **error) {
    folding *fold = (folding *)accumulator;
    const clf_product *product = product_of(task);
    if (steps.begin != fold->next_run)
        return keep_waiting(fold, steps, partial, clf_range_size(steps) * sums_bytes(product),
                            error);
    if (!steps.begin)
        start_totals(fold, task);
    add_runs(fold, product, steps.end, partial);
    while (fold->waiting && fold->waiting->runs.begin == fold->next_run) {
        add_runs(fold, product, fold->waiting->runs.end, fold->waiting->sums);
        drop_first_waiting(fold);
    }
    return true;
}

static bool write_c(clf_accumulator *accumulator, const clf_task *task, clf_task **continuation,
                    clf_error **error) {
    (void)continuation, (void)error;
    const clf_product *product = product_of(task);
    const char *totals = (const char *)((folding *)accumulator)->totals;
    size_t bytes = product->n * clf_product_element(product);
    for (size_t row = 0; row < product->m; row++)
        memcpy(row_of_c(task, row), totals + row * bytes, bytes);
    return true;
}

static void clear(clf_accumulator *accumulator) {
    folding *fold = (folding *)accumulator;
    while (fold->waiting)
        drop_first_waiting(fold);
}

static clf_accumulator *new_accumulator(const clf_task *task, clf_error **error) {
    folding *fold = calloc(1, sizeof *fold + sums_bytes(product_of(task)));
    if (!clf_allocated(fold, error))
        return NULL;
    fold->accumulator = (clf_accumulator){.add = add_tile, .close = write_c, .clear = clear};
    return &fold->accumulator;
}

void clf_product_cut_by_terms(clf_task *task) {
    task->steps = clf_divide_up(product_of(task)->k, CLF_RUN);
    task->variant = choose_variant;
    task->plan = plan_tile;
    task->new_accumulator = new_accumulator;
}
