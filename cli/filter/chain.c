#include "filter/chain.h"

#include "filter/axes.h"

/* A Gaussian's radius, in sigmas. */
#define GAUSSIAN_CUT 4

/* The most bytes of planes that the windows along z may span in a stream. */
#define STREAM_SPAN_BYTES ((size_t)512 << 20)

/* A window of one element. */
static chain_window point_window(void) {
    chain_window window = {0};
    for (unsigned axis = 0; axis < CLF_MAX_AXES; axis++)
        window.size[axis] = 1;
    return window;
}

static size_t window_size(const filter_step *step, direction along) {
    double extent = step->extent[along];
    return step->kind->takes_sigmas ? 2 * (size_t)(GAUSSIAN_CUT * extent + 0.5) + 1
                                    : MAX((size_t)extent, 1);
}

static void add_dilation(clf_chain *chain, const filter_step *step, const filter_axes *axes,
                         bool is_flipped) {
    chain_window window = point_window();
    size_t before[CLF_MAX_AXES] = {0};
    for (direction along = 0; along < DIRECTIONS; along++) {
        int axis = axes->of[along];
        if (axis >= 0) {
            window.size[axis] = window_size(step, along);
            before[axis] = (window.size[axis] - is_flipped) / 2;
        }
    }
    clf_chain_dilate(chain, window.size);
    clf_chain_anchor(chain, before);
    if (step->footprint)
        clf_chain_footprint(chain, step->footprint);
}

/* Dilates by the step's window, which marks each result that a marked input goes into. */
static void add_reach(clf_chain *chain, const filter_step *step, const filter_axes *axes) {
    add_dilation(chain, step, axes, step->kind->is_flipped);
    if (step->kind->goes_back)
        add_dilation(chain, step, axes, !step->kind->is_flipped);
}

static void add_step(clf_chain *chain, const filter_step *step, const filter_axes *axes) {
    chain_window window = point_window();
    for (direction along = 0; along < DIRECTIONS; along++) {
        int axis = axes->of[along];
        if (axis >= 0) {
            window.sigma[axis] = step->extent[along];
            window.size[axis] = (size_t)step->extent[along];
            window.is_along[axis] = step_reaches(step, along);
        }
    }
    if (step->kind->add_sized)
        step->kind->add_sized(chain, window.size);
    else
        step->kind->add(chain, step, &window);
    if (step->footprint)
        clf_chain_footprint(chain, step->footprint);
}

bool is_better_mapped(const image_layout *input, size_t rows) {
    const char *setting = g_getenv("CLFLEET_STREAM_SPAN");
    size_t most = setting ? g_ascii_strtoull(setting, NULL, 10) : STREAM_SPAN_BYTES;
    return rows * image_row_bytes(input) > most;
}

bool request_maps_input(const filter_request *request, const image_layout *input) {
    size_t span = 1;
    for (unsigned i = 0; i < request->step_count; i++)
        span += (window_size(&request->steps[i], ALONG_Z) - 1) *
                (1 + request->steps[i].kind->goes_back);
    size_t planes = MIN(span, input->depth) * input->interleave;
    return span > 1 && input->planes && is_better_mapped(input, planes * input->height);
}

bool map_input(whole_image *whole, image_reader *reader, const output_file *scratch,
               GError **error) {
    bool ok = reader->is_fortran_order ? whole_copy(whole, reader, scratch, error)
                                       : whole_view(whole, reader, scratch, error);
    return about_file(ok, "read", reader->path, error);
}

bool filter_chain_make(filter_chain *made, const filter_request *request, clf_fleet *fleet,
                       pipeline_file *input, pipeline_file *output, const output_file *scratch,
                       clf_error **cause, GError **error) {
    const image_layout *layout = &input->source->layout;
    filter_axes axes;
    if (!filter_axes_find(&axes, request, layout, error))
        return false;
    unsigned input_axes = axes.count + axes.to_gray;
    if (!scratch || !request_maps_input(request, layout))
        made->src = pipeline_array_as(input, fleet, axes.row_axes + axes.to_gray, input_axes,
                                      axes.shape, cause);
    else if (map_input(&made->input, input->source, scratch, error))
        made->src =
            clf_array_wrap(fleet, made->input.data, layout->type, input_axes, axes.shape, cause);
    else
        return false;
    made->dst = pipeline_array_as(output, fleet, axes.row_axes, axes.count, axes.shape, cause);
    made->chain = clf_chain_new(axes.count, request->border, cause);
    if (made->chain && axes.to_gray)
        clf_chain_gray(made->chain);
    for (unsigned i = 0; made->chain && i < request->step_count; i++)
        (request->spreads_marks ? add_reach : add_step)(made->chain, &request->steps[i], &axes);
    return true;
}

void filter_chain_clear(filter_chain *made) {
    clf_chain_release(made->chain);
    clf_array_release(made->dst);
    clf_array_release(made->src);
    whole_clear(&made->input);
}

value_change request_change(const filter_request *request) {
    value_change most = VALUES_WITHIN_RANGE;
    for (unsigned i = 0; i < request->step_count; i++)
        most = MAX(most, request->steps[i].kind->change(&request->steps[i]));
    return most;
}

bool request_has_threshold(const filter_request *request) {
    for (unsigned i = 0; i < request->step_count; i++)
        if (request->steps[i].kind->result == GIVES_MASK)
            return true;
    return false;
}
