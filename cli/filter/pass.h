/* Jobs that come before the main one, for what its chain can't do: alpha, missing elements, a
 * projection, a resizing, and the steps that see the whole image. */
#ifndef CLI_FILTER_PASS_H
#define CLI_FILTER_PASS_H

#include "filter/chain.h"

typedef struct {
    pipeline *job;
    clf_fleet *fleet;
    pipeline_file *input, *output;
    GPtrArray *readers, *writers; /* Wrappers around the input's reader and the output's writer. */

    /* These are known even if the output is never opened, as when its type is refused. Temporary
     * files go beside `scratch`. */
    const char *output_path;
    clf_type output_type;
    const output_file *scratch;

    /* A mask of the missing elements of the input's source, or NULL if their values mark them. */
    image_reader *marks;

    /* If alpha goes apart, a reader of it as it is at each resizing that the colours have yet to go
     * through. */
    GQueue alphas;
} filter_files;

/* How many rows to handle at a time, so that they stay in the cache. */
size_t pass_band_rows(const image_layout *layout);

/* Runs the steps from a view of the input to a writer, of which only `layout` and `write` are
 * used. Under mpirun each rank runs all of it, since any row may be in its share of the output. */
bool pass_run(const filter_files *files, const filter_request *steps, image_reader *from,
              image_writer *to, GError **error);

/* Returns `ok`. A file's own error says more than the job's, and so replaces it. */
bool pass_explain(bool ok, pipeline_file *from, pipeline_file *to, GError **error);

/* The result of such a pass, which waits in a temporary file for the main job's rows. */
typedef struct side_image side_image;

/* An empty one, to which all the rows are then appended. */
side_image *side_new(const filter_files *files, const image_layout *layout, GError **error);
bool side_append(side_image *side, size_t count, const void *rows, GError **error);
image_writer *side_as_writer(side_image *side);

side_image *side_make(const filter_files *files, const filter_request *steps, image_reader *from,
                      clf_type type, GError **error);
bool side_read(const side_image *side, size_t first, size_t count, void *rows, GError **error);
void side_free(side_image *side);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(side_image, side_free)

/* Takes over `side`, and gives a reader of it, which `files` keeps. */
image_reader *side_as_reader(filter_files *files, side_image *side);

/* Makes `count` pixels of `layout` from those of the main job and those of the side image. */
typedef void side_merger(const image_layout *layout, const void *main, const void *side,
                         size_t count, void *merged);

/* From now on the job's rows, of so many channels, are merged with the side image on their way to
 * the output. This takes over `side`. */
void side_merge(filter_files *files, side_image *side, size_t channels, side_merger *merge);

#endif
