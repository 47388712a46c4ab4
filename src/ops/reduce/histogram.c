/* The histogram of an array, as a task. */
#include "base/error.h"
#include "ops/reduce/binning.h"
#include "ops/reduce/blocks.h"
#include "ops/reduce/keys.h"
#include "runtime/launch.h"
#include "runtime/tiles/accumulator.h"

#include <clfleet/reductions.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    clf_task task;
    clf_binning binning;
} histogram;

typedef struct {
    clf_accumulator accumulator;
    bool has_begun; /* The counts have been zeroed. That is put off until the job may write them. */
} count_accumulator;

static const char *choose_variant(const clf_task *task, const clf_traits *device,
                                  clf_variant *variant) {
    const clf_binning *binning = &((const histogram *)task)->binning;
    clf_binning_program(binning, device, &variant->program);
    clf_binning_costs(binning, variant);
    return clf_blocks_variant(task, device, variant);
}

static void plan_tile(const clf_task *task, const clf_traits *device, clf_range steps,
                      clf_tile_plan *plan) {
    const clf_binning *binning = &((const histogram *)task)->binning;
    clf_binning_plan(binning, plan);
    clf_binning_pass(binning, device, clf_blocks_plan(task, steps, plan),
                     &plan->passes[plan->pass_count++]);
}

static uint64_t *counts_of(clf_accumulator *accumulator, const clf_task *task) {
    count_accumulator *own = (count_accumulator *)accumulator;
    const clf_operand *counts = &task->operands[CLF_ANSWER];
    if (!own->has_begun)
        memset(clf_accumulated_data(counts), 0, clf_range_size(counts->array.bytes));
    own->has_begun = true;
    return clf_accumulated_data(counts);
}

static bool add_counts(clf_accumulator *accumulator, const clf_task *task, clf_range steps,
                       const void *partial, clf_error **error) {
    (void)steps, (void)error;
    clf_binning_add(&((const histogram *)task)->binning, partial, counts_of(accumulator, task));
    return true;
}

static size_t bins_of(const clf_task *task) {
    return clf_array_elements_from(&task->operands[CLF_ANSWER].array, 0);
}

static void take(clf_accumulator *accumulator, const clf_task *task, FILE *to) {
    clf_accumulator_take_counts(counts_of(accumulator, task), bins_of(task), to);
}

static bool merge(clf_accumulator *accumulator, const clf_task *task, const void *taken,
                  size_t bytes, clf_error **error) {
    return clf_accumulator_merge_counts(counts_of(accumulator, task), bins_of(task), taken, bytes,
                                        error);
}

/* An empty array has had no tile. */
static bool close_counts(clf_accumulator *accumulator, const clf_task *task,
                         clf_task **continuation, clf_error **error) {
    (void)continuation, (void)error;
    counts_of(accumulator, task);
    return true;
}

static clf_accumulator *new_accumulator(const clf_task *task, clf_error **error) {
    (void)task;
    count_accumulator *own = malloc(sizeof *own);
    if (!clf_allocated(own, error))
        return NULL;
    *own = (count_accumulator){
        .accumulator = {.add = add_counts, .close = close_counts, .take = take, .merge = merge}};
    return &own->accumulator;
}

static void clear(clf_task *task) {
    clf_binning_clear(&((histogram *)task)->binning);
}

static bool check_counts(const clf_array *counts, clf_error **error) {
    if (!clf_blocks_check_answer("counts", counts, error))
        return false;
    if (counts->type != CLF_U64)
        CLF_FAIL(error, CLF_ERROR_ARGUMENT, "`counts` must be of u64, not %s",
                 clf_type_name(counts->type));
    return counts->type == CLF_U64;
}

static bool check_bins(const clf_array *counts, const double *edges, clf_error **error) {
    size_t bins = clf_array_elements_from(counts, 0);
    if (!clf_binning_check_count(bins, error))
        return false;
    for (size_t i = 0; i < bins; i++) {
        if (!(edges[i] <= edges[i + 1])) {
            CLF_FAIL(error, CLF_ERROR_ARGUMENT, "edges %zu and %zu are not in order: %g and %g", i,
                     i + 1, edges[i], edges[i + 1]);
            return false;
        }
    }
    return true;
}

