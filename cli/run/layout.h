/* The type and shape of an output's file. */
#ifndef CLI_RUN_LAYOUT_H
#define CLI_RUN_LAYOUT_H

#include "files/image.h"
#include "run/parameters.h"

typedef struct {
    const run_parameter *parameter;
    const image_layout *layout;
} run_input;

typedef struct {
    const run_parameter *parameter;
    const clf_launch *launch; /* It has all its values. */
    size_t planes;            /* For --per-plane, or 0 if no file tells. */
} run_output;

/* `inputs` is an array of run_input, in the order of the command line. */
bool choose_layout(const run_request *request, const run_output *output, const GArray *inputs,
                   image_layout *layout, GError **error);

#endif
