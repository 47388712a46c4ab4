#include "filter/segments.h"

#include "files/no_data.h"
#include "filter/apart.h"
#include "filter/types.h"

static bool submit(const filter_files *files, const filter_step *step, pipeline_file *from,
                   pipeline_file *to, GError **error) {
    const image_layout *layout = &from->source->layout;
    size_t depth = step_reaches(step, ALONG_Z) ? layout->depth : 1;
    const size_t shape[] = {layout->planes / depth, depth, layout->height, layout->width};
    unsigned axes = G_N_ELEMENTS(shape) - layout->is_vector, row_axes = !layout->is_vector;
    clf_error *cause = NULL;
    g_autoptr(clf_array) src = pipeline_array_as(from, files->fleet, row_axes, axes, shape, &cause);
    g_autoptr(clf_array) dst = pipeline_array_as(to, files->fleet, row_axes, axes, shape, &cause);
    uint64_t objects = 0;
    g_autoptr(clf_array) count =
        clf_array_wrap(files->fleet, &objects, CLF_U64, 1, (size_t[]){1}, &cause);
    g_autoptr(clf_launch) launch =
        step->kind->launch(src, dst, 1 + row_axes + step_reaches(step, ALONG_Z), count, &cause);
    if (!(to == files->output ? pipeline_submit : pipeline_submit_alone)(files->job, files->fleet,
                                                                         launch, cause, error))
        return false;
    /* An unsigned type's greatest value marks the missing elements. */
    const image_layout *made = &to->sink->layout;
    value_range range = type_range(made->type);
    return !files->marks || range.low < 0 || (double)objects < range.high ||
           FAIL_USAGE(error,
                      "there are %.0f objects, and an output of %s with missing elements can "
                      "number only %.0f",
                      (double)objects, clf_type_name(made->type), range.high - 1);
}

static bool can_make(const filter_step *step, clf_type type) {
    return step->kind->result == GIVES_MASK ? type == CLF_U8 : is_float_type(type);
}

bool segment_run(filter_files *files, filter_request *steps, bool *is_done, GError **error) {
    filter_request before;
    const filter_step step = apart_cut(steps, &before);
    const image_layout *input = &files->input->source->layout;
    bool lacks_some = has_missing(input);
    image_reader *source = apart_run_earlier(files, &before, input->type, error);
    if (!source)
        return false;

    image_layout layout = source->layout;
    size_t interleave = step_reaches(&step, ALONG_Z) ? layout.interleave : 1;
    /* Labels that reach the output are made in its type, so that too many are an error. */
    bool is_labels = step.kind->result == GIVES_LABELS;
    bool is_last = is_labels ? request_only_picks(steps)
                             : !steps->step_count && can_make(&step, files->output_type);
    *is_done = is_last && !steps->step_count && files->output && !lacks_some && interleave == 1;
    if (*is_done) {
        files->input->source = source;
        return submit(files, &step, files->input, files->output, error);
    }
    clf_type type = is_last ? files->output_type : segment_type(&step, files->output_type);
    layout = image_bare_layout(&layout, type, 1);
    /* Any value will do, since the marks are kept apart. */
    layout.has_no_data = lacks_some;
    layout.no_data = 0;
    g_autoptr(side_image) results = side_new(files, &layout, error);
    pipeline_file from = {.source = apart_regrouped(files, source, layout.depth, interleave)};
    pipeline_file to = {.sink = side_as_writer(results), .progress = &files->job->progress};
    if (!results || !pass_explain(submit(files, &step, &from, &to, error), &from, &to, error))
        return false;
    files->input->source = apart_regrouped(files, side_as_reader(files, g_steal_pointer(&results)),
                                           interleave, layout.depth);
    return true;
}
