/* clfleet measure: one job over the readers of the labels and the image, for each of its channels.
 */
#include "commands.h"
#include "files/no_data.h"
#include "files/view.h"
#include "measure/csv.h"
#include "pipeline.h"
#include "ranks/ranks.h"

static const char description[] =
    "Prints a table as CSV, with a row for each label in LABELS but 0. Its columns are\n"
    "scikit-image's: label, area, centroid and bbox, and the mean, std, min and max of IMAGE.\n"
    "Neither file has to fit in memory.\n"
    "\n"
    "Example: clfleet measure labels.tif cells.tif > cells.csv";

typedef struct {
    job_options job;
    GStrv operands;
} measure_request;

static void measure_request_clear(measure_request *request) {
    job_options_clear(&request->job);
    g_strfreev(request->operands);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(measure_request, measure_request_clear)

static bool parse(measure_request *request, int argc, char **argv, GError **error) {
    const GOptionEntry entries[] = {G_OPTION_ENTRY_NULL};
    const command_syntax syntax = {
        .operands = "LABELS [IMAGE]", .summary = description, .options = entries};
    if (!parse_image_arguments(&syntax, argc, argv, &request->job, &request->operands, error))
        return false;
    if (!request->operands)
        return FAIL_USAGE(error, "measure needs labels, as in 'clfleet measure labels.tif'");
    return g_strv_length(request->operands) <= 2 ||
           FAIL_USAGE(error, "measure takes labels and an image, so '%s' is one argument too many",
                      request->operands[2]);
}

static char *describe_size(const pipeline_file *file) {
    const image_layout *layout = &file->reader->layout;
    GString *text = g_string_new(NULL);
    g_string_printf(text, "'%s' is %zu x %zu", file->path, layout->width, layout->height);
    if (layout->planes != 1)
        g_string_append_printf(text, " in %zu planes", layout->planes);
    if (layout->channels != 1)
        g_string_append_printf(text, " with %zu channels", layout->channels);
    return g_string_free(text, FALSE);
}

static bool check_files(const pipeline_file *labels, const pipeline_file *image, GError **error) {
    const image_layout *own = &labels->reader->layout, *other = &image->reader->layout;
    if (own->channels != 1)
        return FAIL_USAGE(error,
                          "'%s' has %zu channels, and labels have one; if those are a palette's "
                          "colours, save its indices as grey",
                          labels->path, own->channels);
    g_autofree char *first = describe_size(labels), *second = describe_size(image);
    return (own->planes == other->planes && own->height == other->height &&
            own->width == other->width) ||
           FAIL_USAGE(error, "%s, and %s", first, second);
}

/* A hyperstack's time points and channels are axes of their own. */
static unsigned shape_of(const image_layout *layout, size_t *shape) {
    const size_t outer[] = {layout->planes / (layout->depth * layout->interleave), layout->depth,
                            layout->interleave};
    unsigned axes = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(outer); i++)
        if (outer[i] != 1)
            shape[axes++] = outer[i];
    if (layout->is_stack && !axes)
        shape[axes++] = 1;
    shape[axes++] = layout->height;
    if (!layout->is_vector)
        shape[axes++] = layout->width;
    return axes;
}

static clf_table *measure(pipeline *job, clf_fleet *fleet, pipeline_file *labels,
                          pipeline_file *image, unsigned wanted, GError **error) {
    const image_layout *layout = &labels->reader->layout;
    size_t shape[CLF_MAX_AXES];
    unsigned axes = shape_of(layout, shape), row_axes = !layout->is_vector;
    clf_error *cause = NULL;
    g_autoptr(clf_array) objects = pipeline_array_as(labels, fleet, row_axes, axes, shape, &cause);
    g_autoptr(clf_array) values =
        image ? pipeline_array_as(image, fleet, row_axes, axes, shape, &cause) : NULL;
    g_autoptr(clf_launch) launch = clf_measure_objects(objects, values, wanted, &cause);
    return pipeline_submit(job, fleet, launch, cause, error) ? pipeline_table(job, error) : NULL;
}

static void release_table(void *table) {
    clf_table_release(table);
}

static bool measure_and_print(pipeline *job, clf_fleet *fleet, pipeline_file *labels,
                              pipeline_file *image, GError **error) {
    g_autoptr(image_reader) floats =
        image && has_missing(&image->reader->layout) ? no_data_as_nan(image->reader) : NULL;
    image_reader *values = floats ? floats : image ? image->reader : NULL;
    g_autoptr(GPtrArray) tables = g_ptr_array_new_with_free_func(release_table);
    size_t channels = values ? MAX(values->layout.channels, 1) : 1;
    for (size_t c = 0; c < channels; c++) {
        g_autoptr(image_reader) channel = channels > 1 ? view_of_channel(values, c) : NULL;
        if (image)
            image->source = channel ? channel : values;
        unsigned wanted = (c ? 0 : SHAPE_PROPERTIES) | (image ? VALUE_PROPERTIES : 0);
        clf_table *table = measure(job, fleet, labels, image, wanted, error);
        if (!table)
            return false;
        g_ptr_array_add(tables, table);
    }
    const image_layout *layout = &labels->reader->layout;
    const object_tables found = {shape_of(layout, (size_t[CLF_MAX_AXES]){0}), layout,
                                 values ? &values->layout : NULL, tables};
    return !is_first_rank() || print_objects(&found, error);
}

bool command_measure(int argc, char **argv, GError **error) {
    g_auto(measure_request) request = {0};
    if (!parse(&request, argc, argv, error))
        return false;
    g_auto(pipeline) job = {.options = &request.job};
    pipeline_file *labels = pipeline_read(&job, request.operands[0], false, error), *image = NULL;
    /* Beside the labels of one plane, a .npy with three axes is a colour image. */
    if (!labels ||
        (request.operands[1] && !(image = pipeline_read(&job, request.operands[1],
                                                        !labels->reader->layout.is_stack, error))))
        return false;
    g_autoptr(clf_fleet) fleet = check_files(labels, image ? image : labels, error)
                                     ? open_fleet(&request.job.fleet, error)
                                     : NULL;
    if (!fleet)
        return false;
    labels->progress = &job.progress;
    return pipeline_finish(&job, fleet, measure_and_print(&job, fleet, labels, image, error),
                           error);
}
