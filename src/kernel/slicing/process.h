/* Running a program as a filter, from any thread of any host program. */
#ifndef CLF_KERNEL_SLICING_PROCESS_H
#define CLF_KERNEL_SLICING_PROCESS_H

#include <stddef.h>

typedef struct {
    double seconds;
    size_t bytes;
} clf_process_limits;

/* Returns what the program writes, with a NUL after it, to be freed. Otherwise it returns NULL and
 * sets errno: to ETIMEDOUT or EFBIG if the program passed a limit, and was killed.
 *
 * The exit status is not given, since a host program that ignores SIGCHLD discards it. */
char *clf_process_run(const char *const *arguments, const char *input, clf_process_limits limits,
                      size_t *size);

#endif
