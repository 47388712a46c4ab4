/* A step of clfleet filter, such as `median=3,5`, parsed and checked as far as it can be without
 * the image. */
#ifndef CLI_FILTER_STEP_H
#define CLI_FILTER_STEP_H

#include "failure.h"

typedef enum {
    STEP_GAUSSIAN,
    STEP_BOX,
    STEP_MEDIAN,
    STEP_ERODE,
    STEP_DILATE,
    STEP_CONVOLVE,
    STEP_SOBEL,
    STEP_GAIN,
    STEP_GAMMA,
    STEP_THRESHOLD,
    STEP_OTSU,
} step_kind;

typedef enum {
    ALONG_Z,
    ALONG_Y,
    ALONG_X,
    DIRECTIONS
} direction;

typedef struct {
    step_kind kind;
    const char *text;

    /* A window's sigma or size in each direction, and how many of them were given. A step that
     * has no window has none. */
    double extent[DIRECTIONS];
    unsigned given;

    double numbers[2]; /* Of a step that has no window. */
    char *path;        /* Of the weights, or NULL. */
    double *weights;
} filter_step;

/* `step` starts as zeros, and is cleared whether or not this succeeds. `text` must outlive it. */
bool step_parse(filter_step *step, const char *text, GError **error);

void step_clear(filter_step *step);

/* Whether `text` starts with the name of a step, and ends there or goes on with `=`. */
bool step_is_named(const char *text);

/* Whether a result depends on its neighbours in that direction. */
bool step_reaches(const filter_step *step, direction along);

#endif
