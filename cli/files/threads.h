/* The threads that decode or compress a file beside the job. */
#ifndef CLI_FILES_THREADS_H
#define CLI_FILES_THREADS_H

#include "failure.h"

/* Starts one for each core, up to 16, or as many as the system allows. `verb` is for the error. */
GThreadPool *thread_pool_new(GFunc run, void *user, const char *verb, GError **error);

/* Likewise, with a number of the caller's choice. */
GThreadPool *thread_pool_of(size_t threads, GFunc run, void *user, const char *verb,
                            GError **error);

#endif
