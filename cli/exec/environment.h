/* The variables that make a program's OpenCL loader show clfleet alone, and that set it up. */
#ifndef CLI_EXEC_ENVIRONMENT_H
#define CLI_EXEC_ENVIRONMENT_H

#include "options.h"

/* Sets them in this process. It starts no driver, which would double the program's start-up. */
bool set_environment(const job_options *options, GError **error);

#endif
