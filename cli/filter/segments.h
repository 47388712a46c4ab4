/* The steps that see the whole image: fill, label and distance. Each is a job of its own, which
 * reads its input twice. So what the steps before it give waits in a side image. */
#ifndef CLI_FILTER_SEGMENTS_H
#define CLI_FILTER_SEGMENTS_H

#include "filter/pass.h"

/* Runs the steps through the first that is a job of its own, which must be one of these, and leaves
 * the rest in `steps`. The result becomes the input's source, unless it could go straight to the
 * output: then `*is_done` is set. */
bool segment_run(filter_files *files, filter_request *steps, bool *is_done, GError **error);

#endif
