/* Random objects and commands that are valid in themselves. generate.c puts them in order. */
#ifndef TESTS_OPENCL_DRAW_H
#define TESTS_OPENCL_DRAW_H

#include "program.h"

/* A buffer with any flags, an image, or a part of one of the program's buffers. */
object draw_object(const program *p, uint64_t *seed);

/* Fills in the operands and sizes for the step's kind. Returns false if those that it drew don't
 * fit together. `host_bytes` gets the size of the host memory that the command needs, or 0. */
bool draw_command(const program *p, uint64_t *seed, step *s, size_t *host_bytes);

bool objects_overlap(const object *a, const object *b);

static inline bool one_in(uint64_t *seed, size_t n) {
    return pick(seed, 1, n) == 1;
}

#endif
