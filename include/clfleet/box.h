/* A box says which bytes of an array are meant, when they have gaps between them. */
#ifndef CLFLEET_BOX_H
#define CLFLEET_BOX_H

#include <stddef.h>

#define CLF_BOX_LEVELS 3

/* A run of bytes, which the first level repeats `count` times, `pitch` bytes apart. Each further
 * level repeats all of that, so a part of a matrix has one level, and a block of a volume has two.
 * The levels end at the first whose count is 0. No pitch is less than the extent of what it
 * repeats. */
typedef struct {
    size_t offset, run;
    struct clf_box_level {
        size_t count, pitch;
    } levels[CLF_BOX_LEVELS];
} clf_byte_box;

#endif
