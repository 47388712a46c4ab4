/* All that the command knows of each kind of step. No other code asks which kind a step is. */
#ifndef CLI_FILTER_KINDS_H
#define CLI_FILTER_KINDS_H

#include "files/image.h"
#include "filter/step.h"

#include <clfleet/chain.h>

/* A step's window as the library takes it: with a value for each of the chain's axes. */
typedef struct {
    double sigma[CLF_MAX_AXES];
    size_t size[CLF_MAX_AXES];
    bool is_along[CLF_MAX_AXES];
} chain_window;

typedef enum {
    GIVES_REALS,             /* The type that the chain does arithmetic in. */
    GIVES_DIFFERENCES,       /* Likewise, but about 0, so that the output is floats by default. */
    GIVES_INPUT_TYPE,        /* Each result is one of the step's inputs. */
    GIVES_EXACT_DIFFERENCES, /* Each is one input less another. Integers stay so, in a wider type.
                              */
    GIVES_MASK,              /* u8, which is 0 or 255. */
    GIVES_LABELS,
    GIVES_DISTANCES,
} step_result;

struct step_kind {
    const char *name;
    const char *usage, *help; /* Its line of --help, or NULL if another row's line covers it. */

    /* What goes after `=`, for the error when it is missing; or NULL if it may be left out. */
    const char *needs, *example;
    bool (*parse)(filter_step *step, const char *value, GError **error);

    /* One of these adds it to a chain. The first is for a step that has nothing but a size. */
    void (*add_sized)(clf_chain *chain, const size_t *size);
    void (*add)(clf_chain *chain, const filter_step *step, const chain_window *window);

    /* A step that runs between two chains has one of these instead. */
    bool projects; /* See projection.h. */
    bool resizes;  /* See resize.h. */
    /* It sees the whole of the last `axes` axes: see segments.h. `count` is as for clf_label. */
    clf_launch *(*launch)(const clf_array *src, clf_array *dst, unsigned axes, clf_array *count,
                          clf_error **cause);

    /* Its window, which also says how far missing elements spread. */
    bool takes_sigmas;   /* Its extents are a Gaussian's sigmas, and not sizes. */
    bool is_flipped;     /* An even window has more elements after its centre than before. */
    bool goes_back;      /* A second pass follows, with the window's mirror image. */
    bool has_area_limit; /* The command checks its sizes against CLF_MAX_WINDOW_AREA. */

    /* What it does to the meaning of the values, and to their type. */
    value_change (*change)(const filter_step *step);
    step_result result;
};

/* In the order of --help. The last has no name. */
extern const step_kind step_kinds[];

/* The kind that has this name, in either case, or NULL. */
const step_kind *step_kind_named(const char *name);

/* Whether a result depends on its neighbours in that direction. */
static inline bool step_reaches(const filter_step *step, direction along) {
    return step->extent[along] > (step->kind->takes_sigmas ? 0 : 1);
}

static inline bool step_has_window(const filter_step *step) {
    return step_reaches(step, ALONG_Z) || step_reaches(step, ALONG_Y) ||
           step_reaches(step, ALONG_X);
}

/* Whether each result is one of the step's inputs. */
static inline bool step_picks(const filter_step *step) {
    if (step->kind->projects)
        return projection_picks(step->projection);
    return step->kind->resizes ? !step->order : step->kind->result == GIVES_INPUT_TYPE;
}

static inline bool step_sums(const filter_step *step) {
    return step->kind->projects && step->projection == PROJECT_SUM;
}

/* Whether the results of ordinary data lie outside the range of its type. */
static inline bool step_outgrows_type(const filter_step *step) {
    step_result result = step->kind->result;
    return step_sums(step) || result == GIVES_DIFFERENCES || result == GIVES_LABELS ||
           result == GIVES_DISTANCES;
}

#endif
