/* A step of clfleet filter, such as `median=3,5`, parsed and checked as far as it can be without
 * the image. */
#ifndef CLI_FILTER_STEP_H
#define CLI_FILTER_STEP_H

#include "failure.h"
#include "files/element.h"

typedef struct step_kind step_kind; /* See kinds.h. */

typedef enum {
    ALONG_Z,
    ALONG_Y,
    ALONG_X,
    DIRECTIONS
} direction;

typedef enum {
    PROJECT_MAX,
    PROJECT_MIN,
    PROJECT_MEAN,
    PROJECT_SUM,
    PROJECTION_KINDS
} projection_kind;

static inline bool projection_picks(projection_kind kind) {
    return kind == PROJECT_MAX || kind == PROJECT_MIN;
}

typedef struct {
    const step_kind *kind;
    const char *text;

    /* A window's sigma or size in each direction, and how many of them were given. A step that
     * has no window has none. */
    double extent[DIRECTIONS];
    unsigned given;
    bool *footprint; /* Of a disk or a ball, or NULL for a box. */

    double numbers[2]; /* Of a step that has no window. */
    bool is_otsu;      /* It is a threshold whose level is still to be found. */
    char *path;        /* Of the weights, or NULL. */
    double *weights;
    projection_kind projection;

    /* Of a resizing. Its extent says only whether it reaches along z. */
    double factors[DIRECTIONS];
    unsigned order; /* Of its spline: 0 picks the nearest element. */
    bool has_order; /* The user chose it. */

    /* If it is not empty, the step's input is floats that stand for integers with this range. */
    value_range range;
} filter_step;

/* `step` starts as zeros, and is cleared whether or not this succeeds. `text` must outlive it. */
bool step_parse(filter_step *step, const char *text, GError **error);

void step_clear(filter_step *step);

/* Whether `text` starts with the name of a step, and ends there or goes on with `=`. */
bool step_is_named(const char *text);

/* The lines of --help that list the steps. The caller frees them. */
char *step_help(void);

#endif
