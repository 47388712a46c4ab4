/* Work on the host that one core would be too slow for. */
#ifndef CLF_BASE_PARALLEL_H
#define CLF_BASE_PARALLEL_H

#include <stddef.h>

#define CLF_MAX_THREADS 16

/* Calls `run` once for each index below `count`, on at most `threads` threads, of which the caller
 * is one. If no other can start, it does all. */
void clf_in_parallel(size_t count, size_t threads, void (*run)(void *work, size_t index),
                     void *work);

#endif
