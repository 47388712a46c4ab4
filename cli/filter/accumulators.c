#include "filter/accumulators.h"

#include "files/element.h"
#include "files/io.h"

/* GCC's -O2 makes vector code only of a loop whose length it knows. */
#define BLOCK 32

typedef void folder(void *restrict totals, const void *restrict values, size_t count, double scale);

/* `next` is an expression of `total` and `value`. */
#define FOLDER(name, total_type, value_type, next)                                                 \
    static inline void name##_one(void *totals, const void *values, size_t i,                      \
                                  G_GNUC_UNUSED double scale) {                                    \
        total_type total = ((total_type *)totals)[i];                                              \
        value_type value = ((const value_type *)values)[i];                                        \
        ((total_type *)totals)[i] = (total_type)(next);                                            \
    }                                                                                              \
    static void name(void *restrict totals, const void *restrict values, size_t count,             \
                     double scale) {                                                               \
        size_t done = 0;                                                                           \
        for (; done + BLOCK <= count; done += BLOCK)                                               \
            for (size_t i = 0; i < BLOCK; i++)                                                     \
                name##_one(totals, values, done + i, scale);                                       \
        for (; done < count; done++)                                                               \
            name##_one(totals, values, done, scale);                                               \
    }

/* A NaN wins, and then stays, since nothing compares as beyond it. */
#define FOLDERS(code, type, is_nan)                                                                \
    FOLDER(max_##code, type, type, ((value > total) | (is_nan)) ? value : total)                   \
    FOLDER(min_##code, type, type, ((value < total) | (is_nan)) ? value : total)                   \
    FOLDER(sum_##code, double, type, total + (double)value * scale)

#define EACH(code, integer, least, most) FOLDERS(code, integer, false)
INTEGER_TYPES(EACH)
#undef EACH
FOLDERS(CLF_F32, float, value != value)
FOLDERS(CLF_F64, double, value != value)

static folder *const folders[][PROJECTION_KINDS] = {
#define EACH(code, ...)                                                                            \
    [code] = {[PROJECT_MAX] = max_##code,                                                          \
              [PROJECT_MIN] = min_##code,                                                          \
              [PROJECT_MEAN] = sum_##code,                                                         \
              [PROJECT_SUM] = sum_##code},
    INTEGER_TYPES(EACH) EACH(CLF_F32, ) EACH(CLF_F64, )
#undef EACH
};

static clf_type total_type(const accumulators *all) {
    return projection_picks(all->kind) ? all->type : CLF_F64;
}

static void *total_at(const accumulators *all, size_t index) {
    return (guchar *)all->totals + index * clf_type_size(total_type(all));
}

bool accumulators_init(accumulators *all, projection_kind kind, clf_type type, size_t depth,
                       size_t count, bool can_miss, GError **error) {
    *all = (accumulators){.kind = kind, .type = type, .depth = depth, .scale = 1};
    /* The mean of the largest doubles is finite, though their sum is not. */
    if (kind == PROJECT_MEAN && type == CLF_F64)
        all->scale = ldexp(1, -(int)g_bit_storage(depth));
    all->totals = try_allocate(count * clf_type_size(total_type(all)), error);
    return all->totals &&
           (!can_miss || (all->missing = try_allocate(count * sizeof *all->missing, error)));
}

void accumulators_clear(accumulators *all) {
    g_free(all->totals);
    g_free(all->missing);
}

void accumulators_reset(accumulators *all, accumulator_span span) {
    const double start = all->kind == PROJECT_MAX   ? -INFINITY
                         : all->kind == PROJECT_MIN ? INFINITY
                                                    : 0.0;
    const clf_type type = total_type(all);
    for (size_t i = 0; i < span.count; i++)
        element_put(all->totals, type, span.first + i, start);
    if (all->missing)
        memset(all->missing + span.first, 0, span.count * sizeof *all->missing);
}

void accumulators_fold(accumulators *all, accumulator_span span, const void *values,
                       const guchar *mask) {
    folder *fold = folders[all->type][all->kind];
    const size_t size = clf_type_size(all->type);
    for (size_t at = 0; at < span.count;) {
        size_t end = mask ? at : span.count;
        while (end < span.count && !mask[end])
            end++;
        fold(total_at(all, span.first + at), (const guchar *)values + at * size, end - at,
             all->scale);
        for (at = end; mask && at < span.count && mask[at]; at++)
            all->missing[span.first + at]++;
    }
}

void accumulators_read(const accumulators *all, accumulator_span span, clf_type type,
                       void *results) {
    if (projection_picks(all->kind)) {
        memcpy(results, total_at(all, span.first), span.count * clf_type_size(type));
        return;
    }
    const double *sums = total_at(all, span.first);
    for (size_t i = 0; i < span.count; i++) {
        size_t terms = all->depth - (all->missing ? all->missing[span.first + i] : 0);
        double result =
            all->kind == PROJECT_MEAN ? sums[i] / ((double)terms * all->scale) : sums[i];
        /* As in a chain, NaN is 0 in an integer. */
        element_put(results, type, i, isnan(result) && !is_float_type(type) ? 0 : result);
    }
}
