/* The fault layer's watch on buffers that wrap host memory (CL_MEM_USE_HOST_PTR). As Intel's GPU
 * driver does, it aborts the process if on one device, in any contexts, a wrap overlaps another
 * wrap or the host memory of a transfer. An error would not do, since the library recovers from
 * those. Thread-safe. */
#ifndef TESTS_LAYER_WRAPS_H
#define TESTS_LAYER_WRAPS_H

#include "layer.h"

/* `place` is the device's. */
void wraps_made(cl_mem buffer, int place, const void *host, size_t bytes);

/* A transfer between `host` and `offset` in `buffer`. It counts as running until its event, which
 * may be NULL, is released. */
void wraps_transfer(cl_event event, cl_mem buffer, size_t offset, int place, const void *host,
                    size_t bytes);

/* Any object may be given. */
void wraps_released(const void *object);

#endif
