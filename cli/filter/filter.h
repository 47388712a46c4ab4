/* The part of clfleet filter that clfleet tune shares. */
#ifndef CLI_FILTER_FILTER_H
#define CLI_FILTER_FILTER_H

#include "filter/request.h"
#include "pipeline.h"

/* The request as the library takes it. It starts as zeros. */
typedef struct {
    clf_fleet *fleet;
    clf_chain *chain;
    clf_array *src, *dst;
} filter_setup;

/* Adds the files to the pipeline. `*cause` is as for pipeline_submit. */
bool filter_set_up(filter_setup *setup, const filter_request *request, pipeline *job,
                   clf_error **cause, GError **error);

void filter_setup_clear(filter_setup *setup);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(filter_setup, filter_setup_clear)

#endif
