/* A chain as its caller gave it: a list of checked steps. */
#ifndef CLF_OPS_FILTER_STEPS_H
#define CLF_OPS_FILTER_STEPS_H

#include "base/error.h"
#include "base/sizes.h"
#include "ops/filter/kind.h"

#include <clfleet/chain.h>

struct clf_step {
    const clf_step_kind *kind;
    size_t size[CLF_MAX_AXES];    /* Of the window: 1 along an axis that it leaves alone. */
    size_t before[CLF_MAX_AXES];  /* The window's elements before its centre. */
    double numbers[CLF_MAX_AXES]; /* The sigmas, or a pointwise step's arguments. */
    long double level;            /* A threshold's level. This type holds any 64-bit integer. */
    double *weights;              /* Or heights. It is NULL if there are none. */
    bool *footprint;              /* It is NULL if every element of the window counts. */
    size_t rank;
    long double outside; /* The value of a constant border. */
};

struct clf_chain {
    unsigned axes;
    clf_border borders[CLF_MAX_AXES];
    long double outside; /* For the next step. */
    clf_error *error;    /* The first error in adding a step. */
    bool passes_f32;     /* A step has a number that is out of the range of f32. */
    bool wraps_output;
    unsigned count;
    clf_step steps[CLF_MAX_CHAIN_STEPS];
};

#define CLF_CHAIN_REFUSE(chain, ...) CLF_FAIL(&(chain)->error, CLF_ERROR_ARGUMENT, __VA_ARGS__)

/* These append a step, and return it, or NULL if the chain is NULL or has an error. The second
 * checks the size of the window, and centres it. */
clf_step *clf_chain_add(clf_chain *chain, const clf_step_kind *kind);
clf_step *clf_chain_add_window(clf_chain *chain, const clf_step_kind *kind, const size_t *size);

/* Refuses a number that is not finite, and notes one that needs f64. `name` is for the error. */
void clf_chain_check_number(clf_chain *chain, const char *name, double number);

/* `chain` has no error. */
clf_chain *clf_chain_copy(const clf_chain *chain, clf_error **error);

/* It is UINT32_MAX if it would be more. */
static inline size_t clf_step_area(const clf_step *step) {
    size_t area = 1;
    for (unsigned i = 0; i < CLF_MAX_AXES; i++)
        area = clf_min(area * step->size[i], UINT32_MAX);
    return area;
}

/* The elements of its window that count. */
static inline size_t clf_step_members(const clf_step *step) {
    size_t area = clf_step_area(step), count = area;
    for (size_t i = 0; step->footprint && i < area; i++)
        count -= !step->footprint[i];
    return count;
}

static inline bool clf_chain_is_gray(const clf_chain *chain) {
    return chain->count && chain->steps[0].kind->joins_channels;
}

#endif