/* `op` has its binning. */
static clf_launch *launch_of(histogram *op, const clf_array *src, clf_array *counts,
                             clf_error **error) {
    const clf_binning *binning = &op->binning;
    clf_task *task = &op->task;
    clf_blocks_init(task, src, "counts", counts);
    task->constants = binning->table;
    task->constant_bytes = clf_type_size(src->type) > 1 ? binning->table_bytes : 0;
    /* Ranges cost by their number, and other bins by theirs. */
    const char *name = binning->has_ranges ? "ranges" : "histogram";
    double size = binning->has_ranges ? (double)binning->table_bytes : binning->frame.bins;
    const int family[] = {(int)src->type, ilogb(2 * size - 1)};
    task->family = task->kind = clf_hash(clf_hash(0, name, strlen(name)), family, sizeof family);
    task->variant = choose_variant;
    task->plan = plan_tile;
    task->new_accumulator = new_accumulator;
    task->clear = clear;
    return clf_launch_from_task(task, error);
}

clf_launch *clf_histogram(const clf_array *src, clf_array *counts, const double *edges,
                          clf_error **error) {
    if (!clf_given(src, "src", error) || !check_counts(counts, error) ||
        !clf_given(edges, "edges", error) || !check_bins(counts, edges, error))
        return NULL;
    size_t bins = clf_array_elements_from(counts, 0);
    histogram *op = calloc(1, sizeof *op);
    if (clf_allocated(op, error) &&
        clf_binning_init(&op->binning, src->type, edges, bins, CLF_REDUCED, 0, error))
        return launch_of(op, src, counts, error);
    free(op);
    return NULL;
}

/* Every element is compared with each range, and llvmpipe would cut short a loop over many more. */
static bool check_ranges(clf_type type, const uint64_t *ranges, size_t count, size_t counters,
                         clf_error **error) {
    if (clf_type_size(type) == 1 || count < 1 || count > CLF_MAX_RANGES) {
        CLF_FAIL(error, CLF_ERROR_ARGUMENT,
                 "there may be 1 to %d ranges of a type wider than a byte, not %zu of %s",
                 CLF_MAX_RANGES, count, clf_type_name(type));
        return false;
    }
    size_t needed = 1;
    for (size_t i = 0; i < count; i++) {
        uint64_t first = ranges[3 * i], last = ranges[3 * i + 1], shift = ranges[3 * i + 2];
        if (first > last || last > clf_key_mask(type) || (i && first <= ranges[3 * i - 2]) ||
            shift >= 8 * clf_type_size(type)) {
            CLF_FAIL(error, CLF_ERROR_ARGUMENT,
                     "range %zu is out of order, or its keys or its shift do not fit %s", i,
                     clf_type_name(type));
            return false;
        }
        needed += clf_min((last - first) >> shift, CLF_MAX_BINS) + 2;
    }
    if (needed > CLF_MAX_BINS + 2)
        CLF_FAIL(error, CLF_ERROR_UNSUPPORTED, "the ranges may have %d counts, and need more",
                 CLF_MAX_BINS + 2);
    else if (needed != counters)
        CLF_FAIL(error, CLF_ERROR_ARGUMENT, "the ranges have %zu counts, and `counts` has %zu",
                 needed, counters);
    else
        return true;
    return false;
}

clf_launch *clf_count_ranges(const clf_array *src, clf_array *counts, const uint64_t *ranges,
                             size_t count, clf_error **error) {
    if (!clf_given(src, "src", error) || !check_counts(counts, error) ||
        !clf_given(ranges, "ranges", error) ||
        !check_ranges(src->type, ranges, count, clf_array_elements_from(counts, 0), error))
        return NULL;
    histogram *op = calloc(1, sizeof *op);
    if (!clf_allocated(op, error) ||
        !clf_binning_init_ranges(&op->binning, src->type, ranges, count, CLF_REDUCED, error)) {
        free(op);
        return NULL;
    }
    return launch_of(op, src, counts, error);
}
