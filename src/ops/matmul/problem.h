/* A product as the caller gave it, checked and restated in row-major layout. */
#ifndef CLF_OPS_MATMUL_PROBLEM_H
#define CLF_OPS_MATMUL_PROBLEM_H

#include "runtime/data/array.h"

typedef struct {
    const char *name;
    clf_array array;             /* Once checked, its bytes end with the matrix's last element. */
    size_t rows, columns, pitch; /* As it is stored, in elements. */
    bool is_transposed;
} clf_matrix;

/* C = alpha op(A) op(B) + beta C. */
typedef struct {
    clf_matrix a, b, c;
    size_t m, n, k;
    double alpha, beta;
} clf_product;

/* A matrix that is `rows` x `columns` once it has been transposed, if it is to be. */
clf_matrix clf_matrix_describe(const char *name, const clf_array *array, size_t rows,
                               size_t columns, size_t pitch, bool is_transposed);

/* Checks a product, and takes out of it what is never read. */
bool clf_product_settle(clf_product *product, clf_error **error);

static inline bool clf_matrix_has_gaps(const clf_matrix *matrix) {
    return matrix->pitch > matrix->columns && matrix->rows > 1;
}

static inline size_t clf_product_element(const clf_product *product) {
    return clf_type_size(product->c.array.type);
}

#endif
