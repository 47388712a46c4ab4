#include "filter/resize.h"

#include "files/no_data.h"
#include "filter/apart.h"
#include "filter/blending.h"
#include "filter/shape.h"
#include "filter/types.h"

#include <clfleet/resample.h>

/* Volumes, z, y, x and channels. */
#define AXES 5
#define ROW_AXES 2

/* About how many elements along an axis one result of a cubic spline depends on. */
#define CUBIC_SPAN 64

typedef struct {
    blend_inputs from;
    image_layout made;
    unsigned order;
    clf_border border;
} resizing;

static void find_shape(const image_layout *layout, size_t depth, size_t shape[AXES]) {
    const size_t lengths[AXES] = {layout->planes / depth, depth, layout->height, layout->width,
                                  layout->channels};
    memcpy(shape, lengths, sizeof lengths);
}

/* The rows that the library holds of a stream, for one row or plane of the output. */
static size_t rows_held(const resizing *job, const image_layout *from, const image_layout *to) {
    bool is_along_z = from->depth != to->depth;
    size_t length = is_along_z ? from->depth : from->height;
    size_t made = is_along_z ? to->depth : to->height;
    size_t span = job->border == CLF_BORDER_WRAP ? length
                  : job->order > 1               ? CUBIC_SPAN
                                                 : length / made + 2;
    return MIN(span, length) * (is_along_z ? from->height : 1);
}

static bool submit(const filter_files *files, const resizing *job, pipeline_file *from,
                   pipeline_file *to, GError **error) {
    const image_layout *given = &from->source->layout, *made = &to->sink->layout;
    bool is_along_z = given->depth != made->depth;
    size_t src_shape[AXES], dst_shape[AXES];
    find_shape(given, is_along_z ? given->depth : 1, src_shape);
    find_shape(made, is_along_z ? made->depth : 1, dst_shape);
    /* A resampling goes through f64, so 64-bit integers are picked as two channels of 32 bits. */
    bool is_halved = !job->order && (given->type == CLF_I64 || given->type == CLF_U64);
    clf_type src_type = is_halved ? CLF_U32 : given->type;
    clf_type dst_type = is_halved ? CLF_U32 : made->type;
    src_shape[AXES - 1] <<= is_halved;
    dst_shape[AXES - 1] <<= is_halved;
    /* An element's middle is half a step from the edge, on both sides of the map. */
    double matrix[AXES][AXES] = {{0}}, shift[AXES], offset[AXES];
    bool along[AXES];
    for (unsigned axis = 0; axis < AXES; axis++) {
        along[axis] = src_shape[axis] != dst_shape[axis];
        matrix[axis][axis] = (double)src_shape[axis] / (double)dst_shape[axis];
        shift[axis] = 0.5;
        offset[axis] = -0.5;
    }
    const clf_resampling how = {job->order,        .prefilters = true, .border = job->border,
                                .matrix = *matrix, .shift = shift,     .offset = offset,
                                .along = along};

    g_auto(filter_chain) arrays = {0};
    clf_error *cause = NULL;
    if (!is_better_mapped(given, rows_held(job, given, made)))
        arrays.src =
            pipeline_array_retyped(from, files->fleet, src_type, ROW_AXES, AXES, src_shape, &cause);
    else if (map_input(&arrays.input, from->source, files->scratch, error))
        arrays.src =
            clf_array_wrap(files->fleet, arrays.input.data, src_type, AXES, src_shape, &cause);
    else
        return false;
    arrays.dst =
        pipeline_array_retyped(to, files->fleet, dst_type, ROW_AXES, AXES, dst_shape, &cause);
    g_autoptr(clf_launch) launch = clf_resample(&how, arrays.src, arrays.dst, &cause);
    return (to == files->output ? pipeline_submit : pipeline_submit_alone)(files->job, files->fleet,
                                                                           launch, cause, error);
}

/* How many planes lie between those of a volume, as far as the job cares. */
static size_t interleave_of(const resizing *job) {
    return job->made.depth == job->from.values->layout.depth ? 1 : job->made.interleave;
}

static bool needs_host(const resizing *job) {
    return job->order && blending_is_needed(&job->from, &job->made);
}

static image_reader *read_back(filter_files *files, const resizing *job, side_image *side) {
    return apart_regrouped(files, side_as_reader(files, side), interleave_of(job), job->made.depth);
}

