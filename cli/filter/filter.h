/* The part of clfleet filter that a batch and clfleet tune share. */
#ifndef CLI_FILTER_FILTER_H
#define CLI_FILTER_FILTER_H

#include "filter/pass.h"

/* Adds the files to the pipeline, and opens the fleet. `files` starts as zeros, but in a batch it
 * has the fleet, which is only borrowed. */
bool filter_files_open(filter_files *files, const filter_request *request, pipeline *job,
                       GError **error);

/* Runs the steps. The output is still to be committed. */
bool filter_files_run(filter_files *files, const filter_request *request, GError **error);

void filter_files_clear(filter_files *files);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(filter_files, filter_files_clear)

#endif
