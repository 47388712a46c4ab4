#include "base/error.h"
#include "base/type.h"
#include "ops/filter/probe.h"

#include <math.h>
#include <stdlib.h>

bool clf_binning_init_keys(clf_binning *binning, clf_type type, uint64_t first, uint64_t last,
                           unsigned shift, unsigned source, size_t table_offset,
                           clf_error **error) {
    size_t bins = ((last - first) >> shift) + 1;
    double *edges = calloc(bins + 1, sizeof *edges);
    bool ok = clf_binning_init(binning, type, edges, bins, source, table_offset, error);
    free(edges);
    binning->frame.first = first;
    binning->frame.last = last;
    binning->frame.scale = ldexpf(1, -(int)shift);
    for (size_t i = 0; ok && i < bins; i++)
        if (clf_type_size(type) == 8)
            ((uint64_t *)binning->table)[i] = first + (i << shift);
        else
            ((uint32_t *)binning->table)[i] = (uint32_t)(first + (i << shift));
    return ok;
}
