#include "base/copy.h"

#include "base/sizes.h"

#include <stdint.h>
#include <string.h>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#define LINE 64

/* memcpy judges by the size of one call, so it would pull each line of `to` into the cache, and
 * push out the staging buffers that are about to be used again. */
void clf_copy_past_cache(char *to, const char *from, size_t bytes) {
    size_t done = 0;
#ifdef __SSE2__
    done = clf_min(-(uintptr_t)to % LINE, bytes);
    memcpy(to, from, done);
    for (; bytes - done >= LINE; done += LINE)
        for (size_t at = done; at < done + LINE; at += sizeof(__m128i))
            _mm_stream_si128((void *)(to + at), _mm_loadu_si128((const void *)(from + at)));
    _mm_sfence();
#endif
    memcpy(to + done, from + done, bytes - done);
}
