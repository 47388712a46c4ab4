#include "pipeline.h"

#include "files/replace.h"
#include "ranks/output.h"
#include "ranks/ranks.h"

#include <unistd.h>

/* How long a compiler that the job did not wait for has to finish, for the sake of later runs. A
 * build that never had the time would be begun again by every run. */
#define COMPILE_SECONDS 15

static void free_file(void *pointer) {
    pipeline_file *file = pointer;
    /* A writer may use its input's colour profile. */
    g_clear_pointer(&file->writer, image_writer_free);
    g_clear_pointer(&file->reader, image_reader_free);
    g_clear_error(&file->error);
    g_free(file);
}

void pipeline_clear(pipeline *job) {
    g_clear_pointer(&job->report, output_free);
    g_clear_pointer(&job->trace, output_free);
    g_clear_pointer(&job->usage.devices, g_free);
    g_clear_pointer(&job->listed_files, json_decref);
    while (job->files && job->files->len)
        g_ptr_array_remove_index(job->files, job->files->len - 1);
    g_clear_pointer(&job->files, g_ptr_array_unref);
}

static pipeline_file *add_file(pipeline *job, const char *path, GError **error) {
    if (!job_options_spare(job->options, "image", path, error))
        return NULL;
    if (!job->files)
        job->files = g_ptr_array_new_with_free_func(free_file);
    pipeline_file *file = g_new0(pipeline_file, 1);
    file->path = path;
    g_ptr_array_add(job->files, file);
    return file;
}

static guint file_count(const pipeline *job) {
    return job->files ? job->files->len : 0;
}

static pipeline_file *file_at(const pipeline *job, guint index) {
    return g_ptr_array_index(job->files, index);
}

pipeline_file *pipeline_read(pipeline *job, const char *path, bool channels_last, GError **error) {
    pipeline_file *file = add_file(job, path, error);
    if (!file)
        return NULL;
    image_choice choice = job->options->image;
    choice.channels_last = channels_last;
    file->source = file->reader = image_open(path, choice, error);
    return about_file(file->reader, "read", path, error) ? file : NULL;
}

pipeline_file *pipeline_write(pipeline *job, const char *path, const image_layout *wanted,
                              GError **error) {
    image_layout layout = *wanted;
    for (guint i = 0; i < file_count(job); i++) {
        const pipeline_file *other = file_at(job, i);
        if (other->writer && output_is_same(other->path, path)) {
            set_failure(error, STATUS_USAGE, "two outputs would both be '%s'", path);
            return NULL;
        }
        if (other->reader && !check_replacement(other->reader, path, &layout, error))
            return NULL;
    }
    pipeline_file *file = add_file(job, path, error);
    if (!file)
        return NULL;
    file->progress = job->has_output ? NULL : &job->progress;
    job->has_output = true;
    if (ranks)
        return (file->sink = file->writer = shared_create(path, &layout, error)) ? file : NULL;
    file->sink = file->writer = image_create(path, &layout, error);
    return about_file(file->writer, "write", path, error) ? file : NULL;
}

static const image_layout *layout_of(const pipeline_file *file) {
    return file->source ? &file->source->layout : &file->sink->layout;
}

static void show_progress(const pipeline_file *file, size_t rows) {
    if (file->progress)
        progress_update(file->progress, (double)rows / (double)image_rows(layout_of(file)));
}

static bool read_rows(void *user, size_t first, size_t count, void *rows) {
    pipeline_file *file = user;
    bool ok = file->source->read(file->source, first, count, rows, &file->error);
    if (ok)
        show_progress(file, first + count);
    return ok;
}

static bool write_rows(void *user, size_t first, size_t count, const void *rows) {
    pipeline_file *file = user;
    bool ok = file->sink->write(file->sink, first, count, rows, &file->error);
    if (ok)
        show_progress(file, first + count);
    return ok;
}

