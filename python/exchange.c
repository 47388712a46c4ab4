#include "exchange.h"

#include <string.h>

/* A copy of a constant size becomes a few moves through registers. */
static inline size_t exchange_blocks(char *first, char *second, size_t done, size_t bytes,
                                     size_t block) {
    for (char held[64]; bytes - done >= block; done += block) {
        memcpy(held, first + done, block);
        memcpy(first + done, second + done, block);
        memcpy(second + done, held, block);
    }
    return done;
}

static void exchange_bytes(char *first, char *second, size_t bytes) {
    size_t done = exchange_blocks(first, second, 0, bytes, 64);
    done = exchange_blocks(first, second, done, bytes, 4);
    exchange_blocks(first, second, done, bytes, 1);
}

// NOLINTNEXTLINE(misc-no-recursion): once for each axis.
static void exchange_runs(char *first, char *second, size_t run_bytes, const exchange_axis *axes,
                          unsigned count) {
    if (!count) {
        exchange_bytes(first, second, run_bytes);
        return;
    }
    for (ptrdiff_t i = 0; i < axes->length; i++)
        exchange_runs(first + i * axes->first, second + i * axes->second, run_bytes, axes + 1,
                      count - 1);
}

static void exchange_one(const exchange_pair *pair) {
    /* The last axes make one run, as far as both arrays are packed along them. */
    ptrdiff_t run = (ptrdiff_t)pair->element_bytes;
    unsigned count = pair->axis_count;
    while (count && pair->axes[count - 1].first == run && pair->axes[count - 1].second == run)
        run *= pair->axes[--count].length;
    exchange_runs(pair->first, pair->second, (size_t)run, pair->axes, count);
}

void exchange_arrays(const exchange_pair *pairs, size_t count, bool *is_exchanged, bool wanted) {
    if (*is_exchanged == wanted)
        return;
    for (size_t i = 0; i < count; i++)
        exchange_one(&pairs[wanted ? i : count - 1 - i]);
    *is_exchanged = wanted;
}
