/* A hash table from pairs of numbers to numbers. It starts as zeros. */
#ifndef SLICER_MAP_H
#define SLICER_MAP_H

#include <stddef.h>
#include <stdint.h>

#define ABSENT UINT32_MAX

typedef struct {
    struct map_entry *entries;
    size_t count, capacity;
} map;

uint32_t map_get(const map *table, uint64_t first, uint64_t second);
void map_set(map *table, uint64_t first, uint64_t second, uint32_t value);

#endif
