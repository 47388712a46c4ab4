#include "map.h"

#include "output.h"

#include <stdlib.h>

struct map_entry {
    uint64_t first, second;
    uint32_t value;
    bool is_used;
};

static struct map_entry *find(const map *table, uint64_t first, uint64_t second) {
    const uint64_t golden = 0x9E3779B97F4A7C15;
    uint64_t hash = first * golden + second;
    for (size_t i = (hash ^ hash >> 32) * golden >> 32;; i++) {
        struct map_entry *entry = &table->entries[i & (table->capacity - 1)];
        if (!entry->is_used || (entry->first == first && entry->second == second))
            return entry;
    }
}

uint32_t map_get(const map *table, uint64_t first, uint64_t second) {
    const struct map_entry *entry = table->count ? find(table, first, second) : NULL;
    return entry && entry->is_used ? entry->value : ABSENT;
}

static void enlarge(map *table) {
    map old = *table;
    table->capacity = old.capacity ? 2 * old.capacity : 256;
    table->entries = allocate(table->capacity, sizeof *table->entries);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.entries[i].is_used)
            *find(table, old.entries[i].first, old.entries[i].second) = old.entries[i];
    free(old.entries);
}

void map_set(map *table, uint64_t first, uint64_t second, uint32_t value) {
    if (2 * table->count >= table->capacity)
        enlarge(table);
    struct map_entry *entry = find(table, first, second);
    table->count += !entry->is_used;
    *entry = (struct map_entry){first, second, value, true};
}
