#include "ops/filter/otsu.h"

#include "base/type.h"
#include "ops/filter/chain.h"
#include "ops/filter/level.h"
#include "ops/reduce/keys.h"
#include "runtime/tiles/accumulator.h"

#include <math.h>
#include <stdlib.h>

#define FLOAT_BINS 256

/* Integers have a bin for each value if that takes at most so many rounds. */
#define MOST_ROUNDS 16

/* Past this, an origin would swamp the differences between means. */
#define LARGEST_ORIGIN 0x1p24

typedef struct {
    clf_probe probe;
    clf_chain *chain;
} first_round;

typedef struct {
    clf_accumulator accumulator;
    clf_chain *chain; /* Its steps become plain thresholds as their levels are found. */
    clf_summary summary;
    uint64_t *counts;
    size_t bins, counted; /* The bins that earlier rounds have filled. */
    double edges[FLOAT_BINS + 1];
    uint64_t first_key, last_key;
    unsigned shift;
} search;

unsigned clf_otsu_first(const clf_chain *chain) {
    unsigned at = 0;
    while (at < chain->count && !chain->steps[at].kind->needs_level)
        at++;
    return at;
}

static clf_probe *new_probe(const clf_chain *chain, const clf_array *src, const clf_array *dst,
                            size_t size, clf_error **error) {
    clf_probe *probe = clf_chain_probe(chain, clf_otsu_first(chain), src, dst, size, error);
    /* Every value of a narrow type can have a bin, so there is no need to find the range. */
    if (probe && clf_type_size(probe->type) <= 2 &&
        !clf_probe_count_keys(probe, 0, clf_key_mask(probe->type), 0, error)) {
        clf_probe_clear(&probe->filter.task);
        free(probe);
        return NULL;
    }
    return probe;
}

static bool make_room(search *own, size_t bins, clf_error **error) {
    free(own->counts);
    own->bins = bins;
    own->counted = 0;
    return clf_allocated(own->counts = calloc(bins, sizeof *own->counts), error);
}

/* Gets ready for the first round of a step. */
static bool begin(search *own, const clf_probe *probe, clf_error **error) {
    clf_summary_init(&own->summary, probe->summarizer.question);
    own->first_key = own->shift = 0;
    own->last_key = clf_key_mask(probe->type);
    return make_room(own, probe->counts ? own->last_key + 1 : 1, error);
}

static bool add(clf_accumulator *accumulator, const clf_task *task, clf_range steps,
                const void *partial, clf_error **error) {
    (void)error;
    search *own = (search *)accumulator;
    const clf_probe *probe = (const clf_probe *)task;
    if (probe->counts)
        clf_binning_add(&probe->binning, partial, own->counts + own->counted);
    else
        clf_summary_add(&own->summary, partial, clf_probe_elements(probe, steps));
    return true;
}

static size_t bins_in_round(const search *own) {
    return clf_min(own->bins - own->counted, CLF_MAX_BINS);
}

static void take(clf_accumulator *accumulator, const clf_task *task, FILE *to) {
    search *own = (search *)accumulator;
    if (((const clf_probe *)task)->counts)
        clf_accumulator_take_counts(own->counts + own->counted, bins_in_round(own), to);
    else
        clf_summary_take(&own->summary, to);
}

static bool merge(clf_accumulator *accumulator, const clf_task *task, const void *taken,
                  size_t bytes, clf_error **error) {
    search *own = (search *)accumulator;
    return ((const clf_probe *)task)->counts
               ? clf_accumulator_merge_counts(own->counts + own->counted, bins_in_round(own), taken,
                                              bytes, error)
               : clf_summary_merge(&own->summary, taken, bytes, error);
}

static const clf_array *array_of(const clf_probe *probe, unsigned operand) {
    return &probe->filter.task.operands[operand].array;
}

static clf_task *sealed(clf_task *task, const clf_probe *earlier, bool ok, clf_error **error) {
    task =
        task ? clf_task_seal(task, array_of(earlier, CLF_FILTER_SRC)->storage->fleet, error) : NULL;
    if (task && !ok)
        clf_task_release(task);
    return ok ? task : NULL;
}

/* Gives the first Otsu step its level. Returns a probe for the next, or the whole chain's task. */
static clf_task *settle(search *own, const clf_probe *done, long double level, clf_error **error) {
    const clf_array *src = array_of(done, CLF_FILTER_SRC), *dst = array_of(done, CLF_FILTER_DST);
    clf_step *step = &own->chain->steps[clf_otsu_first(own->chain)];
    step->kind = &clf_threshold_kind;
    step->level = level;
    if (clf_otsu_first(own->chain) == own->chain->count)
        return sealed(clf_chain_task(own->chain, src, dst, error), done, true, error);
    clf_probe *probe = new_probe(own->chain, src, dst, sizeof *probe, error);
    return sealed((clf_task *)probe, done, probe && begin(own, probe, error), error);
}

