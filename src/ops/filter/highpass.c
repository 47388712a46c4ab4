/* An image less its Gaussian blur. */
#include "ops/filter/builder.h"

static bool add_stages(clf_stage_builder *b, const clf_step *step) {
    clf_step blur = *step;
    blur.kind = &clf_gaussian_kind;
    if (!clf_close_stage(b))
        return false;
    unsigned sources[] = {b->value, b->value};
    if ((clf_step_area(step) > 1 && !blur.kind->add_stages(b, &blur)) || !clf_close_stage(b))
        return false;
    sources[1] = b->value;
    const clf_stage_value *values = b->stages->values;
    clf_type real = b->finisher.real;
    const clf_expression_node nodes[] = {
        {CLF_NODE_INPUT, .type = values[sources[0]].type},
        {CLF_NODE_INPUT, .type = values[sources[1]].type},
        {CLF_NODE_CAST, real, 1, .arguments = {0}},
        {CLF_NODE_CAST, real, 1, .arguments = {1}},
        {CLF_NODE_FUNCTION, real, 2, {2, 3}, .function = CLF_FN_SUBTRACT},
    };
    return clf_add_formula(b, &(clf_formula){nodes, {0, 1, 2, 3, 4}, 2, 5}, sources);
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
