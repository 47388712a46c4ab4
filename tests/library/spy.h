/* Watches the library's OpenCL calls. The linker routes the calls here. */
#ifndef TESTS_LIBRARY_SPY_H
#define TESTS_LIBRARY_SPY_H

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    size_t buffers_made, buffers_alive;
    size_t allocations;       /* Buffers that were made, but for those that wrap memory. */
    size_t bytes, peak_bytes; /* Of device memory: pinned and wrapped buffers do not count. */
    size_t builds, sources;   /* Programs that were built, and those of them from source. */
} spy_record;

/* Clears the counts of what has happened, and says whether builds are to fail from now on. */
void spy_reset(bool spoils_builds);

spy_record spy_read(void);

#endif
