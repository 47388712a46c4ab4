#include "filter/types.h"

#include "files/element.h"
#include "filter/chain.h"
#include "filter/shape.h"

static bool needs_f64(clf_type type) {
    return type != CLF_F32 && clf_type_size(type) >= 4;
}

clf_type real_type(clf_type input, clf_type output) {
    return needs_f64(input) || needs_f64(output) ? CLF_F64 : CLF_F32;
}

/* What the library keeps a top-hat in. */
static clf_type difference_type(clf_type type) {
    static const clf_type wider[] = {[1] = CLF_I16, [2] = CLF_I32, [4] = CLF_I64, [8] = CLF_F64};
    return is_float_type(type) ? type : wider[clf_type_size(type)];
}

clf_type segment_type(const filter_step *step, clf_type output) {
    if (step->kind->result == GIVES_DISTANCES)
        return output == CLF_F64 ? CLF_F64 : CLF_F32;
    return step->kind->result == GIVES_LABELS ? CLF_I32 : CLF_U8;
}

clf_type type_after(const filter_request *steps, const image_layout *input, clf_type output) {
    clf_type real = real_type(input->type, output);
    clf_type type = steps->gray && input->channels >= 3 ? real : input->type;
    for (const filter_step *step = steps->steps; step < steps->steps + steps->step_count; step++)
        if (step->kind->result == GIVES_EXACT_DIFFERENCES)
            type = difference_type(type);
        else if (step->kind->result != GIVES_INPUT_TYPE)
            type = step->kind->result == GIVES_MASK ? CLF_U8 : real;
    return type;
}

void keep_range(const filter_request *before, clf_type input, filter_request *after,
                clf_type between) {
    clf_type type = request_has_threshold(before) ? CLF_U8 : input;
    if (is_float_type(type) || type == between)
        return;
    for (filter_step *step = after->steps; step < after->steps + after->step_count; step++) {
        if (step->kind->result == GIVES_MASK || step->kind->launch)
            return;
        step->range = type_range(type);
    }
}

/* It holds the sum of any `depth` values of `type`, and has one to spare as a no-data value. */
static clf_type sum_type(clf_type type, size_t depth) {
    if (is_float_type(type))
        return type;
    if (clf_type_size(type) > 2 || depth > UINT16_MAX)
        return CLF_F64;
    return type_range(type).low < 0 ? CLF_I32 : CLF_U32;
}

clf_type output_type(const filter_request *request, const image_layout *input) {
    if (request->has_type)
        return request->type;
    clf_type type = input->type;
    size_t depth = input->depth;
    bool is_in_range = true;
    for (unsigned i = 0; i < request->step_count; i++) {
        const filter_step *step = &request->steps[i];
        if (step->kind->result == GIVES_MASK)
            type = CLF_U8;
        else if (step->kind->launch)
            type = segment_type(step, CLF_F32);
        else if (step->kind->resizes)
            depth = resized_length(depth, step->factors[ALONG_Z]);
        else if (step_sums(step) && is_in_range)
            type = sum_type(type, depth);
        else if (step_outgrows_type(step))
            type = real_type(type, type);
        is_in_range = step->kind->result == GIVES_MASK || step->kind->launch ||
                      (is_in_range && step->kind->change(step) == VALUES_WITHIN_RANGE);
    }
    return type;
}
