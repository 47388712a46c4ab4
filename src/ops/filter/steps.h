/* A chain as its caller gave it: a list of checked steps. */
#ifndef CLF_OPS_FILTER_STEPS_H
#define CLF_OPS_FILTER_STEPS_H

#include <clfleet/chain.h>

typedef enum {
    CLF_STEP_GRAY,
    CLF_STEP_GAIN,
    CLF_STEP_GAMMA,
    CLF_STEP_THRESHOLD,
    CLF_STEP_OTSU,
    CLF_STEP_GAUSSIAN, /* This and those below have windows. */
    CLF_STEP_BOX,
    CLF_STEP_ERODE,
    CLF_STEP_DILATE,
    CLF_STEP_MEDIAN,
    CLF_STEP_CONVOLVE,
    CLF_STEP_SOBEL,
} clf_step_kind;

typedef struct {
    clf_step_kind kind;
    size_t size[CLF_MAX_AXES];    /* Of the window: 1 along an axis that it leaves alone. */
    size_t before[CLF_MAX_AXES];  /* Its elements before the one that it makes. */
    double numbers[CLF_MAX_AXES]; /* The sigmas, or a pointwise step's arguments. */
    long double level;            /* A threshold's, which holds any integer. */
    double *weights;
} clf_step;

struct clf_chain {
    unsigned axes;
    clf_border border;
    clf_error *error; /* The first that adding a step made. */
    bool passes_f32;  /* A step has a number that is out of the range of f32. */
    bool wraps_output;
    unsigned count;
    clf_step steps[CLF_MAX_CHAIN_STEPS];
};

/* `chain` has no error. */
clf_chain *clf_chain_copy(const clf_chain *chain, clf_error **error);

static inline size_t clf_step_area(const clf_step *step) {
    return step->size[0] * step->size[1] * step->size[2] * step->size[3];
}

static inline bool clf_chain_is_gray(const clf_chain *chain) {
    return chain->count && chain->steps[0].kind == CLF_STEP_GRAY;
}

#endif
