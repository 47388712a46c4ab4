/* Jobs on files: what `filter`, `stats`, `measure`, `matmul` and `run` share. Outputs appear only
 * once all of them are complete. */
#ifndef CLI_PIPELINE_H
#define CLI_PIPELINE_H

#include "files/image.h"
#include "options.h"
#include "progress.h"
#include "report.h"

/* A file that the job reads or writes. Several are used at once, so each has its own error. */
typedef struct {
    const char *path;
    image_reader *reader;
    image_writer *writer;
    /* What the job calls: those, unless a command has put something in front of them. */
    image_reader *source;
    image_writer *sink;
    GError *error;
    progress_bar *progress; /* Of the one file that it follows: by default the first output. */
} pipeline_file;

/* It starts as zeros, with only `options` set. */
typedef struct {
    const job_options *options;
    GPtrArray *files, *jobs;
    output_file *report, *trace;
    usage_total usage;
    json_t *listed_files; /* For the report of a batch, or NULL. */
    progress_bar progress;
    bool has_output;

    /* It is one of several that run at once, so it leaves the fleet's settings and all printing to
     * the batch. */
    bool is_in_batch;
} pipeline;

void pipeline_clear(pipeline *job);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(pipeline, pipeline_clear)

/* The pipeline keeps the file. `path` must outlive it. An output that is also an input gets that
 * file's metadata, and is refused if replacing the file would lose anything. */
pipeline_file *pipeline_read(pipeline *job, const char *path, bool channels_last, GError **error);
pipeline_file *pipeline_write(pipeline *job, const char *path, const image_layout *wanted,
                              GError **error);

/* The file as a stream. */
clf_array *pipeline_array(pipeline_file *file, clf_fleet *fleet, clf_error **cause);

/* Likewise, in another shape that has the same rows. */
clf_array *pipeline_array_as(pipeline_file *file, clf_fleet *fleet, unsigned row_axes,
                             unsigned axes, const size_t *shape, clf_error **cause);

/* Likewise, with the bytes of each row taken as another type. */
clf_array *pipeline_array_retyped(pipeline_file *file, clf_fleet *fleet, clf_type type,
                                  unsigned row_axes, unsigned axes, const size_t *shape,
                                  clf_error **cause);

/* Turns an error of the library into one of the command's, and releases it. */
void pipeline_explain(const pipeline *job, clf_error *cause, GError **error);

/* Checks the launch if asked to, and runs it. `cause` is any error from making the launch, and is
 * taken over. */
bool pipeline_submit(pipeline *job, clf_fleet *fleet, clf_launch *launch, clf_error *cause,
                     GError **error);

/* Likewise, but a rank runs all of it by itself. */
bool pipeline_submit_alone(pipeline *job, clf_fleet *fleet, clf_launch *launch, clf_error *cause,
                           GError **error);

/* What the last launch found, which is from clf_summarize and went well. */
clf_summary *pipeline_summary(const pipeline *job, GError **error);

/* Likewise, from clf_measure_objects. */
clf_table *pipeline_table(const pipeline *job, GError **error);

/* Commits the outputs if all has been `ok`, and the report and trace in any case. If a driver is
 * then still starting, this ends the process. */
bool pipeline_finish(pipeline *job, clf_fleet *fleet, bool ok, GError **error);

/* pipeline_submit and pipeline_finish, for a single launch. */
bool pipeline_run(pipeline *job, clf_fleet *fleet, clf_launch *launch, clf_error *cause,
                  GError **error);

/* The two halves of pipeline_finish, for a batch. Each of its pipelines commits its own outputs.
 * One more, which has no files, is started before them all and ended after them. */
bool pipeline_commit(const pipeline *job, GError **error);
bool pipeline_start_batch(pipeline *whole, clf_fleet *fleet, GError **error);
bool pipeline_end(pipeline *job, clf_fleet *fleet, bool ok, GError **error);

#endif
