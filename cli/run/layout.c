#include "run/layout.h"

typedef struct {
    unsigned axes;
    size_t sizes[CLF_MAX_AXES + 1];
} shape;

static shape shape_of(const image_layout *layout) {
    shape found = {0};
    found.axes = image_shape(layout, found.sizes);
    return found;
}

/* The file's numbers in one element of the parameter. */
static size_t numbers_in(const run_parameter *parameter, clf_type type) {
    return MAX(parameter->size / clf_type_size(type), 1);
}

/* Each size may have been rounded up to a work-group. */
static bool is_range_reversed(const run_request *request, const size_t *sizes, unsigned axes) {
    bool matches = axes == request->dimensions;
    for (unsigned d = 0; matches && d < axes; d++) {
        size_t size = sizes[axes - 1 - d], global = request->global[d];
        matches = size <= global && global - size < MAX(request->local[d], 1);
    }
    return matches;
}

static bool has_one_for_each_item(const run_request *request, const size_t *sizes, unsigned axes) {
    size_t elements = 1;
    for (unsigned i = 0; i < axes; i++)
        elements *= sizes[i];
    return request->dimensions == 1 && is_range_reversed(request, &elements, 1);
}

/* Sets the input's shape in its parameter's own elements, and returns whether it suits the range.
 */
static bool matches_range(const run_request *request, const run_input *input, shape *elements) {
    *elements = shape_of(input->layout);
    size_t numbers = numbers_in(input->parameter, input->layout->type);
    size_t *last = &elements->sizes[elements->axes - 1];
    if (request->per_plane && elements->axes < 3)
        return false;
    *last /= numbers;
    unsigned first = request->per_plane != 0;
    if (is_range_reversed(request, elements->sizes + first, elements->axes - first))
        return true;
    elements->axes -= *last == 1 && elements->axes > 1;
    return is_range_reversed(request, elements->sizes + first, elements->axes - first) ||
           has_one_for_each_item(request, elements->sizes + first, elements->axes - first);
}

static bool default_shape(const run_request *request, const run_parameter *output, clf_type type,
                          const GArray *inputs, shape *chosen) {
    for (guint i = 0; !output->given[GIVEN_SUM] && i < inputs->len; i++) {
        const run_input *input = &g_array_index(inputs, run_input, i);
        if (!matches_range(request, input, chosen))
            continue;
        size_t numbers = numbers_in(output, type);
        if (numbers == numbers_in(input->parameter, input->layout->type))
            *chosen = shape_of(input->layout);
        else if (numbers > 1)
            chosen->sizes[chosen->axes++] = numbers;
        return chosen->axes <= CLF_MAX_AXES;
    }
    return false;
}

/* A struct is written as an input of the same struct was read, or else as bytes. */
static clf_type choose_type(const run_parameter *output, const GArray *inputs) {
    for (guint i = 0; !output->has_type && i < inputs->len; i++) {
        const run_input *input = &g_array_index(inputs, run_input, i);
        if (g_str_equal(input->parameter->type_name, output->type_name))
            return input->layout->type;
    }
    return output->has_type ? output->type : CLF_U8;
}

static image_layout layout_for(const shape *wanted, bool per_plane) {
    const size_t most_channels = 4;
    bool has_channels =
        wanted->axes == 4 || (wanted->axes == 3 && !per_plane && wanted->sizes[2] <= most_channels);
    bool is_stack = wanted->axes - has_channels == 3;
    const size_t *plane = wanted->sizes + is_stack;
    return (image_layout){.planes = is_stack ? wanted->sizes[0] : 1,
                          .height = plane[0],
                          .width = wanted->axes > 1 ? plane[1] : 1,
                          .channels = has_channels ? plane[2] : 1,
                          .is_stack = is_stack,
                          .has_channels = has_channels,
                          .is_vector = wanted->axes == 1};
}

/* A picture is to be shown as the one that it was made from. */
static void inherit(const GArray *inputs, const shape *wanted, image_layout *layout) {
    for (guint i = 0; i < inputs->len; i++) {
        const image_layout *input = g_array_index(inputs, run_input, i).layout;
        shape own = shape_of(input);
        if (input->height != layout->height || input->width != layout->width)
            continue;
        if (own.axes == wanted->axes &&
            memcmp(own.sizes, wanted->sizes, own.axes * sizeof *own.sizes) == 0)
            *layout = *input;
        layout->orientation = input->orientation;
        layout->x_dpi = input->x_dpi;
        layout->y_dpi = input->y_dpi;
        return;
    }
}

static bool is_too_large(const shape *wanted) {
    double elements = 1;
    for (unsigned i = 0; i < wanted->axes; i++)
        elements *= (double)MAX(wanted->sizes[i], 1);
    return elements > 0x1p53;
}

bool choose_layout(const run_request *request, const run_parameter *output, const GArray *inputs,
                   image_layout *layout, GError **error) {
    const char *given = output->given[GIVEN_SHAPE];
    clf_type type = choose_type(output, inputs);
    shape wanted = {0};
    if (given) {
        wanted.axes = parse_sizes(given, wanted.sizes, CLF_MAX_AXES);
        if (!wanted.axes || is_too_large(&wanted))
            return FAIL_USAGE(error,
                              "--shape takes 1 to %d sizes for `%s`, such as H,W, of up to 2^53 "
                              "elements, not '%s'",
                              CLF_MAX_AXES, output->name, given);
    } else if (!default_shape(request, output, type, inputs, &wanted)) {
        return FAIL_USAGE(
            error, "the shape of `%s` is not evident, since %s: give it, as in --shape %s=%s",
            output->name,
            output->given[GIVEN_SUM] ? "it is a sum" : "no input's shape matches the range",
            output->name, output->given[GIVEN_SUM] ? "BINS" : "H,W");
    }
    *layout = layout_for(&wanted, request->per_plane);
    inherit(inputs, &wanted, layout);
    layout->type = type;
    return true;
}
