#include "filter/missing.h"

#include "files/no_data.h"
#include "files/view.h"
#include "filter/masked_otsu.h"

/* A threshold gives only 0 and this. */
#define ABOVE_LEVEL 255

static double choose_mark(const filter_request *request, double given, clf_type type) {
    bool is_binary = false;
    /* A sum, a difference or a label could well equal the input's mark. */
    bool is_free = true;
    for (const filter_step *step = request->steps; step < request->steps + request->step_count;
         step++) {
        is_free &= !step_outgrows_type(step) && step->kind->result != GIVES_EXACT_DIFFERENCES;
        if (step->kind->launch || step->kind->result == GIVES_MASK)
            is_binary = step->kind->result == GIVES_MASK;
    }
    if (is_free && no_data_fits(given, type) &&
        !(is_binary && (given == 0 || given == ABOVE_LEVEL)))
        return given;
    if (is_float_type(type))
        return NAN;
    value_range range = type_range(type);
    return range.low < 0 ? range.low : is_binary ? (ABOVE_LEVEL + 1) / 2.0 : range.high;
}

void missing_describe(const filter_request *request, image_reader *input, image_layout *output) {
    /* A no-data value that the input's type can't hold marks nothing. If the output's type can
     * hold it, it is dropped, or it would mark true results. */
    if (!has_missing(&input->layout)) {
        output->has_no_data &= !has_missing(output);
        return;
    }
    output->no_data = choose_mark(request, input->layout.no_data, output->type);
    output->has_no_data = format_to_write(request->output)->holds_no_data;
    if (!output->has_no_data)
        image_warn(input,
                   "has a no-data value, which only a TIFF can record; missing elements are %.*g "
                   "in '%s'",
                   is_float_type(output->type) ? FLT_DECIMAL_DIG : DECIMAL_DIG, output->no_data,
                   request->output);
}

static bool mark_elements(const image_layout *from, const void *pixels, size_t count,
                          G_GNUC_UNUSED const image_layout *to, void *mask,
                          G_GNUC_UNUSED GError **error) {
    const value_range missing = missing_values(from);
    const clf_type type = from->type;
    for (size_t i = 0, end = count * from->channels; i < end; i++)
        ((guchar *)mask)[i] = is_missing(pixels, type, i, missing);
    return true;
}

/* A pixel's brightness is missing if any of its colours is. */
static bool mark_pixels(const image_layout *from, const void *pixels, size_t count,
                        G_GNUC_UNUSED const image_layout *to, void *mask,
                        G_GNUC_UNUSED GError **error) {
    const value_range missing = missing_values(from);
    const size_t colours = image_colour_channels(from);
    memset(mask, 0, count);
    for (size_t i = 0; i < count; i++)
        for (size_t c = 0; c < colours; c++)
            ((guchar *)mask)[i] |= is_missing(pixels, from->type, i * from->channels + c, missing);
    return true;
}

/* The mask of what the first `count` steps give. */
static side_image *make_mask(const filter_files *files, const filter_request *request,
                             unsigned count, GError **error) {
    filter_request windows = {.border = request->border, .spreads_marks = true};
    unsigned passes = 0;
    for (const filter_step *step = request->steps; step < request->steps + count; step++)
        if (step_has_window(step)) {
            windows.steps[windows.step_count++] = *step;
            passes += 1 + step->kind->goes_back;
        }
    if (passes > CLF_MAX_CHAIN_STEPS) {
        set_failure(error, STATUS_USAGE,
                    "with missing data, filter takes at most %d steps that have a window, "
                    "and open, close and tophat each count as two",
                    CLF_MAX_CHAIN_STEPS);
        return NULL;
    }
    if (files->marks)
        return side_make(files, &windows, files->marks, CLF_U8, error);
    image_reader *input = files->input->source;
    g_autoptr(image_reader) marks =
        request->gray ? view_new(input, CLF_U8, 1, mark_pixels)
                      : view_new(input, CLF_U8, input->layout.channels, mark_elements);
    return side_make(files, &windows, marks, CLF_U8, error);
}

/* Where the file records the mark, a true result that happens to equal it is moved off it. */
static void apply_mask(const image_layout *layout, const void *results, const void *mask,
                       size_t count, void *merged) {
    const clf_type type = layout->type;
    const value_range missing = missing_values(layout);
    const double mark = missing_mark(layout);
    const bool moves = layout->has_no_data;
    const size_t elements = count * layout->channels;
    memcpy(merged, results, elements * clf_type_size(type));
    for (size_t i = 0; i < elements; i++) {
        if (((const guchar *)mask)[i])
            element_put(merged, type, i, mark);
        else if (moves && is_missing(results, type, i, missing))
            move_off_mark(merged, type, i, missing);
    }
}

side_image *missing_mask(const filter_files *files, filter_request *request, GError **error) {
    for (unsigned i = 0; i < request->step_count; i++) {
        if (!request->steps[i].is_otsu)
            continue;
        g_autoptr(side_image) mask = make_mask(files, request, i, error);
        if (!mask || !masked_otsu(files, request, i, mask, &request->steps[i].numbers[0], error))
            return NULL;
        request->steps[i].is_otsu = false;
    }
    return make_mask(files, request, request->step_count, error);
}

bool missing_set_aside(filter_files *files, filter_request *request, GError **error) {
    if (!has_missing(&files->input->source->layout))
        return true;
    side_image *mask = missing_mask(files, request, error);
    if (mask)
        side_merge(files, mask, files->output->sink->layout.channels, apply_mask);
    return mask != NULL;
}
