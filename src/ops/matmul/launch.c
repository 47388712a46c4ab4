/* The public calls for products. */
#include "runtime/launch.h"
#include "base/error.h"
#include "ops/matmul/task.h"

#include <clfleet/matmul.h>

static bool are_given(const clf_array *a, const clf_array *b, const clf_array *c,
                      clf_error **error) {
    return clf_given(a, "a", error) && clf_given(b, "b", error) && clf_given(c, "c", error);
}

clf_launch *clf_gemm(clf_matrix_layout layout, bool transpose_a, bool transpose_b, size_t m,
                     size_t n, size_t k, double alpha, const clf_array *a, size_t lda,
                     const clf_array *b, size_t ldb, double beta, clf_array *c, size_t ldc,
                     clf_error **error) {
    if (!are_given(a, b, c, error))
        return NULL;
    clf_product product = {.k = k, .alpha = alpha, .beta = beta};
    if (layout == CLF_ROW_MAJOR) {
        product.a = clf_matrix_describe("a", a, m, k, lda, transpose_a);
        product.b = clf_matrix_describe("b", b, k, n, ldb, transpose_b);
        product.c = clf_matrix_describe("c", c, m, n, ldc, false);
    } else if (layout == CLF_COLUMN_MAJOR) {
        /* A column-major matrix, read by rows, is its own transpose, and the transpose of A B is B'
         * A'. */
        product.a = clf_matrix_describe("b", b, n, k, ldb, transpose_b);
        product.b = clf_matrix_describe("a", a, k, m, lda, transpose_a);
        product.c = clf_matrix_describe("c", c, n, m, ldc, false);
    } else {
        CLF_FAIL(error, CLF_ERROR_ARGUMENT, "%d is not a layout", (int)layout);
        return NULL;
    }
    product.m = product.c.rows;
    product.n = product.c.columns;
    clf_task *task =
        clf_product_settle(&product, error) ? clf_product_task_new(&product, error) : NULL;
    return task ? clf_launch_from_task(task, error) : NULL;
}

static bool is_matrix(const clf_array *array, const char *name, clf_error **error) {
    if (array->axes != 2)
        CLF_FAIL(error, CLF_ERROR_ARGUMENT, "a matrix has 2 axes, and `%s` has %u", name,
                 array->axes);
    return array->axes == 2;
}

clf_launch *clf_matmul(const clf_array *a, const clf_array *b, clf_array *c, clf_error **error) {
    if (!are_given(a, b, c, error) || !is_matrix(a, "a", error) || !is_matrix(b, "b", error) ||
        !is_matrix(c, "c", error))
        return NULL;
    size_t m = a->shape[0], k = a->shape[1], n = b->shape[1];
    if (b->shape[0] != k)
        CLF_FAIL(
            error, CLF_ERROR_ARGUMENT,
            "`a` is (%zu, %zu) and `b` is (%zu, %zu), but `a` needs a column for each row of `b`",
            m, k, b->shape[0], n);
    else if (c->shape[0] != m || c->shape[1] != n)
        CLF_FAIL(error, CLF_ERROR_ARGUMENT,
                 "`c` is (%zu, %zu), but the product of (%zu, %zu) and (%zu, %zu) is (%zu, %zu)",
                 c->shape[0], c->shape[1], m, k, k, n, m, n);
    else
        return clf_gemm(CLF_ROW_MAJOR, false, false, m, n, k, 1, a, k, b, n, 0, c, n, error);
    return NULL;
}
