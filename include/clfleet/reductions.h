/* Reductions of a whole array, in C order, or along an axis, with NumPy's meanings. Tiles are
 * reduced where their data is, so only the answer leaves a device.
 *
 * A step of a whole array's is a block of 16 KiB. No result depends, even in its last bit, on the
 * tiles, the schedule or the number of devices, unless their drivers differ in flushing denormals
 * or in how they round an operator of your own. f64 needs a device with doubles. */
#ifndef CLFLEET_REDUCTIONS_H
#define CLFLEET_REDUCTIONS_H

#include <clfleet/array.h>
#include <clfleet/job.h>

/* Flags. Later releases may add more. */
typedef enum {
    CLF_STAT_COUNT = 1 << 0, /* Of the elements that were not skipped. It is always found. */
    CLF_STAT_MIN = 1 << 1,   /* -0 counts as 0. */
    CLF_STAT_MAX = 1 << 2,
    CLF_STAT_ARGMIN = 1 << 3, /* The flat index of the first such element. */
    CLF_STAT_ARGMAX = 1 << 4,
    CLF_STAT_SUM = 1 << 5, /* Exact for integers. Floats get about twice their own precision. */
    CLF_STAT_MEAN = 1 << 6,
    CLF_STAT_STD = 1 << 7, /* The standard deviation, with the count as divisor. */
} clf_statistic;

typedef enum {
    CLF_SKIP_NOTHING = 0, /* A NaN wins: it is the min and the max, and spoils the rest. */
    CLF_SKIP_NAN = 1,
    CLF_SKIP_NONFINITE = 2, /* NaN and both infinities. */
} clf_skip;

/* Finds the statistics whose flags are in `wanted`, in one pass that works out no others. */
CLF_API clf_launch *clf_summarize(const clf_array *src, unsigned wanted, clf_skip skip,
                                  clf_error **error);

typedef struct clf_summary clf_summary;

/* Waits for a job of such a launch, and returns what it found. That may outlive the fleet. */
CLF_API clf_summary *clf_job_summary(clf_job *job, clf_error **error);

/* Stores one statistic in `value`, as a `type`. A float is rounded to nearest, but an integer type
 * must hold the number exactly. With a count of 0 the sum is 0, the mean and deviation are NaN, and
 * asking for an extreme or its index fails. */
CLF_API bool clf_summary_get(const clf_summary *summary, clf_statistic which, clf_type type,
                             void *value, clf_error **error);

/* The sum of integers, which can pass 64 bits, as high * 2^64 + low. */
CLF_API bool clf_summary_wide_sum(const clf_summary *summary, int64_t *high, uint64_t *low,
                                  clf_error **error);

CLF_API void clf_summary_release(clf_summary *summary);

#define CLF_MAX_SPAN 1048576

/* Reduces along one axis. Each `span` elements of it give one result, and so does what is left at
 * its end. So `dst` has the elements of `src`, in any shape, with that axis `span` times shorter,
 * rounded up. A step is one result, and a span's elements must fit on a device. `src` can't be a
 * stream.
 *
 * - The least or greatest element has the type of `src`.
 * - Its index is i64, from the start of the axis. `also`, unless it is NULL, gets the element.
 * - A sum is a float, or for integers also i64 or u64.
 * - A mean or a deviation is a float. With a deviation, `also` gets the mean in that type.
 *
 * A NaN wins, and a sum of integers wraps round. Floats are added in an order that only the shape
 * decides, with about twice their own precision. */
CLF_API clf_launch *clf_reduce_along(const clf_array *src, unsigned axis, size_t span,
                                     clf_statistic which, clf_array *dst, clf_array *also,
                                     clf_error **error);

#define CLF_MAX_BINS 65536

/* Counts the elements of `src` into the bins that are the elements of `counts`, an array of u64.
 * `edges` has one more number than that, none less than the one before, and is copied.
 *
 * A bin takes its lower edge, and the last its upper edge too. Elements are compared as f64. NaN,
 * and what lies outside the edges, is not counted. Equal bins are the fastest. */
CLF_API clf_launch *clf_histogram(const clf_array *src, clf_array *counts, const double *edges,
                                  clf_error **error);

/* Sets the `bins` + 1 edges that numpy.histogram chooses for elements of `type` whose min is `low`
 * and whose max is `high`. As that does, it fails if they are not finite or too close together. */
CLF_API bool clf_histogram_edges(clf_type type, double low, double high, size_t bins, double *edges,
                                 clf_error **error);

#define CLF_MAX_RANGES 256

/* Counts finely in a few ranges of values, which is how percentiles are found without sorting. The
 * elements must be wider than a byte. A value's *key* is the value itself if it is unsigned, and
 * otherwise 2^(bits - 1) plus the value, where a float stands for its magnitude's bits, signed.
 *
 * `ranges` has three numbers for each of `count` ranges, which are in order and apart: its first
 * key, its last, and a shift. `counts` is of u64. Its first element is not 0 if any element is NaN,
 * and the others then mean nothing. Each range has one for the keys below it, and then one for each
 * 2^shift of its own. That may make CLF_MAX_BINS + 2 in all. */
CLF_API clf_launch *clf_count_ranges(const clf_array *src, clf_array *counts,
                                     const uint64_t *ranges, size_t count, clf_error **error);

#define CLF_MAX_PARTIAL_BYTES 128

/* Reduces `src` by an operator of your own, into the bytes of `dst`. `source` is OpenCL C, and is
 * copied. It is given `element`, the type of `src`, and defines a type of the size of `dst` and
 * three functions:
 *
 *   typedef float partial;
 *   partial identity(void) { return 0; }
 *   partial partial_of(element x, ulong index) { return x * x; }
 *   partial combine(partial earlier, partial later) { return earlier + later; }
 *
 * `combine` must be associative, but need not be commutative. An error in the source fails the
 * job, and its log calls the text "<source>". */
CLF_API clf_launch *clf_reduce(const clf_array *src, clf_array *dst, const char *source,
                               clf_error **error);

#endif
