/* Watches the library's OpenCL calls, and fails some of them. The linker routes the calls here. */
#ifndef TESTS_LIBRARY_SPY_H
#define TESTS_LIBRARY_SPY_H

#include <stddef.h>

typedef struct {
    size_t buffers_made, buffers_alive;
    size_t bytes, peak_bytes; /* Of device memory: pinned and wrapped buffers do not count. */
    size_t builds, sources;   /* Programs that were built, and those of them from source. */
    size_t calls;             /* Those that can be failed. */
} spy_record;

/* Clears the counts of what has happened, and makes the call with that number fail, unless 0. */
void spy_reset(size_t failing_call);

spy_record spy_read(void);

#endif
