/* A rank of a small window, as straight code of comparisons that neighbouring windows share. */
#ifndef CLF_OPS_FILTER_NETWORK_H
#define CLF_OPS_FILTER_NETWORK_H

#include "ops/filter/stage.h"

#include <stdio.h>

#define CLF_NETWORK_RUN 4

/* Past 17 x 17, the code takes too long to compile. A GPU's registers hold no more than
 * 11 x 11 or 5 x 5 x 5. */
#define CLF_NETWORK_AREA 289
#define CLF_GPU_NETWORK_AREA 125

static inline bool clf_network_suits(const clf_stage *stage, clf_kernel_shape shape) {
    return clf_stage_members(stage) <=
           (shape == CLF_SHAPE_CPU ? CLF_NETWORK_AREA : CLF_GPU_NETWORK_AREA);
}

/* Writes make_run, as window.cl declares it. */
bool clf_network_write(const clf_stage *stage, FILE *out, clf_error **error);

#endif
