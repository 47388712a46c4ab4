/* Copies between arrays of any strides, on several threads. NumPy would use one. */
#ifndef CLF_PYTHON_CONVERT_H
#define CLF_PYTHON_CONVERT_H

#include "transpose.h"

typedef enum {
    CONVERT_COPY,
    CONVERT_SWAP,     /* Reverses each element's bytes. */
    CONVERT_TRUTH,    /* Makes 1 of any byte but 0. */
    CONVERT_TRANSPOSE /* As transpose_copy. */
} convert_method;

/* There are 1 to 64 axes, which is NumPy's limit, and the loops run in their order. Elements have
 * 1, 2, 4 or 8 bytes, and need not be aligned. The arrays must not overlap. */
void convert_array(char *to, const char *from, size_t element_bytes, const transpose_axis *axes,
                   unsigned count, convert_method method);

#endif
