/* The magnitude of the gradient, by Sobel's operator. */
#include "ops/filter/builder.h"
#include "ops/filter/program.h"

#include "sobel.cl.h"

/* Whether it gives the same values if it is added before a blur as after it. */
static bool commutes_with_blur(clf_border border) {
    return border != CLF_BORDER_NEAREST && border != CLF_BORDER_CONSTANT;
}

/* Adds Sobel's operator to the last stage, if that is a Gaussian. */
static bool fuse_sobel(clf_stage_builder *b) {
    clf_stage *stage = clf_last_stage(b);
    if (!stage || stage->kind != &clf_gaussian_kind || stage->ends_in_sobel || b->point_count ||
        !stage->unrolls || stage->size[CLF_Y] == 1 || stage->size[CLF_X] == 1 ||
        !commutes_with_blur(stage->borders[CLF_Y]) || !commutes_with_blur(stage->borders[CLF_X]))
        return false;
    b->stages->can_fuse = true;
    if (!b->stages->fuses)
        return false;
    stage->ends_in_sobel = true;
    for (unsigned d = CLF_Y; d <= CLF_X; d++) {
        stage->size[d] += 2;
        stage->before[d]++;
    }
    return true;
}

static bool add_stages(clf_stage_builder *b, const clf_step *step) {
    bool is_plane = clf_step_extent(b, step, CLF_Z).size == 1 &&
                    clf_step_extent(b, step, CLF_Y).size == 3 &&
                    clf_step_extent(b, step, CLF_X).size == 3;
    return (is_plane && fuse_sobel(b)) || clf_add_whole_window(b, step);
}

static bool write_source(const clf_stage *stage, FILE *out, clf_error **error) {
    (void)error;
    clf_write_window_skeleton(stage, out);
    fputs(sobel_source, out);
    return true;
}

static const clf_step_kind sobel_kind = {
    .name = "sobel",
    .add_stages = add_stages,
    .skeleton = &clf_window_skeleton,
    .write_source = write_source,
};

void clf_chain_sobel(clf_chain *chain, const bool *along) {
    clf_step *step = clf_chain_add(chain, &sobel_kind);
    if (!step || !clf_given(along, "along", &chain->error))
        return;
    bool has_axis = false;
    for (unsigned i = 0; i < chain->axes; i++) {
        step->size[i] = along[i] ? 3 : 1;
        step->before[i] = along[i];
        has_axis |= along[i];
    }
    if (!has_axis)
        CLF_CHAIN_REFUSE(chain, "sobel needs an axis to go along");
}
