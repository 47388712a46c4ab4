#include "filter/axes.h"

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

bool filter_step_suits(const filter_step *step, const image_layout *input, GError **error) {
    if (step->given > 1 && input->is_vector)
        return FAIL_USAGE(error, "'%s' is for %u axes, and the input has only one", step->text,
                          step->given);
    if (step->given > 2 && !input->is_stack)
        return FAIL_USAGE(error, "'%s' is for z,y,x, and the input is one image, not a stack",
                          step->text);
    bool projects = step->kind->projects;
    if (projects && (!input->is_stack || !input->planes))
        return FAIL_USAGE(error, "'%s' projects along z, and the input has no z axis: it is %s",
                          step->text, input->planes ? "one image, not a stack" : "an empty stack");
    if ((projects || step_reaches(step, ALONG_Z)) && input->depth == 1 && input->planes > 1)
        return FAIL_USAGE(error,
                          "'%s' %s along z, and the input has no z axis: its planes are "
                          "channels or time points",
                          step->text,
                          projects              ? "projects"
                          : step->kind->resizes ? "resizes"
                                                : "filters");
    double area = step->extent[ALONG_Z] * step->extent[ALONG_X] *
                  (input->is_vector ? 1 : step->extent[ALONG_Y]);
    return !step->kind->has_area_limit || area <= CLF_MAX_WINDOW_AREA ||
           FAIL_USAGE(error, "'%s' has a window of %.0f elements, and the most is %d", step->text,
                      area, CLF_MAX_WINDOW_AREA);
}

/* Returns the new axis. */
static int append(filter_axes *axes, size_t length) {
    axes->shape[axes->count] = length;
    return (int)axes->count++;
}

/* A step along z must not cross time points or channels, so those become axes of their own. */
static void append_planes(filter_axes *axes, const image_layout *input, bool reaches_z) {
    if (!reaches_z || input->depth >= input->planes) {
        axes->of[ALONG_Z] = append(axes, input->planes);
        return;
    }
    size_t volumes = input->planes / (input->depth * input->interleave);
    if (volumes > 1)
        append(axes, volumes);
    axes->of[ALONG_Z] = append(axes, input->depth);
    if (input->interleave > 1)
        append(axes, input->interleave);
}

bool filter_axes_find(filter_axes *axes, const filter_request *request, const image_layout *input,
                      GError **error) {
    *axes = (filter_axes){.to_gray = request->gray && input->has_channels, .of = {-1, -1, -1}};
    if (axes->to_gray && !check_gray(input, error))
        return false;
    bool reached[DIRECTIONS] = {false};
    for (unsigned i = 0; i < request->step_count; i++) {
        if (!filter_step_suits(&request->steps[i], input, error))
            return false;
        if (request->steps[i].kind->launch && input->channels != 1 && !request->gray)
            return FAIL_USAGE(error, "'%s' takes one channel, and the input has %zu: add --gray",
                              request->steps[i].text, input->channels);
        for (direction along = 0; along < DIRECTIONS; along++)
            reached[along] |= step_reaches(&request->steps[i], along);
    }

    if (input->is_stack)
        append_planes(axes, input, reached[ALONG_Z]);
    axes->of[input->is_vector ? ALONG_X : ALONG_Y] = append(axes, input->height);
    unsigned outer_axes = axes->count;
    if (!input->is_vector)
        axes->of[ALONG_X] = append(axes, input->width);
    if (input->has_channels)
        append(axes, input->channels);
    axes->count -= axes->to_gray;
    axes->row_axes = axes->count - outer_axes;
    for (direction along = 0; along < DIRECTIONS; along++)
        if (!reached[along])
            axes->of[along] = -1;
    return true;
}
