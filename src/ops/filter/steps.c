#include "ops/filter/steps.h"

#include "base/type.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static bool check_border(clf_border border, clf_error **error) {
    if ((unsigned)border > CLF_BORDER_CONSTANT)
        CLF_FAIL(error, CLF_ERROR_ARGUMENT, "%d is not a border mode", (int)border);
    return (unsigned)border <= CLF_BORDER_CONSTANT;
}

clf_chain *clf_chain_new(unsigned axes, clf_border border, clf_error **error) {
    if (axes < 1 || axes > CLF_MAX_AXES) {
        CLF_FAIL(error, CLF_ERROR_ARGUMENT, "a chain has 1 to %d axes, not %u", CLF_MAX_AXES, axes);
        return NULL;
    }
    if (!check_border(border, error))
        return NULL;
    clf_chain *chain = malloc(sizeof *chain);
    if (!clf_allocated(chain, error))
        return NULL;
    *chain = (clf_chain){.axes = axes};
    for (unsigned i = 0; i < axes; i++)
        chain->borders[i] = border;
    return chain;
}

void clf_chain_borders(clf_chain *chain, const clf_border *borders) {
    if (!chain || chain->error || !clf_given(borders, "borders", &chain->error))
        return;
    for (unsigned i = 0; i < chain->axes && check_border(borders[i], &chain->error); i++)
        chain->borders[i] = borders[i];
}

void clf_chain_outside(clf_chain *chain, clf_type type, const void *value) {
    if (!chain || chain->error || !clf_type_check(type, &chain->error) ||
        !clf_given(value, "value", &chain->error))
        return;
    union {
        int64_t with_sign;
        uint64_t without;
    } copy = {0};
    memcpy(&copy, value, clf_type_size(type));
    chain->outside = type == CLF_I64   ? (long double)copy.with_sign
                     : type == CLF_U64 ? (long double)copy.without
                                       : clf_load_number(type, &copy);
    chain->passes_f32 |= isfinite(chain->outside) && fabsl(chain->outside) > FLT_MAX;
}

void clf_chain_release(clf_chain *chain) {
    if (!chain)
        return;
    for (unsigned i = 0; i < chain->count; i++) {
        free(chain->steps[i].weights);
        free(chain->steps[i].footprint);
    }
    clf_error_release(chain->error);
    free(chain);
}

/* A copy of NULL is NULL. Clears `*ok` if memory runs out. */
static void *copy_bytes(const void *from, size_t bytes, bool *ok, clf_error **error) {
    void *copy = from ? malloc(bytes) : NULL;
    *ok &= !from || clf_allocated(copy, error);
    return copy ? memcpy(copy, from, bytes) : NULL;
}

clf_chain *clf_chain_copy(const clf_chain *chain, clf_error **error) {
    clf_chain *copy = malloc(sizeof *copy);
    if (!clf_allocated(copy, error))
        return NULL;
    *copy = *chain;
    bool ok = true;
    for (clf_step *step = copy->steps; step < copy->steps + copy->count; step++) {
        size_t area = clf_step_area(step);
        step->weights = copy_bytes(step->weights, area * sizeof *step->weights, &ok, error);
        step->footprint = copy_bytes(step->footprint, area, &ok, error);
    }
    if (ok)
        return copy;
    clf_chain_release(copy);
    return NULL;
}

clf_step *clf_chain_add(clf_chain *chain, const clf_step_kind *kind) {
    if (chain && chain->count == CLF_MAX_CHAIN_STEPS)
        CLF_FAIL(&chain->error, CLF_ERROR_UNSUPPORTED, "a chain may have %d steps",
                 CLF_MAX_CHAIN_STEPS);
    if (!chain || chain->error)
        return NULL;
    clf_step *step = &chain->steps[chain->count++];
    *step = (clf_step){.kind = kind, .outside = chain->outside};
    for (unsigned i = 0; i < CLF_MAX_AXES; i++)
        step->size[i] = 1;
    return step;
}

void clf_chain_check_number(clf_chain *chain, const char *name, double number) {
    if (!isfinite(number))
        CLF_CHAIN_REFUSE(chain, "%s must be finite, not %g", name, number);
    chain->passes_f32 |= fabs(number) > FLT_MAX;
}

clf_step *clf_chain_add_window(clf_chain *chain, const clf_step_kind *kind, const size_t *size) {
    clf_step *step = clf_chain_add(chain, kind);
    if (!step || !clf_given(size, "size", &chain->error))
        return NULL;
    for (unsigned i = 0; i < chain->axes; i++) {
        if (size[i] < 1 || size[i] > CLF_MAX_WINDOW_SIZE)
            CLF_CHAIN_REFUSE(chain, "a window's size must be from 1 to %d, not %zu",
                             CLF_MAX_WINDOW_SIZE, size[i]);
        step->size[i] = size[i];
        step->before[i] = (size[i] - kind->is_flipped) / 2;
    }
    size_t area = clf_step_area(step);
    if (kind->area_noun && area > CLF_MAX_WINDOW_AREA)
        CLF_FAIL(&chain->error, CLF_ERROR_UNSUPPORTED,
                 "the window of a %s may have %d elements, and this has %zu", kind->area_noun,
                 CLF_MAX_WINDOW_AREA, area);
    return chain->error ? NULL : step;
}

void clf_chain_anchor(clf_chain *chain, const size_t *before) {
    if (!chain || chain->error || !clf_given(before, "before", &chain->error))
        return;
    clf_step *step = chain->count ? &chain->steps[chain->count - 1] : NULL;
    if (!step || !step->kind->takes_anchor) {
        CLF_CHAIN_REFUSE(chain, "an anchor must follow a box, a median, a rank, a convolution or a "
                                "step of morphology");
        return;
    }
    for (unsigned i = 0; i < chain->axes; i++) {
        if (before[i] >= step->size[i])
            CLF_CHAIN_REFUSE(chain, "an anchor of %zu is outside a window of %zu", before[i],
                             step->size[i]);
        step->before[i] = before[i];
    }
}

void clf_chain_wrap_output(clf_chain *chain) {
    if (chain)
        chain->wraps_output = true;
}
