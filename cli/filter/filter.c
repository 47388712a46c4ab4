/* clfleet filter: one chain of steps, from a file's reader to another's writer. */
#include "filter/filter.h"

#include "commands.h"
#include "filter/axes.h"
#include "ranks/ranks.h"

static void add_step(clf_chain *chain, const filter_step *step, const filter_axes *axes) {
    double sigma[CLF_MAX_AXES] = {0};
    size_t size[CLF_MAX_AXES] = {1, 1, 1, 1};
    bool is_along[CLF_MAX_AXES] = {false};
    for (direction along = 0; along < DIRECTIONS; along++) {
        int axis = axes->of[along];
        if (axis >= 0) {
            sigma[axis] = step->extent[along];
            size[axis] = (size_t)step->extent[along];
            is_along[axis] = step_reaches(step, along);
        }
    }
    switch (step->kind) {
    case STEP_GAUSSIAN:
        clf_chain_gaussian(chain, sigma);
        break;
    case STEP_BOX:
        clf_chain_box(chain, size);
        break;
    case STEP_MEDIAN:
        clf_chain_median(chain, size);
        break;
    case STEP_ERODE:
        clf_chain_erode(chain, size);
        break;
    case STEP_DILATE:
        clf_chain_dilate(chain, size);
        break;
    case STEP_CONVOLVE:
        clf_chain_convolve(chain, step->weights, size);
        break;
    case STEP_SOBEL:
        clf_chain_sobel(chain, is_along);
        break;
    case STEP_GAIN:
        clf_chain_gain(chain, step->numbers[0], step->numbers[1]);
        break;
    case STEP_GAMMA:
        clf_chain_gamma(chain, step->numbers[0]);
        break;
    case STEP_THRESHOLD:
        clf_chain_threshold(chain, step->numbers[0]);
        break;
    case STEP_OTSU:
        clf_chain_otsu(chain);
        break;
    }
}

static clf_chain *make_chain(const filter_request *request, const filter_axes *axes,
                             clf_error **cause) {
    clf_chain *chain = clf_chain_new(axes->count, request->border, cause);
    if (chain && axes->to_gray)
        clf_chain_gray(chain);
    for (unsigned i = 0; chain && i < request->step_count; i++)
        add_step(chain, &request->steps[i], axes);
    return chain;
}

static image_layout output_layout(const filter_request *request, image_layout layout) {
    for (unsigned i = 0; i < request->step_count; i++)
        if (request->steps[i].kind == STEP_THRESHOLD || request->steps[i].kind == STEP_OTSU)
            layout.type = CLF_U8;
    if (request->has_type)
        layout.type = request->type;
    if (request->gray) {
        layout.channels = 1;
        layout.has_channels = false;
    }
    return layout;
}

/* NumPy's colour images have three axes, as stacks do. */
static void warn_of_unread_colours(const filter_request *request, const image_reader *reader) {
    const image_layout *layout = &reader->layout;
    if (is_first_rank() && request->gray && g_str_equal(reader->extension, ".npy") &&
        layout->is_stack && !layout->has_channels && (layout->width == 3 || layout->width == 4))
        print_line("warning: ", "--gray changes nothing, since a 3-axis .npy is a grey stack; "
                                "--channels-last reads it as a colour image");
}

bool filter_set_up(filter_setup *setup, const filter_request *request, pipeline *job,
                   clf_error **cause, GError **error) {
    pipeline_file *input = pipeline_read(job, request->input, request->channels_last, error);
    filter_axes axes;
    if (!input || !filter_axes_find(&axes, request, &input->reader->layout, error))
        return false;
    image_layout layout = output_layout(request, input->reader->layout);
    /* Ranks need their part in order to share the output. Alone, a bad one is refused sooner. */
    if (ranks && !(setup->fleet = open_fleet(&request->job.fleet, error)))
        return false;
    pipeline_file *output = pipeline_write(job, request->output, &layout, error);
    if (output && !ranks)
        setup->fleet = open_fleet(&request->job.fleet, error);
    clf_fleet *fleet = setup->fleet;
    if (!output || !fleet)
        return false;
    warn_of_unread_colours(request, input->reader);
    setup->src = pipeline_array_as(input, fleet, axes.row_axes + axes.to_gray,
                                   axes.count + axes.to_gray, axes.shape, cause);
    setup->dst = pipeline_array_as(output, fleet, axes.row_axes, axes.count, axes.shape, cause);
    setup->chain = make_chain(request, &axes, cause);
    return true;
}

void filter_setup_clear(filter_setup *setup) {
    clf_chain_release(setup->chain);
    clf_array_release(setup->dst);
    clf_array_release(setup->src);
    close_fleet(setup->fleet);
}

bool command_filter(int argc, char **argv, GError **error) {
    g_auto(filter_request) request = {0};
    if (!filter_request_parse(&request, argc, argv, error))
        return false;
    g_auto(pipeline) job = {.options = &request.job};
    g_auto(filter_setup) setup = {0};
    clf_error *cause = NULL;
    if (!filter_set_up(&setup, &request, &job, &cause, error))
        return false;
    g_autoptr(clf_launch) launch = clf_chain_launch(setup.chain, setup.src, setup.dst, &cause);
    return pipeline_run(&job, setup.fleet, launch, cause, error);
}
