/* The arguments of clfleet filter, parsed and checked. */
#ifndef CLI_FILTER_REQUEST_H
#define CLI_FILTER_REQUEST_H

#include "filter/kinds.h"
#include "options.h"

typedef struct {
    job_options job;
    GStrv operands;
    const char *input, *output;

    /* A batch has a folder as its output, and its inputs are the first operands. */
    bool has_folder;
    unsigned input_count;
    const char *extension; /* That of its outputs, or NULL if each follows its input. */

    filter_step steps[CLF_MAX_CHAIN_STEPS];
    unsigned step_count;
    clf_border border;
    bool has_type;
    clf_type type;
    tiff_encoding encoding;
    const char *encoding_option; /* One that was given for it, or NULL. */
    gboolean gray, channels_last;
    bool spreads_marks; /* The input is a mask, which each step only dilates by its window. */
} filter_request;

/* `request` starts as zeros, and is cleared whether or not this succeeds. */
bool filter_request_parse(filter_request *request, int argc, char **argv, GError **error);

/* Fails if an option does not suit the format of an output with that name. */
bool filter_request_suits(const filter_request *request, const char *output, GError **error);

/* The one step that is a projection, or NULL. */
const filter_step *request_projection(const filter_request *request);

/* Whether each step only picks among its input's values. */
bool request_only_picks(const filter_request *request);

/* Whether its result is labels. */
bool request_gives_labels(const filter_request *request);

void filter_request_clear(filter_request *request);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(filter_request, filter_request_clear)

#endif
