#include "filter/segments.h"

#include "files/io.h"
#include "files/no_data.h"
#include "files/view.h"
#include "filter/missing.h"
#include "filter/types.h"

typedef struct {
    image_writer base;
    side_image *results;
    const side_image *mask;
} clearing_writer;

static const filter_step *first_apart(const filter_request *steps) {
    for (const filter_step *step = steps->steps; step < steps->steps + steps->step_count; step++)
        if (step->kind->projects || step->kind->launch)
            return step;
    return NULL;
}

bool segment_is_next(const filter_request *steps) {
    return first_apart(steps) && first_apart(steps)->kind->launch;
}

static bool clear_missing(image_writer *writer, size_t first, size_t count, const void *rows,
                          GError **error) {
    const clearing_writer *own = (clearing_writer *)writer;
    size_t elements = count * writer->layout.width, size = clf_type_size(writer->layout.type);
    g_autofree guchar *marks = try_allocate(elements, error);
    g_autofree guchar *cleared = marks ? try_allocate(elements * size, error) : NULL;
    if (!cleared || !side_read(own->mask, first, count, marks, error))
        return false;
    memcpy(cleared, rows, elements * size);
    for (size_t i = 0; i < elements; i++)
        if (marks[i])
            memset(cleared + i * size, 0, size);
    return side_append(own->results, count, cleared, error);
}

/* What the steps before it give. A missing element is 0 there, and `files->marks` then has it. */
static image_reader *run_earlier(filter_files *files, filter_request *before, GError **error) {
    image_reader *input = files->input->source;
    if (!before->step_count && !before->gray && !has_missing(&input->layout))
        return input;
    clf_type type = type_after(before, &input->layout, input->layout.type);
    image_layout layout = image_bare_layout(&input->layout, type, 1);
    layout.has_channels &= !before->gray;
    g_autoptr(side_image) mask = NULL;
    if (has_missing(&input->layout) && !(mask = missing_mask(files, before, error)))
        return NULL;
    g_autoptr(side_image) results = side_new(files, &layout, error);
    clearing_writer clearing = {{layout, .write = clear_missing}, results, mask};
    if (!results ||
        !pass_run(files, before, input, mask ? &clearing.base : side_as_writer(results), error))
        return NULL;
    if (mask)
        files->marks = side_as_reader(files, g_steal_pointer(&mask));
    return side_as_reader(files, g_steal_pointer(&results));
}

/* The planes of each of a hyperstack's volumes follow each other, or go back to where they were. */
static image_reader *regrouped(filter_files *files, image_reader *from, size_t outer,
                               size_t inner) {
    if (outer == 1 || inner == 1)
        return from;
    image_reader *view = view_with_planes_turned(from, outer, inner);
    g_ptr_array_add(files->readers, view);
    return view;
}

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
    const filter_step step = *first_apart(steps);
    filter_request before = *steps;
    before.step_count = (unsigned)(first_apart(steps) - steps->steps);
    steps->gray = false;
    steps->step_count -= before.step_count + 1;
    memmove(steps->steps, steps->steps + before.step_count + 1, steps->step_count * sizeof step);
    bool lacks_some = has_missing(&files->input->source->layout);
    image_reader *source = run_earlier(files, &before, error);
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
    pipeline_file from = {.source = regrouped(files, source, layout.depth, interleave)};
    pipeline_file to = {.sink = side_as_writer(results), .progress = &files->job->progress};
    if (!results || !pass_explain(submit(files, &step, &from, &to, error), &from, &to, error))
        return false;
    files->input->source = regrouped(files, side_as_reader(files, g_steal_pointer(&results)),
                                     interleave, layout.depth);
    return true;
}
