#include "base/copy.h"

#include "base/parallel.h"
#include "base/sizes.h"

#include <stdint.h>
#include <string.h>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#define LINE 64

/* Starting a thread takes as long as copying a tenth of this. */
#define THREAD_BYTES (4 * CLF_MIB)

typedef struct {
    char *to;
    const char *from;
    size_t bytes, each;
} copying;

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

static void copy_portion(void *argument, size_t index) {
    const copying *work = argument;
    size_t at = index * work->each, bytes = clf_min(work->each, work->bytes - at);
    if (work->from)
        memcpy(work->to + at, work->from + at, bytes);
    else
        memset(work->to + at, 0, bytes);
}

void clf_copy_in_parallel(char *to, const char *from, size_t bytes) {
    size_t count = clf_max(clf_min(bytes / THREAD_BYTES, CLF_MAX_THREADS), 1);
    clf_in_parallel(count, count, copy_portion,
                    &(copying){to, from, bytes, clf_divide_up(bytes, count)});
}
