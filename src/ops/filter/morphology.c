/* Erosion and dilation: the least and the greatest value of a window. */
#include "ops/filter/builder.h"
#include "ops/filter/program.h"

#include "fold.cl.h"
#include "order.cl.h"

/* NaN is ordered so that the fold picks it, and so `nan_is_least` also says which fold this is. */
static bool write_source(const clf_stage *stage, FILE *out, clf_error **error) {
    (void)error;
    clf_write_window_skeleton(stage, out);
    fprintf(out, "%s#define fold %s\n%s", order_source,
            stage->kind->nan_is_least ? "lesser" : "greater", fold_source);
    return true;
}

static const clf_step_kind erode_kind = {
    .name = "erode",
    .add_stages = clf_add_separable_window,
    .takes_anchor = true,
    .skips_unit_window = true,
    .skeleton = &clf_window_skeleton,
    .write_source = write_source,
    .only_compares = true,
    .nan_is_least = true,
    .is_fold = true,
};

static const clf_step_kind dilate_kind = {
    .name = "dilate",
    .add_stages = clf_add_separable_window,
    .takes_anchor = true,
    .skips_unit_window = true,
    .is_flipped = true,
    .skeleton = &clf_window_skeleton,
    .write_source = write_source,
    .only_compares = true,
    .is_fold = true,
};

void clf_chain_erode(clf_chain *chain, const size_t *size) {
    clf_chain_add_window(chain, &erode_kind, size);
}

void clf_chain_dilate(clf_chain *chain, const size_t *size) {
    clf_chain_add_window(chain, &dilate_kind, size);
}
