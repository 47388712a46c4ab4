/* A request's steps as a chain of the library's, between two files. */
#ifndef CLI_FILTER_CHAIN_H
#define CLI_FILTER_CHAIN_H

#include "files/whole.h"
#include "filter/request.h"
#include "pipeline.h"

/* It starts as zeros. */
typedef struct {
    clf_chain *chain;
    clf_array *src, *dst;
    whole_image input; /* Empty if the input is a stream. */
} filter_chain;

/* Whether an input is better mapped, if a job needs so many of its rows at once. Of a stream the
 * library holds those in memory, and of an array only a block. */
bool is_better_mapped(const image_layout *input, size_t rows);

/* One that can't be mapped as it lies is copied to a file beside `scratch`. */
bool map_input(whole_image *whole, image_reader *reader, const output_file *scratch,
               GError **error);

/* Whether that is so for the planes that the steps' windows span. */
bool request_maps_input(const filter_request *request, const image_layout *input);

/* Fails if the steps do not suit the input. An input that can't be mapped as it lies is copied to
 * a file beside `scratch`. If that is NULL, the input is a stream in any case. `*cause` is as for
 * pipeline_submit. */
bool filter_chain_make(filter_chain *made, const filter_request *request, clf_fleet *fleet,
                       pipeline_file *input, pipeline_file *output, const output_file *scratch,
                       clf_error **cause, GError **error);

void filter_chain_clear(filter_chain *made);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(filter_chain, filter_chain_clear)

/* The most that any of the steps does to the meaning of the values. */
value_change request_change(const filter_request *request);

bool request_has_threshold(const filter_request *request);

#endif
