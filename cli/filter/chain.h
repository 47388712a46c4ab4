/* A request's steps as a chain of the library's, between two files. */
#ifndef CLI_FILTER_CHAIN_H
#define CLI_FILTER_CHAIN_H

#include "filter/request.h"
#include "pipeline.h"

/* It starts as zeros. */
typedef struct {
    clf_chain *chain;
    clf_array *src, *dst;
} filter_chain;

/* Fails if the steps do not suit the input. `*cause` is as for pipeline_submit. */
bool filter_chain_make(filter_chain *made, const filter_request *request, clf_fleet *fleet,
                       pipeline_file *input, pipeline_file *output, clf_error **cause,
                       GError **error);

void filter_chain_clear(filter_chain *made);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(filter_chain, filter_chain_clear)

/* The most that any of the steps does to the meaning of the values. */
value_change request_change(const filter_request *request);

bool request_has_threshold(const filter_request *request);

#endif
