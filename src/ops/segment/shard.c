#include "ops/segment/shard.h"

#include "base/sizes.h"

#include <stdlib.h>
#include <string.h>

/* So many consecutive labels have one shard and consecutive slots, since they tend to come
 * together. */
#define NEIGHBOURS 64

static uint64_t hash_of(uint64_t label) {
    return label / NEIGHBOURS * 0x9e3779b97f4a7c15U;
}

unsigned clf_shard_of(uint64_t label) {
    return (unsigned)(hash_of(label) / (UINT64_MAX / CLF_SHARDS + 1));
}

static size_t *find_slot(const clf_shard *shard, const clf_measuring *how, uint64_t label) {
    size_t at = (hash_of(label) >> 24) * NEIGHBOURS + label % NEIGHBOURS;
    for (;; at += NEIGHBOURS + 1) {
        size_t *slot = &shard->slots[at & (2 * shard->room - 1)];
        if (!*slot || clf_shard_row(shard, how, *slot - 1)->label == label)
            return slot;
    }
}

static bool grow(clf_shard *shard, const clf_measuring *how) {
    size_t room = clf_max(4 * shard->room, NEIGHBOURS);
    char *rows = reallocarray(shard->rows, room, how->total_bytes);
    if (!rows)
        return false;
    shard->rows = rows;
    size_t *slots = calloc(2 * room, sizeof *slots);
    if (!slots)
        return false;
    free(shard->slots);
    shard->slots = slots;
    shard->room = room;
    for (size_t i = 0; i < shard->count; i++)
        *find_slot(shard, how, clf_shard_row(shard, how, i)->label) = i + 1;
    return true;
}

bool clf_shard_add(clf_shard *shard, const clf_measuring *how, const clf_totals *totals) {
    if (shard->count == shard->room && !grow(shard, how))
        return false;
    size_t *slot = find_slot(shard, how, totals->label);
    if (*slot) {
        clf_totals_add(how, clf_shard_row(shard, how, *slot - 1), totals);
    } else {
        memcpy(clf_shard_row(shard, how, shard->count), totals, how->total_bytes);
        *slot = ++shard->count;
    }
    return true;
}

void clf_shard_clear(clf_shard *shard) {
    free(shard->rows);
    free(shard->slots);
    *shard = (clf_shard){0};
}
