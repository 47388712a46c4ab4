/* The part of clfleet filter that clfleet tune shares. */
#ifndef CLI_FILTER_FILTER_H
#define CLI_FILTER_FILTER_H

#include "filter/pass.h"

/* Adds the files to the pipeline, and opens the fleet. `files` starts as zeros. */
bool filter_files_open(filter_files *files, const filter_request *request, pipeline *job,
                       GError **error);

void filter_files_clear(filter_files *files);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(filter_files, filter_files_clear)

#endif
