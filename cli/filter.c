/* clfleet filter: one job, from a file's reader to another's writer. */
#include "commands.h"
#include "files/image.h"
#include "filter_request.h"
#include "progress.h"
#include "report.h"

/* The reader and the writer run on different threads at once, so each has its own error. */
typedef struct {
    image_reader *reader;
    image_writer *writer;
    GError *read_error, *write_error;
    progress_bar progress;
} pipeline;

static bool read_rows(void *user, size_t first, size_t count, void *rows) {
    pipeline *files = user;
    return files->reader->read(files->reader, first, count, rows, &files->read_error);
}

static bool write_rows(void *user, size_t first, size_t count, const void *rows) {
    pipeline *files = user;
    bool ok = files->writer->write(files->writer, first, count, rows, &files->write_error);
    if (ok)
        progress_update(&files->progress,
                        (double)(first + count) / (double)image_rows(&files->writer->layout));
    return ok;
}

/* Returns `ok`, and otherwise says which file the error is about. */
static bool about(bool ok, const char *verb, const char *path, GError **error) {
    if (!ok)
        g_prefix_error(error, "cannot %s '%s': ", verb, path);
    return ok;
}

static clf_launch *make_launch(clf_fleet *fleet, const filter_request *request, pipeline *files,
                               clf_error **cause) {
    const image_layout *layout = &files->reader->layout;
    size_t shape[CLF_MAX_AXES];
    unsigned axes = image_shape(layout, shape), y = layout->is_stack, row_axes = axes - y - 1;
    double sigma[CLF_MAX_AXES] = {0};
    sigma[y] = sigma[y + 1] = request->sigma;

    g_autoptr(clf_array) src =
        clf_array_from_reader(fleet, read_rows, files, row_axes, layout->type, axes, shape, cause);
    g_autoptr(clf_array) dst = clf_array_to_writer(fleet, write_rows, files, row_axes,
                                                   files->writer->layout.type, axes, shape, cause);
    clf_launch *launch = clf_gaussian(src, dst, sigma, request->border, cause);
    clf_launch_tile(launch, request->tile);
    return launch;
}

/* A file's own error says more than the job's, which knows only that a stream failed. */
static void explain(const filter_request *request, pipeline *files, clf_error *cause,
                    GError **error) {
    about(!files->read_error, "read", request->input, &files->read_error);
    about(!files->write_error, "write", request->output, &files->write_error);
    GError **first = files->read_error ? &files->read_error : &files->write_error;
    *error = g_steal_pointer(first);
    if (clf_error_code(cause) == CLF_ERROR_MEMORY && request->fleet.device_memory)
        set_failure(error, STATUS_FAILED, "--device-memory is too small: %s",
                    clf_error_message(cause));
    g_clear_error(&files->write_error);
    adopt_failure(error, cause);
}

static bool run(const filter_request *request, pipeline *files, output_file *report,
                GError **error) {
    g_autoptr(clf_fleet) fleet = open_fleet(&request->fleet, error);
    if (!fleet)
        return false;
    clf_error *cause = NULL;
    g_autoptr(clf_launch) launch = make_launch(fleet, request, files, &cause);
    progress_start(&files->progress);
    g_autoptr(clf_job) job = clf_submit(launch, &cause);
    bool ok = clf_job_wait(job, &cause);
    progress_end(&files->progress);
    if (!ok)
        explain(request, files, cause, error);
    ok = ok && about(image_writer_commit(files->writer, error), "write", request->output, error);

    /* The report also says which device failed. */
    g_autoptr(GError) secondary = NULL;
    GError **report_error = ok ? error : &secondary;
    if (report && job)
        ok &= about(write_report(report, fleet, job, report_error), "write", request->report,
                    report_error);
    return ok;
}

bool command_filter(int argc, char **argv, GError **error) {
    g_auto(filter_request) request = {0};
    if (!filter_request_parse(&request, argc, argv, error))
        return false;
    if (request.report && (output_is_same(request.report, request.input) ||
                           output_is_same(request.report, request.output)))
        return FAIL_USAGE(error, "--report would replace the image '%s'", request.report);

    g_autoptr(image_reader) reader = image_open(request.input, request.channels_last, error);
    if (!about(reader, "read", request.input, error))
        return false;
    image_layout layout = reader->layout;
    layout.type = request.has_type ? request.type : layout.type;
    g_autoptr(image_writer) writer = image_create(request.output, &layout, error);
    if (!about(writer, "write", request.output, error))
        return false;
    g_autoptr(output_file) report = request.report ? output_open(request.report, error) : NULL;
    if (request.report && !about(report, "write", request.report, error))
        return false;
    return run(&request, &(pipeline){.reader = reader, .writer = writer}, report, error);
}
