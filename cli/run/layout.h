/* The type and shape of an output's file. */
#ifndef CLI_RUN_LAYOUT_H
#define CLI_RUN_LAYOUT_H

#include "files/image.h"
#include "run/parameters.h"

typedef struct {
    const run_parameter *parameter;
    const image_layout *layout;
} run_input;

/* `inputs` is an array of run_input, in the order of the command line. */
bool choose_layout(const run_request *request, const run_parameter *output, const GArray *inputs,
                   image_layout *layout, GError **error);

#endif
