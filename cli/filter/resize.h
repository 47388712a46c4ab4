/* The step that resizes. It is a job of its own, by clf_resample. */
#ifndef CLI_FILTER_RESIZE_H
#define CLI_FILTER_RESIZE_H

#include "filter/pass.h"

/* Runs the steps through the first that is a job of its own, which must be a resizing, and leaves
 * the rest in `steps`. The result becomes the input's source, unless it could go straight to the
 * output: then
 * `*is_done` is set. */
bool resize_run(filter_files *files, filter_request *steps, bool *is_done, GError **error);

/* Likewise for alpha that goes apart, of which it returns a reader. Alpha as it was before the step
 * is added to `files->alphas`. */
image_reader *resize_alpha(filter_files *files, filter_request *steps, image_reader *alpha,
                           GError **error);

#endif
