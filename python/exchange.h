/* Exchanges the values of arrays, so that a result can replace its input and be taken back. */
#ifndef CLF_PYTHON_EXCHANGE_H
#define CLF_PYTHON_EXCHANGE_H

#include <stdbool.h>
#include <stddef.h>

/* As many as NumPy allows. */
#define EXCHANGE_MAX_AXES 64

typedef struct {
    ptrdiff_t length;
    ptrdiff_t first, second; /* The bytes from one element to the next, in each array. */
} exchange_axis;

/* Two arrays of one shape and type, which do not overlap. The fastest axis comes last. */
typedef struct {
    char *first, *second;
    size_t element_bytes;
    unsigned axis_count;
    exchange_axis axes[EXCHANGE_MAX_AXES];
} exchange_pair;

/* Exchanges the arrays of each pair, unless `*is_exchanged` is already as `wanted`, and sets it. */
void exchange_arrays(const exchange_pair *pairs, size_t count, bool *is_exchanged, bool wanted);

#endif
