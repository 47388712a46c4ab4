/* Copies between arrays whose axes lie in different orders, as a transpose's do. NumPy goes along
 * one array, and so takes a single element from each cache line of the other. */
#ifndef CLF_PYTHON_TRANSPOSE_H
#define CLF_PYTHON_TRANSPOSE_H

#include <stddef.h>

typedef struct {
    ptrdiff_t length;
    ptrdiff_t to, from; /* The bytes from one element to the next, in each array. Neither is 0. */
} transpose_axis;

/* There are two axes or more, and the loops run in their order. So the last should be the fastest
 * of `to`, and the one before it the fastest of `from`. Elements have 1, 2, 4 or 8 bytes, and need
 * not be aligned. The arrays must not overlap. */
void transpose_copy(char *to, const char *from, size_t element_bytes, transpose_axis *axes,
                    unsigned count);

/* Cutting the axis that spans most, in the array where it spans less, keeps runs long in both. */
ptrdiff_t transpose_span(const transpose_axis *axis);

#endif
