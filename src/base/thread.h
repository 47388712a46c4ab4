/* Starting one of the library's threads. */
#ifndef CLF_BASE_THREAD_H
#define CLF_BASE_THREAD_H

#include "base/error.h"
#include "base/host.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>

static inline bool clf_thread_start(pthread_t *thread, void *(*run)(void *), void *argument,
                                    clf_error **error) {
    int status = pthread_create(thread, NULL, run, argument);
    char limit[CLF_LIMIT_TEXT];
    if (status)
        CLF_FAIL(error, CLF_ERROR_MEMORY, "cannot start a thread: %s",
                 status == EAGAIN ? clf_host_thread_limit(limit) : strerror(status));
    return !status;
}

#endif
