/* clfleet filter: one chain of steps, from a file's reader to another's writer. */
#include "filter/filter.h"

#include "commands.h"
#include "files/sidecars.h"
#include "filter/advice.h"
#include "filter/alpha.h"
#include "filter/axes.h"
#include "filter/batch.h"
#include "filter/missing.h"
#include "ranks/ranks.h"

static image_layout output_layout(const filter_request *request, image_reader *input) {
    image_layout layout = input->layout;
    if (request_has_threshold(request))
        layout.type = CLF_U8;
    if (request->has_type)
        layout.type = request->type;
    if (request->gray) {
        layout.lost_channels = layout.channels > 1;
        layout.channels = 1;
        layout.has_channels = false;
    }
    layout.values = request_change(request);
    layout.encoding = request->encoding;
    alpha_describe(request, input, &layout);
    missing_describe(request, input, &layout);
    return layout;
}

/* NumPy's colour images have three axes, as stacks do. */
static void warn_of_unread_colours(const filter_request *request, image_reader *reader) {
    const image_layout *layout = &reader->layout;
    if (request->gray && reader->format->is_bare_array && layout->is_stack &&
        !layout->has_channels && (layout->width == 3 || layout->width == 4))
        image_warn(reader, "is a 3-axis .npy, and so a grey stack, which --gray does not change; "
                           "--channels-last reads it as a colour image");
}

static void free_reader(void *reader) {
    image_reader_free(reader);
}

static void free_writer(void *writer) {
    image_writer_free(writer);
}

/* No type would make a stack fit a picture's format, so that error is left to the writer. */
static bool needs_another_type(const filter_request *request, const image_layout *layout) {
    return !ranks && !format_holds(format_to_write(request->output), layout->type) &&
           layout->planes == 1;
}

static bool need_fleet(filter_files *files, const filter_request *request, GError **error) {
    return files->fleet || (files->fleet = open_fleet(&request->job.fleet, error));
}

bool filter_files_open(filter_files *files, const filter_request *request, pipeline *job,
                       GError **error) {
    *files = (filter_files){.job = job,
                            .fleet = files->fleet,
                            .readers = g_ptr_array_new_with_free_func(free_reader),
                            .writers = g_ptr_array_new_with_free_func(free_writer)};
    files->input = pipeline_read(job, request->input, request->channels_last, error);
    if (!files->input ||
        !filter_axes_find(&(filter_axes){0}, request, &files->input->reader->layout, error))
        return false;
    image_layout layout = output_layout(request, files->input->reader);
    bool needs_advice = needs_another_type(request, &layout);
    /* Ranks need the fleet in order to share the output. A lone process opens the output first,
     * so that a bad output is refused sooner. */
    if ((ranks || needs_advice) && !need_fleet(files, request, error))
        return false;
    if (needs_advice) {
        g_ptr_array_set_size(files->input->reader->warnings, 0);
        advise_on_type(files, request, &layout, error);
        return false;
    }
    files->output = pipeline_write(job, request->output, &layout, error);
    if (!files->output || !need_fleet(files, request, error))
        return false;
    warn_of_sidecars(files->input->reader, request->output);
    warn_of_unread_colours(request, files->input->reader);
    return true;
}

void filter_files_clear(filter_files *files) {
    g_clear_pointer(&files->writers, g_ptr_array_unref);
    g_clear_pointer(&files->readers, g_ptr_array_unref);
    if (files->job)
        g_clear_pointer(&files->job->jobs, g_ptr_array_unref);
    if (!files->job || !files->job->is_in_batch)
        close_fleet(files->fleet);
}

bool filter_files_run(filter_files *files, filter_request *request, GError **error) {
    g_auto(filter_chain) made = {0};
    clf_error *cause = NULL;
    if (!alpha_set_aside(files, request, error) || !missing_set_aside(files, request, error) ||
        !filter_chain_make(&made, request, files->fleet, files->input, files->output, &cause,
                           error))
        return false;
    g_autoptr(clf_launch) launch = clf_chain_launch(made.chain, made.src, made.dst, &cause);
    return pipeline_submit(files->job, files->fleet, launch, cause, error);
}

bool command_filter(int argc, char **argv, GError **error) {
    g_auto(filter_request) request = {0};
    if (!filter_request_parse(&request, argc, argv, error))
        return false;
    if (request.has_folder)
        return batch_run(&request, error);
    g_auto(pipeline) job = {.options = &request.job};
    g_auto(filter_files) files = {0};
    bool ok = filter_files_open(&files, &request, &job, error) &&
              filter_files_run(&files, &request, error);
    return files.fleet && pipeline_finish(&job, files.fleet, ok, error);
}
