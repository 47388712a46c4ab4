#include "filter/alpha.h"

#include "files/io.h"
#include "files/no_data.h"
#include "files/view.h"
#include "filter/apart.h"
#include "filter/projection.h"
#include "filter/resize.h"

/* What alpha is multiplied by, so that it stays as opaque in the output's type. A .npy has no such
 * convention, so a plain conversion to or from one leaves every number as it is. */
static double rescaling(const filter_request *request, const image_reader *input, clf_type to) {
    bool is_bare = input->format->is_bare_array || format_to_write(request->output)->is_bare_array;
    return is_bare && request_change(request) != VALUES_CHANGED
               ? 1
               : type_opaque(to) / type_opaque(input->layout.type);
}

static bool blends(const filter_request *request) {
    for (unsigned i = 0; i < request->step_count; i++)
        if (request->steps[i].kind->resizes && request->steps[i].order)
            return true;
    return false;
}

static bool goes_apart(const filter_request *request, const image_reader *reader, clf_type type) {
    const image_layout *input = &reader->layout;
    return input->alpha && !request->gray &&
           (request_change(request) == VALUES_CHANGED || request->border == CLF_BORDER_CONSTANT ||
            rescaling(request, reader, type) != 1 || has_missing(input) ||
            (blends(request) && !input->premultiplied) ||
            (input->premultiplied && format_to_write(request->output)->has_straight_alpha));
}

void alpha_describe(const filter_request *request, image_reader *input, image_layout *output) {
    /* A .npy does not say what its channels are. They are all data, unless a PNG makes one alpha.
     */
    if (input->format->is_bare_array && !format_to_write(request->output)->implies_alpha) {
        input->layout.alpha = 0;
        if (request_change(request) == VALUES_CHANGED || request->encoding.pyramid)
            output->alpha = 0;
    }
    if (request->gray)
        output->alpha = 0;
    output->premultiplied &= output->alpha && !goes_apart(request, input, output->type);
}

static bool take_alpha(const image_layout *from, const void *pixels, size_t count,
                       G_GNUC_UNUSED const image_layout *to, void *alpha,
                       G_GNUC_UNUSED GError **error) {
    size_t size = clf_type_size(from->type);
    copy_spaced(alpha, 1, (const guchar *)pixels + from->alpha * size, from->channels, count, size);
    return true;
}

static void divide_by_alpha(const image_layout *from, const void *pixels, size_t count,
                            void *colours) {
    const clf_type type = from->type;
    const size_t channels = from->channels, colour_count = image_colour_channels(from);
    for (size_t i = 0; i < count; i++) {
        double share = element_get(pixels, type, i * channels + from->alpha) / type_opaque(type);
        for (size_t c = 0; share > 0 && c < colour_count; c++)
            element_put(colours, type, i * (channels - 1) + c,
                        element_get(pixels, type, i * channels + c) / share);
    }
}

static bool take_colours(const image_layout *from, const void *pixels, size_t count,
                         const image_layout *to, void *colours, G_GNUC_UNUSED GError **error) {
    size_t size = clf_type_size(from->type);
    for (size_t c = 0; c < to->channels; c++)
        copy_spaced((guchar *)colours + c * size, to->channels,
                    (const guchar *)pixels + (c + (c >= from->alpha)) * size, from->channels, count,
                    size);
    if (from->premultiplied)
        divide_by_alpha(from, pixels, count, colours);
    return true;
}

static void put_back(const image_layout *layout, const void *colours, const void *alpha,
                     size_t count, void *pixels) {
    size_t size = clf_type_size(layout->type), channels = layout->channels;
    for (size_t c = 0; c + 1 < channels; c++)
        copy_spaced((guchar *)pixels + (c + (c >= layout->alpha)) * size, channels,
                    (const guchar *)colours + c * size, channels - 1, count, size);
    copy_spaced((guchar *)pixels + layout->alpha * size, channels, alpha, 1, count, size);
}

static side_image *filter_alpha(filter_files *files, filter_request *steps, image_reader *alpha,
                                GError **error) {
    while (alpha && apart_first(steps)) {
        projection_plan plan;
        if (apart_first(steps)->kind->resizes) {
            alpha = resize_alpha(files, steps, alpha, error);
        } else if (projection_find(&plan, steps, &alpha->layout, files->output_type)) {
            alpha = projection_run(files, &plan, alpha, NULL, error);
            *steps = plan.after;
        }
    }
    return alpha ? side_make(files, steps, alpha, files->output_type, error) : NULL;
}

bool alpha_set_aside(filter_files *files, const filter_request *request, GError **error) {
    image_reader *input = files->input->source;
    const image_layout *layout = &input->layout;
    const clf_type type = files->output_type;
    if (!goes_apart(request, input, type))
        return true;

    /* Zeros past the edge are black, and do not make the picture fade there. */
    filter_request steps = {.border = request->border == CLF_BORDER_CONSTANT ? CLF_BORDER_NEAREST
                                                                             : request->border};
    for (unsigned i = 0; i < request->step_count; i++) {
        filter_step step = request->steps[i];
        /* A sum shows a picture wherever any of its planes does. */
        if (step_sums(&step))
            step.projection = PROJECT_MAX;
        if (step.kind->change(&step) != VALUES_CHANGED)
            steps.steps[steps.step_count++] = step;
    }
    double scale = rescaling(request, input, type);
    if (scale != 1 && steps.step_count == CLF_MAX_CHAIN_STEPS)
        return FAIL_USAGE(error, "filter takes at most %d steps, of which rescaling alpha is one",
                          CLF_MAX_CHAIN_STEPS);
    if (scale != 1)
        steps.steps[steps.step_count++] =
            (filter_step){.kind = step_kind_named("gain"), .numbers = {scale}};

    g_autoptr(image_reader) alpha = view_new(input, layout->type, 1, take_alpha);
    side_image *filtered = filter_alpha(files, &steps, alpha, error);
    if (!filtered)
        return false;
    side_merge(files, filtered, layout->channels - 1, put_back);
    files->input->source = view_new(input, layout->type, layout->channels - 1, take_colours);
    g_ptr_array_add(files->readers, files->input->source);
    return true;
}
