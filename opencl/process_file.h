/* The files that a process leaves for `clfleet exec`. */
#ifndef CLF_OPENCL_PROCESS_FILE_H
#define CLF_OPENCL_PROCESS_FILE_H

#include "base/error.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Makes a new file, named by the prefix, the process's id, a dot, random letters and the suffix.
 * Returns its descriptor, or -1. */
static inline int clf_process_file(const char *prefix, const char *suffix, char path[PATH_MAX],
                                   clf_error **error) {
    snprintf(path, PATH_MAX, "%s%d.XXXXXX%s", prefix, (int)getpid(), suffix);
    int fd = mkostemps(path, (int)strlen(suffix), O_CLOEXEC);
    if (fd < 0)
        CLF_FAIL(error, CLF_ERROR_FILE, "cannot make '%s': %s", path, strerror(errno));
    return fd;
}

#endif
