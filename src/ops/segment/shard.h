/* The totals of some objects, by their labels. A table is cut into shards so that several threads
 * can add to it, each within its own cache. */
#ifndef CLF_OPS_SEGMENT_SHARD_H
#define CLF_OPS_SEGMENT_SHARD_H

#include "ops/segment/totals.h"

#define CLF_SHARDS 64

/* It starts as zeros. */
typedef struct {
    size_t count, room;
    char *rows;
    size_t *slots; /* A hash table of twice the room. Each has a row's index plus 1, or 0. */
} clf_shard;

unsigned clf_shard_of(uint64_t label);

static inline clf_totals *clf_shard_row(const clf_shard *shard, const clf_measuring *how,
                                        size_t index) {
    return (clf_totals *)(shard->rows + index * how->total_bytes);
}

/* Returns false if there is no memory. */
bool clf_shard_add(clf_shard *shard, const clf_measuring *how, const clf_totals *totals);

/* Frees its memory, and leaves it empty. */
void clf_shard_clear(clf_shard *shard);

#endif
