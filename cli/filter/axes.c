#include "filter/axes.h"

/* A hyperstack with colours has time, z, interleaved channels, y, x and the pixel's channels. */
#define MOST_AXES 6
#define NO_DIRECTION (-1)

typedef struct {
    unsigned count;
    size_t shape[MOST_AXES];
    int along[MOST_AXES]; /* A direction, or NO_DIRECTION. */
    unsigned outer_axes;  /* The axes that come before those of a row. */
} axis_list;

static bool check_gray(const image_layout *input, GError **error) {
    colour_model colour = image_colour(input);
    if (colour == COLOUR_CMYK)
        return FAIL_USAGE(error, "--gray needs a grey or RGB image, and this one is CMYK");
    return input->channels <= (colour == COLOUR_RGB ? 4 : 2) ||
           FAIL_USAGE(error,
                      "--gray needs a grey or RGB image, with or without alpha, and this one has "
                      "%zu other channels",
                      input->channels);
}

static bool check_step(const filter_step *step, const image_layout *input, GError **error) {
    if (step->given > 1 && input->is_vector)
        return FAIL_USAGE(error, "'%s' is for %u axes, and the input has only one", step->text,
                          step->given);
    if (step->given > 2 && !input->is_stack)
        return FAIL_USAGE(error, "'%s' is for z,y,x, and the input is one image, not a stack",
                          step->text);
    if (step_reaches(step, ALONG_Z) && input->depth == 1 && input->planes > 1)
        return FAIL_USAGE(error,
                          "'%s' filters along z, and the input has no z axis: its planes are "
                          "channels or time points",
                          step->text);
    double area = step->extent[ALONG_Z] * step->extent[ALONG_X] *
                  (input->is_vector ? 1 : step->extent[ALONG_Y]);
    return !step->kind->has_area_limit || area <= CLF_MAX_WINDOW_AREA ||
           FAIL_USAGE(error, "'%s' has a window of %.0f elements, and the most is %d", step->text,
                      area, CLF_MAX_WINDOW_AREA);
}

static void append(axis_list *list, size_t length, int along) {
    list->shape[list->count] = length;
    list->along[list->count++] = along;
}

/* Neighbouring axes that no step filters are merged, to stay within the library's limit. An axis
 * inside a row is never merged with one outside it. */
static void append_tightly(axis_list *list, size_t length, int along) {
    bool follows_plain =
        list->count > list->outer_axes && list->along[list->count - 1] == NO_DIRECTION;
    if (along == NO_DIRECTION && follows_plain)
        list->shape[list->count - 1] *= length;
    else if (along != NO_DIRECTION || length != 1)
        append(list, length, along);
}

static axis_list plain_axes(const image_layout *input, bool has_channels) {
    axis_list list = {0};
    if (input->is_stack)
        append(&list, input->planes, ALONG_Z);
    append(&list, input->height, input->is_vector ? ALONG_X : ALONG_Y);
    list.outer_axes = list.count;
    if (!input->is_vector)
        append(&list, input->width, ALONG_X);
    if (has_channels)
        append(&list, input->channels, NO_DIRECTION);
    return list;
}

static axis_list hyperstack_axes(const image_layout *input, bool has_channels,
                                 const bool reached[DIRECTIONS]) {
    axis_list list = {0};
    append_tightly(&list, input->planes / (input->depth * input->interleave), NO_DIRECTION);
    append(&list, input->depth, ALONG_Z);
    append_tightly(&list, input->interleave, NO_DIRECTION);
    append_tightly(&list, input->height, reached[ALONG_Y] ? ALONG_Y : NO_DIRECTION);
    list.outer_axes = list.count;
    append(&list, input->width, reached[ALONG_X] ? ALONG_X : NO_DIRECTION);
    append_tightly(&list, has_channels ? input->channels : 1, NO_DIRECTION);
    return list;
}

/* Only a hyperstack can be past the library's limit. */
static bool check_limit(const filter_axes *axes, GError **error) {
    return axes->count + axes->to_gray <= CLF_MAX_AXES ||
           FAIL_USAGE(error,
                      "cannot filter along z: with its time points and channels this hyperstack "
                      "needs %u axes, and the most is %d; save each volume as its own stack",
                      axes->count + axes->to_gray, CLF_MAX_AXES);
}

bool filter_axes_find(filter_axes *axes, const filter_request *request, const image_layout *input,
                      GError **error) {
    *axes = (filter_axes){.to_gray = request->gray && input->has_channels, .of = {-1, -1, -1}};
    if (axes->to_gray && !check_gray(input, error))
        return false;
    bool reached[DIRECTIONS] = {false};
    for (unsigned i = 0; i < request->step_count; i++) {
        if (!check_step(&request->steps[i], input, error))
            return false;
        for (direction along = 0; along < DIRECTIONS; along++)
            reached[along] |= step_reaches(&request->steps[i], along);
    }

    bool has_channels = input->has_channels && !axes->to_gray;
    axis_list list = reached[ALONG_Z] && input->depth < input->planes
                         ? hyperstack_axes(input, has_channels, reached)
                         : plain_axes(input, has_channels);
    axes->count = list.count;
    axes->row_axes = list.count - list.outer_axes;
    for (unsigned axis = 0; axis < list.count; axis++)
        if (list.along[axis] != NO_DIRECTION && reached[list.along[axis]])
            axes->of[list.along[axis]] = (int)axis;
    if (!check_limit(axes, error))
        return false;
    if (axes->to_gray)
        append(&list, input->channels, NO_DIRECTION);
    memcpy(axes->shape, list.shape, sizeof axes->shape);
    return true;
}
