/* clfleet filter: one chain of steps, from a file's reader to another's writer. */
#include "filter/filter.h"

#include "commands.h"
#include "files/no_data.h"
#include "files/resized.h"
#include "files/sidecars.h"
#include "filter/advice.h"
#include "filter/alpha.h"
#include "filter/apart.h"
#include "filter/axes.h"
#include "filter/batch.h"
#include "filter/missing.h"
#include "filter/projection.h"
#include "filter/resize.h"
#include "filter/segments.h"
#include "filter/shape.h"
#include "filter/types.h"
#include "ranks/ranks.h"

/* `layout` starts with the size of the result. */
static image_layout output_layout(const filter_request *request, image_reader *input,
                                  image_layout layout) {
    layout.type = output_type(request, &input->layout);
    if (request->gray) {
        layout.lost_channels = layout.channels > 1;
        layout.channels = 1;
        layout.has_channels = false;
    }
    layout.values = request_change(request);
    layout.encoding = request->encoding;
    alpha_describe(request, input, &layout);
    missing_describe(request, input, &layout);
    resized_fit_metadata(input->metadata, &layout);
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

/* Runs the steps up to a projection, and leaves the rest. */
static bool project_input(filter_files *files, filter_request *steps, GError **error) {
    image_reader *stack = files->input->source;
    projection_plan plan;
    if (!projection_find(&plan, steps, &stack->layout, files->output_type))
        return true;
    g_autoptr(side_image) mask = NULL;
    if (has_missing(&stack->layout) && !(mask = missing_mask(files, &plan.before, error)))
        return false;
    image_reader *flat = projection_run(files, &plan, stack, mask, error);
    if (!flat)
        return false;
    files->input->source = flat;
    *steps = plan.after;
    return true;
}

/* Runs all but the last chain of steps, which it leaves in `steps`. There is none if `*is_done`. */
static bool run_earlier_jobs(filter_files *files, filter_request *steps, bool *is_done,
                             GError **error) {
    bool ok = true;
    while (ok && !*is_done && apart_first(steps)) {
        const step_kind *kind = apart_first(steps)->kind;
        ok = kind->projects
                 ? project_input(files, steps, error)
                 : (kind->resizes ? resize_run : segment_run)(files, steps, is_done, error);
    }
    return ok;
}

static void refuse_type(filter_files *files, const filter_request *request,
                        const image_layout *layout, GError **error) {
    g_ptr_array_set_size(files->input->reader->warnings, 0);
    filter_request steps = *request;
    /* The usual advice is to scale the values, which would join labels. */
    if (request_gives_labels(request))
        set_failure(
            error, STATUS_FAILED,
            "cannot write '%s': %s cannot hold labels of %s; use .tif or .npy, or add --type %s",
            request->output, strrchr(request->output, '.'), clf_type_name(layout->type),
            format_holds(format_to_write(request->output), CLF_U16) ? "u16" : "u8");
    else if (run_earlier_jobs(files, &steps, &(bool){false}, error))
        advise_on_type(files, &steps, layout, error);
}

bool filter_files_open(filter_files *files, const filter_request *request, pipeline *job,
                       GError **error) {
    static const output_file no_output = {.fd = -1};
    *files = (filter_files){.job = job,
                            .output_path = request->output,
                            .scratch = &no_output,
                            .fleet = files->fleet,
                            .readers = g_ptr_array_new_with_free_func(free_reader),
                            .writers = g_ptr_array_new_with_free_func(free_writer)};
    files->input = pipeline_read(job, request->input, request->channels_last, error);
    image_layout layout;
    if (!files->input ||
        !filter_axes_find(&(filter_axes){0}, request, &files->input->reader->layout, error) ||
        !shape_after(&layout, request, &files->input->reader->layout, error))
        return false;
    layout = output_layout(request, files->input->reader, layout);
    files->output_type = layout.type;
    if (!shape_check_room(&files->input->reader->layout, &layout, request->output, error))
        return about_file(false, "write", request->output, error);
    if (request_maps_input(request, &files->input->reader->layout))
        output_explain_crash(
            "clfleet: the filter crashed, as it does if its input is cut short, or "
            "its disk fails, while it is in use\n");
    bool needs_advice = needs_another_type(request, &layout);
    /* Ranks need the fleet in order to share the output. A lone process opens the output first,
     * so that a bad output is refused sooner. */
    if ((ranks || needs_advice) && !need_fleet(files, request, error))
        return false;
    if (needs_advice) {
        refuse_type(files, request, &layout, error);
        return false;
    }
    files->output = pipeline_write(job, request->output, &layout, error);
    if (!files->output || !need_fleet(files, request, error))
        return false;
    files->scratch = files->output->writer->file;
    warn_of_sidecars(files->input->reader, request->output, image_is_resized(&layout));
    warn_of_unread_colours(request, files->input->reader);
    return true;
}

void filter_files_clear(filter_files *files) {
    g_queue_clear(&files->alphas);
    g_clear_pointer(&files->writers, g_ptr_array_unref);
    g_clear_pointer(&files->readers, g_ptr_array_unref);
    if (files->job)
        g_clear_pointer(&files->job->jobs, g_ptr_array_unref);
    if (!files->job || !files->job->is_in_batch)
        close_fleet(files->fleet);
}

bool filter_files_run(filter_files *files, const filter_request *request, GError **error) {
    filter_request steps = *request; /* What is left for the main job. It owns nothing. */
    g_auto(filter_chain) made = {0};
    clf_error *cause = NULL;
    bool is_done = false;
    if (!alpha_set_aside(files, &steps, error) || !run_earlier_jobs(files, &steps, &is_done, error))
        return false;
    if (is_done)
        return true;
    if (!missing_set_aside(files, &steps, error) ||
        !filter_chain_make(&made, &steps, files->fleet, files->input, files->output, files->scratch,
                           &cause, error))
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
