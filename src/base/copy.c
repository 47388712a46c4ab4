#include "base/copy.h"

#include "base/host.h"
#include "base/sizes.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#define LINE 64

/* Starting a thread takes as long as copying a tenth of this. */
#define THREAD_BYTES (4 * CLF_MIB)
#define MAX_THREADS 16

typedef struct {
    char *to;
    const char *from;
    size_t bytes;
    pthread_t thread;
    bool started;
} portion;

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

static void *copy_portion(void *argument) {
    const portion *part = argument;
    return part->from ? memcpy(part->to, part->from, part->bytes)
                      : memset(part->to, 0, part->bytes);
}

void clf_copy_in_parallel(char *to, const char *from, size_t bytes) {
    size_t count = clf_min(bytes / THREAD_BYTES, MAX_THREADS);
    count = count > 1 ? clf_max(clf_min(count, clf_host_cores()), 1) : 1;
    size_t each = clf_divide_up(bytes, count);
    portion parts[MAX_THREADS];
    for (size_t i = 0; i < count; i++) {
        size_t at = i * each;
        portion *part = &parts[i];
        *part = (portion){to + at, from ? from + at : NULL, .bytes = clf_min(each, bytes - at)};
        part->started = i && pthread_create(&part->thread, NULL, copy_portion, part) == 0;
    }
    for (size_t i = 0; i < count; i++) {
        if (parts[i].started)
            pthread_join(parts[i].thread, NULL);
        else
            copy_portion(&parts[i]);
    }
}