/* The round for the bins that are next to be filled. */
static clf_task *count(search *own, const clf_probe *done, clf_error **error) {
    clf_probe *probe =
        clf_chain_probe(own->chain, clf_otsu_first(own->chain), array_of(done, CLF_FILTER_SRC),
                        array_of(done, CLF_FILTER_DST), sizeof *probe, error);
    uint64_t first = own->first_key + own->counted;
    uint64_t last =
        own->bins - own->counted > CLF_MAX_BINS ? first + CLF_MAX_BINS - 1 : own->last_key;
    bool ok = probe && (clf_type_is_float(probe->type)
                            ? clf_probe_count_floats(probe, own->edges, FLOAT_BINS, error)
                            : clf_probe_count_keys(probe, first, last, own->shift, error));
    return sealed((clf_task *)probe, done, ok, error);
}

/* Between neighbouring numbers the middle may round up, which would leave nothing above it. */
static double middle_of(double low, double high) {
    double middle = low + (high - low) / 2;
    return middle < high ? middle : low;
}

static clf_task *after_float_range(search *own, const clf_probe *done, clf_error **error) {
    double low = 0, high = 0;
    if (own->summary.count &&
        !(clf_summary_get(&own->summary, CLF_STAT_MIN, CLF_F64, &low, error) &&
          clf_summary_get(&own->summary, CLF_STAT_MAX, CLF_F64, &high, error)))
        return NULL;
    /* Values that lie too close for bins of f32 get those of f64, and then just their middle. */
    if (low == high || !(clf_histogram_edges(done->type, low, high, FLOAT_BINS, own->edges, NULL) ||
                         clf_histogram_edges(CLF_F64, low, high, FLOAT_BINS, own->edges, NULL)))
        return settle(own, done, middle_of(low, high), error);
    return make_room(own, FLOAT_BINS, error) ? count(own, done, error) : NULL;
}

static bool get_key(const search *own, clf_statistic which, clf_type type, uint64_t *key,
                    clf_error **error) {
    bool ok =
        clf_summary_get(&own->summary, which, clf_key_bias(type) ? CLF_I64 : CLF_U64, key, error);
    *key += clf_key_bias(type);
    return ok;
}

static clf_task *after_integer_range(search *own, const clf_probe *done, clf_error **error) {
    if (!own->summary.count)
        return settle(own, done, 0, error);
    if (!get_key(own, CLF_STAT_MIN, done->type, &own->first_key, error) ||
        !get_key(own, CLF_STAT_MAX, done->type, &own->last_key, error))
        return NULL;
    uint64_t span = own->last_key - own->first_key;
    while (span / CLF_MAX_BINS >= MOST_ROUNDS && span >> own->shift >= CLF_MAX_BINS)
        own->shift++;
    return make_room(own, (span >> own->shift) + 1, error) ? count(own, done, error) : NULL;
}

static clf_task *after_counting(search *own, const clf_probe *done, clf_error **error) {
    own->counted += CLF_MAX_BINS;
    if (own->counted < own->bins)
        return count(own, done, error);
    bool is_float = clf_type_is_float(done->type);
    long double least = is_float ? 0 : clf_element_of_key(done->type, own->first_key);
    double origin = own->shift || fabsl(least) > LARGEST_ORIGIN ? 0 : (double)least;
    size_t last;
    if (!clf_otsu_split(own->counts, own->bins, origin, &last, error))
        return NULL;
    if (is_float)
        return settle(own, done, ((long double)own->edges[last] + own->edges[last + 1]) / 2, error);
    return settle(own, done, least + ldexpl((long double)last + 1, (int)own->shift) - 1, error);
}

static bool close_round(clf_accumulator *accumulator, const clf_task *task, clf_task **continuation,
                        clf_error **error) {
    search *own = (search *)accumulator;
    if (!task->needs_continuation)
        return true;
    const clf_probe *done = (const clf_probe *)task;
    *continuation = done->counts                    ? after_counting(own, done, error)
                    : clf_type_is_float(done->type) ? after_float_range(own, done, error)
                                                    : after_integer_range(own, done, error);
    return *continuation != NULL;
}

static void clear_search(clf_accumulator *accumulator) {
    clf_chain_release(((search *)accumulator)->chain);
    free(((search *)accumulator)->counts);
}

static clf_accumulator *new_search(const clf_task *task, clf_error **error) {
    const first_round *first = (const first_round *)task;
    search *own = calloc(1, sizeof *own);
    if (!clf_allocated(own, error))
        return NULL;
    own->accumulator = (clf_accumulator){
        .add = add, .close = close_round, .take = take, .merge = merge, .clear = clear_search};
    own->chain = clf_chain_copy(first->chain, error);
    if (own->chain && begin(own, &first->probe, error))
        return &own->accumulator;
    clear_search(&own->accumulator);
    free(own);
    return NULL;
}

static void clear_first(clf_task *task) {
    clf_chain_release(((first_round *)task)->chain);
    clf_probe_clear(task);
}

clf_task *clf_otsu_task(const clf_chain *chain, const clf_array *src, const clf_array *dst,
                        clf_error **error) {
    clf_chain *copy = clf_chain_copy(chain, error);
    first_round *first =
        copy ? (first_round *)new_probe(chain, src, dst, sizeof *first, error) : NULL;
    if (!first) {
        clf_chain_release(copy);
        return NULL;
    }
    first->chain = copy;
    clf_task *task = &first->probe.filter.task;
    task->new_accumulator = new_search;
    task->clear = clear_first;
    return task;
}
