#include "run/layout.h"

#include "numbers.h"

typedef struct {
    unsigned axes;
    size_t sizes[IMAGE_MAX_AXES + 1];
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

/* The shape of the first input that suits the range. */
static bool shape_from_range(const run_request *request, const run_parameter *output, clf_type type,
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
        return chosen->axes <= IMAGE_MAX_AXES;
    }
    return false;
}

/* The numbers that the axes from `first` on hold between them. */
static size_t numbers_from(const shape *whole, unsigned first) {
    size_t numbers = 1;
    for (unsigned i = first; i < whole->axes; i++)
        numbers *= whole->sizes[i];
    return numbers;
}

/* Whether `fine` is `coarse` with some axes divided further, apart from the length of axis `first`.
 * So (H, W, 3) refines (H, 3 W), and (W, H) does not refine (H, W). */
static bool refines(const shape *fine, const shape *coarse, unsigned first) {
    unsigned axis = first + 1;
    for (unsigned i = first + 1; i < coarse->axes; i++) {
        while (axis < fine->axes && numbers_from(fine, axis) != numbers_from(coarse, i))
            axis++;
        if (axis == fine->axes)
            return false;
    }
    return true;
}

/* Whether the kernel fills the shape, or all but some rows at its end. One that leaves half of them
 * unwritten is taken to shrink its data, as it does with one value for each work-group. */
static bool nearly_fills(const shape *written, const shape *whole, unsigned first) {
    size_t numbers = numbers_from(written, first), room = numbers_from(whole, first);
    size_t row = numbers_from(written, first + 1);
    return refines(whole, written, first) &&
           (numbers == room || (numbers < room && 2 * (numbers - row) >= room));
}

/* Finds an input of the same size that has more to its shape, such as the channels of its rows. */
static bool find_refinement(const GArray *inputs, const shape *written, unsigned first,
                            shape *chosen) {
    for (guint i = 0; i < inputs->len; i++) {
        *chosen = shape_of(g_array_index(inputs, run_input, i).layout);
        if (numbers_from(chosen, 0) == numbers_from(written, 0) &&
            numbers_from(chosen, first) == numbers_from(written, first) &&
            refines(chosen, written, first))
            return true;
    }
    return false;
}

/* The shape of what the kernel writes, with the numbers of a vector counted in its last axis. */
static bool written_shape(const run_request *request, const run_output *output, size_t numbers,
                          shape *written) {
    unsigned first = request->per_plane != 0;
    written->sizes[0] = output->planes;
    written->axes = first + clf_launch_output_shape(output->launch, output->parameter->position,
                                                    written->sizes + first);
    if (written->axes == first || written->axes > IMAGE_MAX_AXES || (first && !output->planes))
        return false;
    written->sizes[written->axes - 1] *= numbers;
    return true;
}

/* Declarations describe arrays by the range, so with any of those the range decides. */
static bool default_shape(const run_request *request, const run_output *output, clf_type type,
                          const GArray *inputs, shape *chosen) {
    bool suits_range = shape_from_range(request, output->parameter, type, inputs, chosen);
    size_t numbers = numbers_in(output->parameter, type);
    shape written = {0};
    if ((suits_range && has_declarations(request)) ||
        !written_shape(request, output, numbers, &written))
        return suits_range;
    unsigned first = request->per_plane != 0;
    if ((suits_range && nearly_fills(&written, chosen, first)) ||
        find_refinement(inputs, &written, first, chosen))
        return true;
    *chosen = written;
    if (numbers > 1 && chosen->axes < IMAGE_MAX_AXES) {
        chosen->sizes[chosen->axes - 1] /= numbers;
        chosen->sizes[chosen->axes++] = numbers;
    }
    return true;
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

bool choose_layout(const run_request *request, const run_output *output, const GArray *inputs,
                   image_layout *layout, GError **error) {
    const char *name = output->parameter->name, *given = output->parameter->given[GIVEN_SHAPE];
    clf_type type = choose_type(output->parameter, inputs);
    shape wanted = {0};
    if (given) {
        wanted.axes = parse_sizes(given, wanted.sizes, IMAGE_MAX_AXES);
        if (!wanted.axes || is_too_large(&wanted))
            return FAIL_USAGE(error,
                              "--shape takes 1 to %d sizes for `%s`, such as H,W, of up to 2^53 "
                              "elements, not '%s'",
                              IMAGE_MAX_AXES, name, given);
    } else if (!default_shape(request, output, type, inputs, &wanted) || is_too_large(&wanted)) {
        return FAIL_USAGE(error,
                          "the shape of `%s` is not evident from what the kernel writes, or from "
                          "an input: give each axis, channels too, with --shape %s=N[,N...]",
                          name, name);
    }
    const size_t most_channels = 4;
    *layout = image_from_shape(type, wanted.axes, wanted.sizes,
                               !request->per_plane && wanted.sizes[2] <= most_channels);
    inherit(inputs, &wanted, layout);
    return true;
}