clf_array *pipeline_array_retyped(pipeline_file *file, clf_fleet *fleet, clf_type type,
                                  unsigned row_axes, unsigned axes, const size_t *shape,
                                  clf_error **cause) {
    if (file->source)
        return clf_array_from_reader(fleet, read_rows, file, row_axes, type, axes, shape, cause);
    return clf_array_to_writer(fleet, write_rows, file, row_axes, type, axes, shape, cause);
}

clf_array *pipeline_array_as(pipeline_file *file, clf_fleet *fleet, unsigned row_axes,
                             unsigned axes, const size_t *shape, clf_error **cause) {
    return pipeline_array_retyped(file, fleet, layout_of(file)->type, row_axes, axes, shape, cause);
}

clf_array *pipeline_array(pipeline_file *file, clf_fleet *fleet, clf_error **cause) {
    const image_layout *layout = layout_of(file);
    size_t shape[IMAGE_MAX_AXES];
    unsigned axes = image_shape(layout, shape);
    return pipeline_array_as(file, fleet, axes - layout->is_stack - 1, axes, shape, cause);
}

static void explain_files(const pipeline *job, GError **error) {
    for (guint i = 0; !*error && i < file_count(job); i++) {
        pipeline_file *file = file_at(job, i);
        *error = g_steal_pointer(&file->error);
        about_file(!*error, file->reader ? "read" : "write", file->path, error);
    }
}

/* A file's own error says more than the job's, which knows only that a stream failed. */
void pipeline_explain(const pipeline *job, clf_error *cause, GError **error) {
    explain_files(job, error);
    if (clf_error_code(cause) == CLF_ERROR_MEMORY && job->options->fleet.device_memory)
        set_failure(error, STATUS_FAILED, "%s; --device-memory is %zu bytes",
                    clf_error_message(cause), job->options->fleet.device_memory);
    adopt_failure(error, cause);
}

static bool each_output(const pipeline *job, bool (*step)(image_writer *, GError **),
                        GError **error) {
    for (guint i = 0; i < file_count(job); i++) {
        const pipeline_file *file = file_at(job, i);
        if (file->writer && !about_file(step(file->writer, error), "write", file->path, error))
            return false;
    }
    return true;
}

static void print_warning(void *user, const char *message) {
    const progress_bar *progress = user;
    progress_end(progress);
    print_line("warning: ", message);
}

static bool open_output(const char *path, output_file **file, GError **error) {
    *file = path ? output_open(path, error) : NULL;
    return !path || about_file(*file, "write", path, error);
}

static bool open_records(pipeline *job, GError **error) {
    return open_output(job->options->report, &job->report, error) &&
           open_output(job->options->trace, &job->trace, error);
}

bool pipeline_start_batch(pipeline *whole, clf_fleet *fleet, GError **error) {
    if (!open_records(whole, error))
        return false;
    whole->listed_files = whole->report ? json_array() : NULL;
    clf_fleet_on_warning(fleet, print_warning, &whole->progress);
    if (whole->trace)
        clf_fleet_start_trace(fleet);
    return true;
}

static void release_job(void *job) {
    clf_job_release(job);
}

static bool run_with_ranks(pipeline *job, const clf_launch *launch, GError **error) {
    clf_error *cause = NULL;
    if (!ranks->agree(error))
        return false;
    if (ranks->run(launch, &cause))
        return true;
    explain_files(job, error);
    ranks->agree(error);
    pipeline_explain(job, cause, error);
    return false;
}

