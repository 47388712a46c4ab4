/* The arguments of clfleet run, parsed as far as they can be without the kernel. */
#ifndef CLI_RUN_REQUEST_H
#define CLI_RUN_REQUEST_H

#include "options.h"

/* The options that name a parameter, in the order in which they are applied. */
typedef enum {
    GIVEN_IN,
    GIVEN_INOUT,
    GIVEN_OUT,
    GIVEN_SAME,
    GIVEN_NULL,
    GIVEN_SHAPE,
    GIVEN_ARG,
    GIVEN_LOCAL_MEM,
    GIVEN_SPLIT, /* This and the rest are declarations. */
    GIVEN_HALO,
    GIVEN_STRIDE,
    GIVEN_GROUP_STRIDE,
    GIVEN_OFFSET,
    GIVEN_SUM,
    GIVEN_KINDS,
} given_kind;

typedef struct {
    job_options job;
    char *path, *kernel; /* `kernel` may be NULL. */
    GString *build_options;
    unsigned dimensions;
    size_t global[3], local[3], offset[3]; /* `local` may be zeros. */
    bool has_axis;
    size_t axis;
    gboolean per_plane, wide_index, trust, explain;
    GStrv given[GIVEN_KINDS]; /* Each is NAME or NAME=VALUE, as its option requires. */
} run_request;

/* `request` starts as zeros, and is cleared whether or not this succeeds. */
bool run_request_parse(run_request *request, int argc, char **argv, GError **error);

void run_request_clear(run_request *request);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(run_request, run_request_clear)

bool has_declarations(const run_request *request);

/* The option without its dashes, such as "halo". */
const char *given_option(given_kind kind);

#endif
