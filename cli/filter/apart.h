/* Steps that are jobs of their own: resize, fill, label and distance. Each cuts the chain in two,
 * and the result of the earlier steps waits in a temporary file, its side image. */
#ifndef CLI_FILTER_APART_H
#define CLI_FILTER_APART_H

#include "filter/pass.h"

/* The first such step, or NULL. */
const filter_step *apart_first(const filter_request *steps);

/* Returns that step. The earlier ones go to `before`, and the later ones stay in `steps`. */
filter_step apart_cut(filter_request *steps, filter_request *before);

/* Gives a reader of what the earlier steps make of the input's source. A missing element is 0
 * there, and `files->marks` then has it. `output` is as for type_after. */
image_reader *apart_run_earlier(filter_files *files, filter_request *before, clf_type output,
                                GError **error);

/* A view that reorders a hyperstack's planes, so that those of each volume follow each other, or
 * with `outer` and `inner` swapped, so that they go back. `files` keeps the view. */
image_reader *apart_regrouped(filter_files *files, image_reader *from, size_t outer, size_t inner);

#endif
