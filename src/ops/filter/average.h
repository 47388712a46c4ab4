/* Rounds the weights of an average so that a kernel's own rounding errors do no harm. */
#ifndef CLF_OPS_FILTER_AVERAGE_H
#define CLF_OPS_FILTER_AVERAGE_H

#include <clfleet/array.h>

/* How a kernel adds up its products: in order, and in batches unless `batch` is 0. It then takes a
 * column at a time, or `batch` terms of one, and ends a batch once that has `batch` terms or more.
 */
typedef struct {
    clf_type real;
    size_t count, column, batch;
} clf_weighted_sum;

/* Whether weights with that total add up to no more than 1, but for rounding. */
bool clf_is_average(clf_type real, long double total);

/* Rounds weights that are not negative to the type `real`. If they add up to 1, each is moved by
 * the few units in the last place that make the kernel's sum over ones exactly 1, and its sum over
 * the largest finite value finite. Rounding is monotonic, so all other data is then bounded too. */
void clf_average_round(clf_weighted_sum sum, const double *exact, double *rounded);

#endif
