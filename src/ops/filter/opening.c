/* The steps that are an erosion and a dilation by one window: opening, closing, their top-hats, and
 * the morphological gradient. */
#include "base/type.h"
#include "ops/filter/builder.h"
#include "ops/filter/morphology.h"

/* The step's anchor is its erosion's, and the dilation's window is the mirror image of that. */
static bool add_half(clf_stage_builder *b, const clf_step *step, const clf_step_kind *kind) {
    clf_step half = *step;
    half.kind = kind;
    for (unsigned i = 0; kind->is_flipped && i < CLF_MAX_AXES; i++)
        half.before[i] = step->size[i] - 1 - step->before[i];
    return kind->add_stages(b, &half);
}

static bool add_opening(clf_stage_builder *b, const clf_step *step) {
    return add_half(b, step, &clf_erode_kind) && add_half(b, step, &clf_dilate_kind);
}

static bool add_closing(clf_stage_builder *b, const clf_step *step) {
    return add_half(b, step, &clf_dilate_kind) && add_half(b, step, &clf_erode_kind);
}

/* No type holds every difference of 64-bit integers, and f64 does not hold the integers themselves.
 * So each is first taken from the greater, which is exact in u64, and gives 0 for one of them. */
static bool add_wide_difference(clf_stage_builder *b, clf_type type, unsigned first,
                                unsigned second) {
    const clf_expression_node nodes[] = {
        {CLF_NODE_INPUT, .type = type},
        {CLF_NODE_INPUT, .type = type},
        {CLF_NODE_FUNCTION, type, 2, {0, 1}, .function = CLF_FN_MAXIMUM},
        {CLF_NODE_FUNCTION, type, 2, {2, 1}, .function = CLF_FN_SUBTRACT},
        {CLF_NODE_FUNCTION, type, 2, {2, 0}, .function = CLF_FN_SUBTRACT},
        {CLF_NODE_CAST, CLF_U64, 1, .arguments = {3}},
        {CLF_NODE_CAST, CLF_U64, 1, .arguments = {4}},
        {CLF_NODE_CAST, CLF_F64, 1, .arguments = {5}},
        {CLF_NODE_CAST, CLF_F64, 1, .arguments = {6}},
        {CLF_NODE_FUNCTION, CLF_F64, 2, {7, 8}, .function = CLF_FN_SUBTRACT},
    };
    return clf_add_formula(b, &(clf_formula){nodes, {0, 1, 2, 3, 4, 5, 6, 7, 8, 9}, 2, 10},
                           (unsigned[]){first, second});
}

/* A type that holds the difference of any two values of `type`, which is no 64-bit integer. */
static clf_type difference_type(clf_type type) {
    size_t size = clf_type_size(type);
    if (clf_type_is_float(type))
        return type;
    return size == 1 ? CLF_I16 : size == 2 ? CLF_I32 : CLF_I64;
}

/* Adds the first value less the second. Neither is of an open stage. */
static bool add_difference(clf_stage_builder *b, const clf_step *step, unsigned first,
                           unsigned second) {
    clf_type type = b->stages->values[first].type;
    if (step->weights)
        return clf_add_difference(b, first, second, b->finisher.real);
    if (step != b->final_step || type != b->final_type || clf_type_is_float(type) ||
        clf_type_is_signed_integer(type))
        return type == CLF_I64 || type == CLF_U64
                   ? add_wide_difference(b, type, first, second)
                   : clf_add_difference(b, first, second, difference_type(type));
    /* An unsigned output would saturate at 0, so this needs no wider type, and no conversion. */
    const clf_expression_node nodes[] = {
        {CLF_NODE_INPUT, .type = type},
        {CLF_NODE_INPUT, .type = type},
        {CLF_NODE_FUNCTION, type, 2, {0, 1}, .function = CLF_FN_MINIMUM},
        {CLF_NODE_FUNCTION, type, 2, {0, 2}, .function = CLF_FN_SUBTRACT},
    };
    return clf_add_formula(b, &(clf_formula){nodes, {0, 1, 2, 3}, 2, 4},
                           (unsigned[]){first, second});
}

static bool add_white_tophat(clf_stage_builder *b, const clf_step *step) {
    unsigned source = b->value;
    return clf_close_stage(b) && add_opening(b, step) && clf_close_stage(b) &&
           add_difference(b, step, source, b->value);
}

static bool add_black_tophat(clf_stage_builder *b, const clf_step *step) {
    unsigned source = b->value;
    return clf_close_stage(b) && add_closing(b, step) && clf_close_stage(b) &&
           add_difference(b, step, b->value, source);
}

static bool add_gradient(clf_stage_builder *b, const clf_step *step) {
    unsigned source = b->value;
    if (!clf_close_stage(b) || !add_half(b, step, &clf_dilate_kind) || !clf_close_stage(b))
        return false;
    unsigned dilated = b->value;
    b->value = source;
    return add_half(b, step, &clf_erode_kind) && clf_close_stage(b) &&
           add_difference(b, step, dilated, b->value);
}

#define KIND(text, add)                                                                            \
    {                                                                                              \
        .name = (text), .add_stages = (add), .takes_anchor = true, .takes_footprint = true,        \
        .takes_heights = true                                                                      \
    }
static const clf_step_kind open_kind = KIND("open", add_opening);
static const clf_step_kind close_kind = KIND("close", add_closing);
static const clf_step_kind white_tophat_kind = KIND("white top-hat", add_white_tophat);
static const clf_step_kind black_tophat_kind = KIND("black top-hat", add_black_tophat);
static const clf_step_kind gradient_kind = KIND("morphological gradient", add_gradient);

void clf_chain_open(clf_chain *chain, const size_t *size) {
    clf_chain_add_window(chain, &open_kind, size);
}

void clf_chain_close(clf_chain *chain, const size_t *size) {
    clf_chain_add_window(chain, &close_kind, size);
}

void clf_chain_white_tophat(clf_chain *chain, const size_t *size) {
    clf_chain_add_window(chain, &white_tophat_kind, size);
}

void clf_chain_black_tophat(clf_chain *chain, const size_t *size) {
    clf_chain_add_window(chain, &black_tophat_kind, size);
}

void clf_chain_morphological_gradient(clf_chain *chain, const size_t *size) {
    clf_chain_add_window(chain, &gradient_kind, size);
}
