/* Alpha says where a picture is, not what is there. It goes through the steps that blur or reshape
 * the picture, and not through those that change what the values mean. */
#ifndef CLI_FILTER_ALPHA_H
#define CLI_FILTER_ALPHA_H

#include "filter/pass.h"

/* Settles whether the input's extra channel counts as alpha, and what the output says of it. */
void alpha_describe(const filter_request *request, image_reader *input, image_layout *output);

/* If alpha can't go through the chain with the colours, this filters it now, and leaves the main
 * job only the other channels. */
bool alpha_set_aside(filter_files *files, const filter_request *request, GError **error);

#endif