static bool submit(pipeline *job, clf_fleet *fleet, clf_launch *launch, clf_error *cause,
                   bool is_shared, GError **error) {
    const job_options *options = job->options;
    if (!cause && !job->jobs && !open_records(job, error))
        return false;
    if (!job->is_in_batch)
        clf_fleet_on_warning(fleet, print_warning, &job->progress);
    clf_launch_tile(launch, options->tile);
    if (cause || (options->check && !clf_launch_check(launch, &cause))) {
        pipeline_explain(job, cause, error);
        return false;
    }

    /* These wait until now, so that a job that is refused prints its error alone. */
    for (guint i = 0; !job->is_in_batch && i < file_count(job); i++)
        if (file_at(job, i)->reader)
            image_print_warnings(file_at(job, i)->path, file_at(job, i)->reader->warnings);
    if (is_shared)
        return run_with_ranks(job, launch, error);
    if (options->trace && !job->jobs)
        clf_fleet_start_trace(fleet);
    progress_start(&job->progress);
    clf_job *submitted = clf_submit(launch, &cause);
    if (submitted && !job->jobs)
        job->jobs = g_ptr_array_new_with_free_func(release_job);
    if (submitted)
        g_ptr_array_add(job->jobs, submitted);
    bool ok = clf_job_wait(submitted, &cause);
    progress_end(&job->progress);
    if (!ok)
        pipeline_explain(job, cause, error);
    return ok;
}

bool pipeline_submit(pipeline *job, clf_fleet *fleet, clf_launch *launch, clf_error *cause,
                     GError **error) {
    return submit(job, fleet, launch, cause, ranks != NULL, error);
}

bool pipeline_submit_alone(pipeline *job, clf_fleet *fleet, clf_launch *launch, clf_error *cause,
                           GError **error) {
    return submit(job, fleet, launch, cause, false, error);
}

static clf_job *last_job(const pipeline *job) {
    return g_ptr_array_index(job->jobs, job->jobs->len - 1);
}

clf_summary *pipeline_summary(const pipeline *job, GError **error) {
    clf_error *cause = NULL;
    clf_summary *summary = ranks ? ranks->summary(&cause) : clf_job_summary(last_job(job), &cause);
    if (!summary)
        adopt_failure(error, cause);
    return summary;
}

clf_table *pipeline_table(const pipeline *job, GError **error) {
    clf_error *cause = NULL;
    clf_table *table = ranks ? ranks->table(&cause) : clf_job_table(last_job(job), &cause);
    if (!table)
        adopt_failure(error, cause);
    return table;
}

static bool finish_with_ranks(const pipeline *job, bool ok, GError **error) {
    for (guint i = 0; ok && i < file_count(job); i++) {
        const pipeline_file *file = file_at(job, i);
        ok = !file->writer || shared_commit(file->writer, file->path, error);
    }
    return ok;
}

bool pipeline_commit(const pipeline *job, GError **error) {
    return each_output(job, image_writer_finish, error) &&
           each_output(job, image_writer_commit, error);
}

bool pipeline_finish(pipeline *job, clf_fleet *fleet, bool ok, GError **error) {
    g_autoptr(GPtrArray) jobs = g_steal_pointer(&job->jobs);
    if (ranks)
        return finish_with_ranks(job, ok, error);
    if (!jobs)
        return false;
    ok = ok && pipeline_commit(job, error);
    usage_add(&job->usage, fleet, jobs);
    return pipeline_end(job, fleet, ok, error);
}

bool pipeline_end(pipeline *job, clf_fleet *fleet, bool ok, GError **error) {
    /* These also show what went wrong, so they are written after a failure too. */
    const char *report = job->options->report, *trace = job->options->trace;
    if (report)
        ok &= about_file(
            write_report(job->report, fleet, &job->usage, job->listed_files, ok ? error : NULL),
            "write", report, ok ? error : NULL);
    if (trace)
        ok &= about_file(write_trace(job->trace, fleet, ok ? error : NULL), "write", trace,
                         ok ? error : NULL);
    if (!clf_fleet_finish(fleet, COMPILE_SECONDS)) {
        /* Closing the fleet would wait for a driver that nothing needs. */
        pipeline_clear(job);
        _exit(ok ? 0 : print_failure(*error));
    }
    return ok;
}

bool pipeline_run(pipeline *job, clf_fleet *fleet, clf_launch *launch, clf_error *cause,
                  GError **error) {
    return pipeline_finish(job, fleet, pipeline_submit(job, fleet, launch, cause, error), error);
}
