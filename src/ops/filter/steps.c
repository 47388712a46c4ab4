#include "ops/filter/steps.h"

#include "base/error.h"
#include "ops/filter/convolution.h"
#include "ops/filter/weights.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define REFUSE(chain, ...) CLF_FAIL(&(chain)->error, CLF_ERROR_ARGUMENT, __VA_ARGS__)

clf_chain *clf_chain_new(unsigned axes, clf_border border, clf_error **error) {
    if (axes < 1 || axes > CLF_MAX_AXES) {
        CLF_FAIL(error, CLF_ERROR_ARGUMENT, "a chain has 1 to %d axes, not %u", CLF_MAX_AXES, axes);
        return NULL;
    }
    if ((unsigned)border > CLF_BORDER_CONSTANT) {
        CLF_FAIL(error, CLF_ERROR_ARGUMENT, "%d is not a border mode", (int)border);
        return NULL;
    }
    clf_chain *chain = malloc(sizeof *chain);
    if (clf_allocated(chain, error))
        *chain = (clf_chain){.axes = axes, .border = border};
    return chain;
}

void clf_chain_release(clf_chain *chain) {
    if (!chain)
        return;
    for (unsigned i = 0; i < chain->count; i++)
        free(chain->steps[i].weights);
    clf_error_release(chain->error);
    free(chain);
}

clf_chain *clf_chain_copy(const clf_chain *chain, clf_error **error) {
    clf_chain *copy = malloc(sizeof *copy);
    if (!clf_allocated(copy, error))
        return NULL;
    *copy = *chain;
    bool ok = true;
    for (clf_step *step = copy->steps; step < copy->steps + copy->count; step++) {
        const double *weights = step->weights;
        size_t bytes = clf_step_area(step) * sizeof *weights;
        if (weights && clf_allocated(step->weights = malloc(bytes), error))
            memcpy(step->weights, weights, bytes);
        ok &= !weights || step->weights;
    }
    if (ok)
        return copy;
    clf_chain_release(copy);
    return NULL;
}

/* Returns NULL if the chain has an error. */
static clf_step *add(clf_chain *chain, clf_step_kind kind) {
    if (chain && chain->count == CLF_MAX_CHAIN_STEPS)
        CLF_FAIL(&chain->error, CLF_ERROR_UNSUPPORTED, "a chain may have %d steps",
                 CLF_MAX_CHAIN_STEPS);
    if (!chain || chain->error)
        return NULL;
    clf_step *step = &chain->steps[chain->count++];
    *step = (clf_step){.kind = kind, .size = {1, 1, 1, 1}};
    return step;
}

static void check_finite(clf_chain *chain, const char *name, double number) {
    if (!isfinite(number))
        REFUSE(chain, "%s must be finite, not %g", name, number);
    chain->passes_f32 |= fabs(number) > FLT_MAX;
}

/* Returns the elements in the window, or 0 after an error. */
static size_t add_window(clf_chain *chain, clf_step_kind kind, const size_t *size) {
    clf_step *step = add(chain, kind);
    if (!step || !clf_given(size, "size", &chain->error))
        return 0;
    /* A window of even size has more before its centre, unless scipy.ndimage turns it round. */
    bool is_turned = kind == CLF_STEP_DILATE || kind == CLF_STEP_CONVOLVE;
    size_t area = 1;
    for (unsigned i = 0; i < chain->axes; i++) {
        if (size[i] < 1 || size[i] > CLF_MAX_WINDOW_SIZE)
            REFUSE(chain, "a window's size must be from 1 to %d, not %zu", CLF_MAX_WINDOW_SIZE,
                   size[i]);
        area *= step->size[i] = size[i];
        step->before[i] = (size[i] - is_turned) / 2;
    }
    if ((kind == CLF_STEP_MEDIAN || kind == CLF_STEP_CONVOLVE) && area > CLF_MAX_WINDOW_AREA)
        CLF_FAIL(&chain->error, CLF_ERROR_UNSUPPORTED,
                 "the window of a %s may have %d elements, and this has %zu",
                 kind == CLF_STEP_MEDIAN ? "median" : "convolution", CLF_MAX_WINDOW_AREA, area);
    return chain->error ? 0 : area;
}

void clf_chain_gray(clf_chain *chain) {
    if (add(chain, CLF_STEP_GRAY) && chain->count > 1)
        REFUSE(chain, "only the first step of a chain can be gray");
}

