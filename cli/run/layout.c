#include "run/layout.h"

#include "numbers.h"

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

static bool is_rounded_to(const run_request *request, size_t size, size_t dimension) {
    size_t global = request->global[dimension];
    return size <= global && global - size < MAX(request->local[dimension], 1);
}

static bool is_range_reversed(const run_request *request, const size_t *sizes, unsigned axes) {
    bool matches = axes == request->dimensions;
    for (unsigned d = 0; matches && d < axes; d++)
        matches = is_rounded_to(request, sizes[axes - 1 - d], d);
    return matches;
}

static bool has_one_for_each_item(const run_request *request, const size_t *sizes, unsigned axes) {
    size_t elements = 1;
    for (unsigned i = 0; i < axes; i++)
        elements *= sizes[i];
    return request->dimensions == 1 && is_range_reversed(request, &elements, 1);
}

/* Sets the input's shape in its parameter's elements, and returns whether it suits the range. */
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

/* Whether both have one stride, which is the input's row, as with the bytes of an RGB image. */
static bool has_rows_of(const run_request *request, const run_input *input,
                        const run_parameter *output) {
    const char *text = output->given[GIVEN_STRIDE];
    const image_layout *layout = input->layout;
    size_t stride, numbers = numbers_in(input->parameter, layout->type);
    return text && !output->given[GIVEN_OFFSET] &&
           !g_strcmp0(text, input->parameter->given[GIVEN_STRIDE]) &&
           parse_sizes(text, &stride, 1) && stride == layout->width * layout->channels / numbers &&
           layout->is_stack == (request->per_plane != 0) &&
           is_rounded_to(request, layout->height,
                         request->has_axis ? request->axis : request->dimensions - 1);
}

static bool default_shape(const run_request *request, const run_parameter *output, clf_type type,
                          const GArray *inputs, shape *chosen) {
    for (guint i = 0; !output->given[GIVEN_SUM] && i < inputs->len; i++) {
        const run_input *input = &g_array_index(inputs, run_input, i);
        size_t numbers = numbers_in(output, type);
        bool is_as_wide = numbers == numbers_in(input->parameter, input->layout->type);
        if (!matches_range(request, input, chosen) &&
            !(is_as_wide && has_rows_of(request, input, output)))
            continue;
        if (is_as_wide)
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

/* A picture is to be shown as the one that it was made from. */
static void inherit(const GArray *inputs, const shape *wanted, image_layout *layout) {
    for (guint i = 0; i < inputs->len; i++) {
        const image_layout *input = g_array_index(inputs, run_input, i).layout;
        shape own = shape_of(input);
        if (input->height != layout->height || input->width != layout->width)
            continue;
        clf_type type = layout->type;
        if (own.axes == wanted->axes &&
            memcmp(own.sizes, wanted->sizes, own.axes * sizeof *own.sizes) == 0)
            *layout = *input;
        layout->type = type;
        image_inherit(layout, input);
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
        if (output->given[GIVEN_SUM])
            return FAIL_USAGE(error, "`%s` is a sum, so it needs a shape, as in --shape %s=BINS",
                              output->name, output->name);
        return FAIL_USAGE(error,
                          "the shape of `%s` is not evident, since no input's is the range "
                          "reversed%s: give each axis, channels too, with --shape %s=N[,N...]",
                          output->name,
                          request->local[0] ? "" : " (one that is rounded up needs --local)",
                          output->name);
    }
    const size_t most_channels = 4;
    *layout = image_from_shape(type, wanted.axes, wanted.sizes,
                               !request->per_plane && wanted.sizes[2] <= most_channels);
    inherit(inputs, &wanted, layout);
    return true;
}
