/* The memory of one launch: arrays that go on without end both ways, and a record of each byte that
 * is touched. Work-items use it one after another. */
#ifndef TESTS_ANALYSIS_MEMORY_H
#define TESTS_ANALYSIS_MEMORY_H

#include "analysis/slice.h"
#include "tree.h"

#define MAX_ACCESSES 50000

/* One byte of a load, a store or an atomic. */
typedef struct {
    int64_t offset;
    unsigned array, item;
    unsigned width; /* The bytes of the scalar that it is part of. */
    bool reads, writes;
    clf_atomic atomic;
    uint8_t value;      /* What the byte holds afterwards. */
    bool follows_write; /* The work-item had written the byte before. */
} byte_access;

typedef enum {
    RANDOM_BYTES,
    INDICES,
    ZEROS
} filling;

/* It is empty if `first` is past `last`. */
typedef struct {
    int64_t first, last;
} extent;

typedef struct {
    struct cell *cells;
    byte_access *accesses;
    size_t access_count;
    extent touched[MAX_ARRAYS], read[MAX_ARRAYS];
    filling fillings[MAX_ARRAYS];
    unsigned element_bytes[MAX_ARRAYS];

    bool is_full; /* Accesses past MAX_ACCESSES were dropped. */
    /* The result depends on the order of work-items, or on whether the compiler lets pointers of
     * different types alias. */
    bool is_ambiguous;
} memory;

/* The caller then sets the fillings and the sizes of elements. */
void open_memory(memory *m);
void close_memory(memory *m);

/* These take the access to a scalar's first byte. The first gives what a read would, and the second
 * makes the access, with the value that was read or is written. */
uint64_t peek_scalar(const memory *m, byte_access first);
void record_scalar(memory *m, byte_access first, uint64_t value);

uint8_t initial_byte(const memory *m, unsigned array, int64_t offset);
uint8_t final_byte(const memory *m, unsigned array, int64_t offset);
bool was_touched(const memory *m, unsigned array, int64_t offset);
bool was_written(const memory *m, unsigned array, int64_t offset);

#endif