/* Gives a reader of the result. If the job blends and has marks, theirs replace `files->marks`. */
static image_reader *run_aside(filter_files *files, const resizing *job, GError **error) {
    const image_layout marks_layout = image_bare_layout(&job->made, CLF_U8, job->made.channels);
    g_autoptr(side_image) results = side_new(files, &job->made, error);
    g_autoptr(side_image) marks = NULL;
    if (!results ||
        (job->order && job->from.marks && !(marks = side_new(files, &marks_layout, error))))
        return NULL;
    image_reader *source = job->from.values;
    pipeline_file to = {.sink = side_as_writer(results), .progress = &files->job->progress};
    if (needs_host(job)) {
        source = blending_source(files, &job->from);
        if (!(to.sink = blending_sink(files, &job->from, results, marks, error)))
            return NULL;
    }
    pipeline_file from = {
        .source = apart_regrouped(files, source, source->layout.depth, interleave_of(job))};
    if (!pass_explain(submit(files, job, &from, &to, error), &from, &to, error))
        return NULL;
    if (marks)
        files->marks = read_back(files, job, g_steal_pointer(&marks));
    return read_back(files, job, g_steal_pointer(&results));
}

/* With no later step the result is rounded just once, straight to the output's type. */
static resizing plan(const filter_files *files, const filter_step *step, blend_inputs from,
                     const filter_request *after) {
    const image_layout *given = &from.values->layout;
    const image_layout bare = image_bare_layout(given, given->type, given->channels);
    resizing job = {from, shape_resized(&bare, step), step->order, after->border};
    if (image_rows(&job.made) == image_rows(given) && job.made.height == given->height &&
        job.made.width == given->width)
        job.order = 0;
    /* Picking never looks past an edge, and zeros there would count as missing or transparent. */
    if (!job.order || (job.border == CLF_BORDER_CONSTANT && (from.marks || from.alpha)))
        job.border = CLF_BORDER_NEAREST;
    if (job.order)
        job.made.type =
            after->step_count ? real_type(given->type, files->output_type) : files->output_type;
    return job;
}

/* Picking marks gives the marks of the elements that were picked. */
static bool pick_marks(filter_files *files, resizing job, GError **error) {
    job.from = (blend_inputs){.values = files->marks};
    job.made = image_bare_layout(&job.made, CLF_U8, job.made.channels);
    return (files->marks = run_aside(files, &job, error)) != NULL;
}

bool resize_run(filter_files *files, filter_request *steps, bool *is_done, GError **error) {
    filter_request before;
    const filter_step step = apart_cut(steps, &before);
    const image_layout *input = &files->input->source->layout;
    bool lacks_some = has_missing(input);
    blend_inputs from = {.values = apart_run_earlier(files, &before, files->output_type, error),
                         .alpha = g_queue_pop_head(&files->alphas),
                         .opaque = type_opaque(files->input->reader->layout.type),
                         .real = real_type(input->type, files->output_type)};
    if (!from.values)
        return false;
    from.marks = lacks_some ? files->marks : NULL;
    resizing job = plan(files, &step, from, steps);
    /* A float that is picked is rounded as by any other step, which the last chain does. */
    bool has_type = job.made.type == files->output_type;
    *is_done = !steps->step_count && files->output && has_type && !lacks_some &&
               !needs_host(&job) && interleave_of(&job) == 1;
    if (*is_done) {
        files->input->source = from.values;
        return submit(files, &job, files->input, files->output, error);
    }
    keep_range(&before, input->type, steps, job.made.type);
    /* Any value will do, since the marks are kept apart. */
    job.made.has_no_data = lacks_some;
    job.made.no_data = 0;
    image_reader *resized = run_aside(files, &job, error);
    if (!resized)
        return false;
    files->input->source = resized;
    return job.order || !lacks_some || pick_marks(files, job, error);
}

image_reader *resize_alpha(filter_files *files, filter_request *steps, image_reader *alpha,
                           GError **error) {
    filter_request before;
    const filter_step step = apart_cut(steps, &before);
    /* It waits in a file even with no earlier step, since the input is read in order. */
    side_image *side = side_make(files, &before, alpha,
                                 type_after(&before, &alpha->layout, files->output_type), error);
    if (!side)
        return NULL;
    blend_inputs from = {.values = side_as_reader(files, side),
                         .real = real_type(alpha->layout.type, files->output_type)};
    g_queue_push_tail(&files->alphas, from.values);
    const resizing job = plan(files, &step, from, steps);
    return run_aside(files, &job, error);
}
