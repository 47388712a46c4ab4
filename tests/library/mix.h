/* Random cases for the kernels in mix.cl, and their results by plain OpenCL calls on one device. */
#ifndef TESTS_LIBRARY_MIX_H
#define TESTS_LIBRARY_MIX_H

#include "support.h"

/* The kernels' arrays, in order. */
enum {
    SRC,
    TABLE,
    DST,
    MARKS,
    COUNTS,
    ARRAYS
};

extern const char *const mix_text;
extern const clf_type mix_types[ARRAYS];

typedef struct {
    uint32_t length, offset, stride, per_group, before, after;
} pattern;

typedef struct {
    const char *kernel;
    unsigned dimensions, axis;
    size_t global[3], local[3]; /* `local` may be zeros. */
    uint32_t group;             /* The local size along the cut, or 1. */
    uint32_t rounds;            /* Whether it does arithmetic that drivers may round differently. */
    size_t planes;              /* Or 0. */
    pattern patterns[ARRAYS];   /* An array that is not split has only a length. */
    bool stacked[ARRAYS];
    char *initial[ARRAYS]; /* For DST, zeros. */
} mix_case;

mix_case mix_choose(uint64_t *seed, size_t most_items);
void mix_free(mix_case *c);

size_t mix_bytes(const mix_case *c, unsigned array);

/* The untouched source on one device. */
typedef struct plain_device plain_device;
plain_device *plain_open(const clf_device *device);
void plain_close(plain_device *plain);

/* Sets each of `results`, to be freed, with one launch for each plane. */
void plain_run(const plain_device *plain, const mix_case *c, char *results[ARRAYS]);

#endif
