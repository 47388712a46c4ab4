/* A projection along z parts the steps into two jobs. The first ends in a writer that folds each
 * volume into one plane, on the host. Those planes wait, unrounded, in a side image, which is the
 * second job's input. */
#ifndef CLI_FILTER_PROJECTION_H
#define CLI_FILTER_PROJECTION_H

#include "filter/pass.h"

typedef struct {
    projection_kind kind;
    filter_request before, after; /* Copies of parts of the request, which own nothing. */
    image_layout stack, flat;     /* What the projection takes, and what it gives. */
} projection_plan;

/* Returns false if no step is a projection. `output` is the type of the last step's result. */
bool projection_find(projection_plan *plan, const filter_request *steps, const image_layout *input,
                     clf_type output);

/* Runs the first job, and gives a reader of the projection, which `files` keeps. `mask` is NULL, or
 * marks the elements of the stack to leave out; `files->marks` then has the pixels with none left.
 */
image_reader *projection_run(filter_files *files, const projection_plan *plan, image_reader *from,
                             const side_image *mask, GError **error);

#endif
