/* Otsu's method on a histogram. */
#ifndef CLF_OPS_FILTER_LEVEL_H
#define CLF_OPS_FILTER_LEVEL_H

#include "base/error.h"

#include <stddef.h>
#include <stdint.h>

/* Sets `*last` to the last bin of the darker class. Bin i stands for `origin` + i. */
bool clf_otsu_split(const uint64_t *counts, size_t bins, double origin, size_t *last,
                    clf_error **error);

#endif
