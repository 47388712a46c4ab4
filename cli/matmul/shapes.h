/* Whether files can be multiplied, and what their product is like. The library would refuse those
 * that can't too, but does not know their names. */
#ifndef CLI_MATMUL_SHAPES_H
#define CLI_MATMUL_SHAPES_H

#include "files/image.h"
#include "matmul/request.h"

/* After any transposes, A is m x k and B is k x n. A vector is a row as A, and a column as B. */
typedef struct {
    size_t m, n, k;
    image_layout output;
} product_shape;

/* `c` may be NULL. */
bool product_shape_find(product_shape *shape, const matmul_request *request, const image_reader *a,
                        const image_reader *b, const image_reader *c, GError **error);

#endif
