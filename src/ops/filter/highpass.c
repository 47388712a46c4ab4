/* An image less its Gaussian blur. */
#include "ops/filter/builder.h"

static bool add_stages(clf_stage_builder *b, const clf_step *step) {
    clf_step blur = *step;
    blur.kind = &clf_gaussian_kind;
    if (!clf_close_stage(b))
        return false;
    unsigned source = b->value;
    return (clf_step_area(step) == 1 || blur.kind->add_stages(b, &blur)) && clf_close_stage(b) &&
           clf_add_difference(b, source, b->value, b->finisher.real);
}

static const clf_step_kind highpass_kind = {
    .name = "highpass",
    .add_stages = add_stages,
    .is_cut_to_image = true,
};

void clf_chain_highpass(clf_chain *chain, const double *sigma) {
    clf_chain_gaussian(chain, sigma);
    if (chain && !chain->error)
        chain->steps[chain->count - 1].kind = &highpass_kind;
}
