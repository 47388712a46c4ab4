#include "filter/chain.h"

#include "filter/axes.h"

#include <math.h>

/* A Gaussian's radius, in sigmas. */
#define GAUSSIAN_CUT 4

/* Marks every element whose window, in this step, has a marked one. */
static void add_reach(clf_chain *chain, const filter_step *step, const filter_axes *axes) {
    /* An even window has more before its centre, but for the two steps that turn it round. */
    bool is_turned = step->kind == STEP_DILATE || step->kind == STEP_CONVOLVE;
    size_t size[CLF_MAX_AXES] = {1, 1, 1, 1}, before[CLF_MAX_AXES] = {0};
    for (direction along = 0; along < DIRECTIONS; along++) {
        int axis = axes->of[along];
        double extent = step->extent[along];
        if (axis >= 0) {
            size[axis] = step->kind == STEP_GAUSSIAN ? 2 * (size_t)(GAUSSIAN_CUT * extent + 0.5) + 1
                                                     : (size_t)extent;
            before[axis] = (size[axis] - is_turned) / 2;
        }
    }
    clf_chain_dilate(chain, size);
    clf_chain_anchor(chain, before);
}

static void add_step(clf_chain *chain, const filter_step *step, const filter_axes *axes) {
    double sigma[CLF_MAX_AXES] = {0};
    size_t size[CLF_MAX_AXES] = {1, 1, 1, 1};
    bool is_along[CLF_MAX_AXES] = {false};
    for (direction along = 0; along < DIRECTIONS; along++) {
        int axis = axes->of[along];
        if (axis >= 0) {
            sigma[axis] = step->extent[along];
            size[axis] = (size_t)step->extent[along];
            is_along[axis] = step_reaches(step, along);
        }
    }
    switch (step->kind) {
    case STEP_GAUSSIAN:
        clf_chain_gaussian(chain, sigma);
        break;
    case STEP_BOX:
        clf_chain_box(chain, size);
        break;
    case STEP_MEDIAN:
        clf_chain_median(chain, size);
        break;
    case STEP_ERODE:
        clf_chain_erode(chain, size);
        break;
    case STEP_DILATE:
        clf_chain_dilate(chain, size);
        break;
    case STEP_CONVOLVE:
        clf_chain_convolve(chain, step->weights, size);
        break;
    case STEP_SOBEL:
        clf_chain_sobel(chain, is_along);
        break;
    case STEP_GAIN:
        clf_chain_gain(chain, step->numbers[0], step->numbers[1]);
        break;
    case STEP_GAMMA:
        clf_chain_gamma(chain, step->numbers[0]);
        break;
    case STEP_THRESHOLD:
        clf_chain_threshold(chain, step->numbers[0]);
        break;
    case STEP_OTSU:
        clf_chain_otsu(chain);
        break;
    }
}

bool filter_chain_make(filter_chain *made, const filter_request *request, clf_fleet *fleet,
                       pipeline_file *input, pipeline_file *output, clf_error **cause,
                       GError **error) {
    filter_axes axes;
    if (!filter_axes_find(&axes, request, &input->source->layout, error))
        return false;
    made->src = pipeline_array_as(input, fleet, axes.row_axes + axes.to_gray,
                                  axes.count + axes.to_gray, axes.shape, cause);
    made->dst = pipeline_array_as(output, fleet, axes.row_axes, axes.count, axes.shape, cause);
    made->chain = clf_chain_new(axes.count, request->border, cause);
    if (made->chain && axes.to_gray)
        clf_chain_gray(made->chain);
    for (unsigned i = 0; made->chain && i < request->step_count; i++)
        (request->spreads_marks ? add_reach : add_step)(made->chain, &request->steps[i], &axes);
    return true;
}

void filter_chain_clear(filter_chain *made) {
    clf_chain_release(made->chain);
    clf_array_release(made->dst);
    clf_array_release(made->src);
}

/* Weights that were typed with a few digits, such as nine of 0.111, add up to 1 only so nearly. */
static value_change weights_change(const filter_step *step) {
    const double slack = 2e-3;
    size_t count = (size_t)(step->extent[ALONG_Z] * step->extent[ALONG_Y] * step->extent[ALONG_X]);
    double sum = 0, least = 0;
    for (size_t i = 0; i < count; i++) {
        sum += step->weights[i];
        least = fmin(least, step->weights[i]);
    }
    return fabs(sum - 1) > slack ? VALUES_CHANGED
           : least < 0           ? VALUES_SAME_UNITS
                                 : VALUES_WITHIN_RANGE;
}

value_change step_change(const filter_step *step) {
    switch (step->kind) {
    case STEP_GAUSSIAN:
    case STEP_BOX:
    case STEP_MEDIAN:
    case STEP_ERODE:
    case STEP_DILATE:
        return VALUES_WITHIN_RANGE;
    case STEP_CONVOLVE:
        return weights_change(step);
    case STEP_GAIN:
    case STEP_GAMMA:
        return step->numbers[0] == 1 && step->numbers[1] == 0 ? VALUES_WITHIN_RANGE
                                                              : VALUES_CHANGED;
    case STEP_SOBEL:
    case STEP_THRESHOLD:
    case STEP_OTSU:
        break;
    }
    return VALUES_CHANGED;
}

value_change request_change(const filter_request *request) {
    value_change most = VALUES_WITHIN_RANGE;
    for (unsigned i = 0; i < request->step_count; i++)
        most = MAX(most, step_change(&request->steps[i]));
    return most;
}

bool step_is_threshold(const filter_step *step) {
    return step->kind == STEP_THRESHOLD || step->kind == STEP_OTSU;
}

bool request_has_threshold(const filter_request *request) {
    for (unsigned i = 0; i < request->step_count; i++)
        if (step_is_threshold(&request->steps[i]))
            return true;
    return false;
}
