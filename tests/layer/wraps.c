#include "wraps.h"

#include "plan/range.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#define MOST_USES 16384

/* Host memory that a device's driver has been shown. */
typedef struct {
    const void *object; /* A wrap's buffer, or a transfer's event. */
    int place;
    clf_range addresses;
    bool is_wrap;
} use;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* Guards the list. */
static use uses[MOST_USES];
static size_t use_count;

static void reject(const use *later, const use *earlier) {
    fprintf(stderr, "on device %d, a %s of [%#zx, %#zx) overlaps a %s of [%#zx, %#zx)\n",
            later->place, later->is_wrap ? "wrap" : "transfer", later->addresses.begin,
            later->addresses.end, earlier->is_wrap ? "wrap" : "transfer", earlier->addresses.begin,
            earlier->addresses.end);
    abort();
}

/* OpenCL lets a wrap be transferred to or from its own bytes, to bring a cached copy up to date. */
static void add(use next, cl_mem buffer, size_t offset) {
    pthread_mutex_lock(&lock);
    for (const use *other = uses; other < uses + use_count; other++) {
        if (other->place != next.place || !(other->is_wrap || next.is_wrap) ||
            !clf_range_overlaps(other->addresses, next.addresses))
            continue;
        if (other->object != buffer || other->addresses.begin + offset != next.addresses.begin)
            reject(&next, other);
    }
    if (use_count == MOST_USES)
        abort();
    if (next.object)
        uses[use_count++] = next;
    pthread_mutex_unlock(&lock);
}

static clf_range addresses_of(const void *host, size_t bytes) {
    return (clf_range){(uintptr_t)host, (uintptr_t)host + bytes};
}

void wraps_made(cl_mem buffer, int place, const void *host, size_t bytes) {
    add((use){buffer, place, addresses_of(host, bytes), true}, NULL, 0);
}

void wraps_transfer(cl_event event, cl_mem buffer, size_t offset, int place, const void *host,
                    size_t bytes) {
    add((use){event, place, addresses_of(host, bytes), false}, buffer, offset);
}

void wraps_released(const void *object) {
    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < use_count; i++)
        if (uses[i].object == object)
            uses[i] = uses[--use_count];
    pthread_mutex_unlock(&lock);
}
