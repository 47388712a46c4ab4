/* Moving bulk data in host memory. */
#ifndef CLF_BASE_COPY_H
#define CLF_BASE_COPY_H

#include <stddef.h>

/* memcpy, for a small part of a result that is far larger than the cache. */
void clf_copy_past_cache(char *to, const char *from, size_t bytes);

/* memcpy on several threads, since one core has a fraction of the memory's speed. If `from` is
 * NULL it writes zeros. */
void clf_copy_in_parallel(char *to, const char *from, size_t bytes);

#endif
