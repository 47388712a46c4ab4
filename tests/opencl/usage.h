/* What the platform's jobs have done in this process. The linker passes each here as it ends. */
#ifndef TESTS_OPENCL_USAGE_H
#define TESTS_OPENCL_USAGE_H

#include <stddef.h>

typedef struct {
    size_t launches;
    size_t split;  /* Launches that ran as several tiles. */
    size_t shared; /* Those that ran on several devices. */
    size_t bytes;  /* Copied to and from devices, by any job. */
} usage;

usage usage_so_far(void);

#endif
