/* clfleet filter with a folder as its output: a job for each input, all on one fleet. */
#ifndef CLI_FILTER_BATCH_H
#define CLI_FILTER_BATCH_H

#include "filter/request.h"

/* Prints the error of each file that fails, does the others, and then fails with their number. */
bool batch_run(const filter_request *request, GError **error);

#endif