void clf_chain_gaussian(clf_chain *chain, const double *sigma) {
    clf_step *step = add(chain, CLF_STEP_GAUSSIAN);
    if (!step || !clf_given(sigma, "sigma", &chain->error))
        return;
    for (unsigned i = 0; i < chain->axes; i++) {
        if (!(sigma[i] >= 0 && sigma[i] <= CLF_MAX_SIGMA)) {
            REFUSE(chain, "sigma must be from 0 to %d, not %g", CLF_MAX_SIGMA, sigma[i]);
            return;
        }
        step->numbers[i] = sigma[i];
        step->before[i] = clf_gaussian_radius(sigma[i]);
        step->size[i] = 2 * step->before[i] + 1;
    }
}

void clf_chain_box(clf_chain *chain, const size_t *size) {
    add_window(chain, CLF_STEP_BOX, size);
}

void clf_chain_median(clf_chain *chain, const size_t *size) {
    add_window(chain, CLF_STEP_MEDIAN, size);
}

void clf_chain_erode(clf_chain *chain, const size_t *size) {
    add_window(chain, CLF_STEP_ERODE, size);
}

void clf_chain_dilate(clf_chain *chain, const size_t *size) {
    add_window(chain, CLF_STEP_DILATE, size);
}

void clf_chain_convolve(clf_chain *chain, const double *weights, const size_t *size) {
    size_t area = add_window(chain, CLF_STEP_CONVOLVE, size);
    if (!area || !clf_given(weights, "weights", &chain->error))
        return;
    double *copy = chain->steps[chain->count - 1].weights = malloc(area * sizeof *copy);
    if (!clf_allocated(copy, &chain->error))
        return;
    for (size_t i = 0; i < area; i++)
        check_finite(chain, "a weight", copy[i] = weights[i]);
    chain->passes_f32 |= !clf_convolution_fits_f32(copy, area);
}

void clf_chain_sobel(clf_chain *chain, const bool *along) {
    clf_step *step = add(chain, CLF_STEP_SOBEL);
    if (!step || !clf_given(along, "along", &chain->error))
        return;
    bool has_axis = false;
    for (unsigned i = 0; i < chain->axes; i++) {
        step->size[i] = along[i] ? 3 : 1;
        step->before[i] = along[i];
        has_axis |= along[i];
    }
    if (!has_axis)
        REFUSE(chain, "sobel needs an axis to go along");
}

void clf_chain_anchor(clf_chain *chain, const size_t *before) {
    if (!chain || chain->error || !clf_given(before, "before", &chain->error))
        return;
    clf_step *step = chain->count ? &chain->steps[chain->count - 1] : NULL;
    if (!step || step->kind <= CLF_STEP_GAUSSIAN || step->kind == CLF_STEP_SOBEL) {
        REFUSE(chain, "an anchor must follow a box, median, erode, dilate or convolution");
        return;
    }
    for (unsigned i = 0; i < chain->axes; i++) {
        if (before[i] >= step->size[i])
            REFUSE(chain, "an anchor of %zu is outside a window of %zu", before[i], step->size[i]);
        step->before[i] = before[i];
    }
}

void clf_chain_gain(clf_chain *chain, double scale, double offset) {
    clf_step *step = add(chain, CLF_STEP_GAIN);
    if (!step)
        return;
    check_finite(chain, "a gain's scale", step->numbers[0] = scale);
    check_finite(chain, "a gain's offset", step->numbers[1] = offset);
    chain->passes_f32 |= scale != 0 && fabs(scale) < FLT_MIN;
}

void clf_chain_gamma(clf_chain *chain, double power) {
    clf_step *step = add(chain, CLF_STEP_GAMMA);
    if (!step)
        return;
    check_finite(chain, "gamma", step->numbers[0] = power);
    if (power <= 0)
        REFUSE(chain, "gamma must be above 0, not %g", power);
}

void clf_chain_threshold(clf_chain *chain, double level) {
    clf_step *step = add(chain, CLF_STEP_THRESHOLD);
    if (!step)
        return;
    step->level = level;
    if (isnan(level))
        REFUSE(chain, "a threshold must be a number, not NaN");
}

void clf_chain_otsu(clf_chain *chain) {
    add(chain, CLF_STEP_OTSU);
}

void clf_chain_wrap_output(clf_chain *chain) {
    if (chain)
        chain->wraps_output = true;
}
