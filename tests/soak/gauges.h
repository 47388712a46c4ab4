/* What the process holds, and whether that grows. */
#ifndef TESTS_SOAK_GAUGES_H
#define TESTS_SOAK_GAUGES_H

#include <stdbool.h>
#include <stddef.h>

#define MOST_READINGS 120

enum {
    HEAP_KIB,
    RESIDENT_KIB,
    THREADS,
    DESCRIPTORS,
    OPENCL_OBJECTS,
    GAUGES
};

typedef struct {
    size_t of[GAUGES];
} reading;

reading read_gauges(void);

/* Prints one line. */
void print_reading(const reading *r);

/* The first quarter of the readings is a warm-up. Prints how the last compares with the second, and
 * returns whether no gauge has grown by more than its slack. */
bool report_growth(const reading *readings, size_t count, const reading *slack);

#endif
