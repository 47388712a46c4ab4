#include "ops/matmul/problem.h"

#include "base/error.h"
#include "base/type.h"

clf_matrix clf_matrix_describe(const char *name, const clf_array *array, size_t rows,
                               size_t columns, size_t pitch, bool is_transposed) {
    return (clf_matrix){
        name,  *array,       is_transposed ? columns : rows, is_transposed ? rows : columns,
        pitch, is_transposed};
}

static bool check_types(const clf_product *product, clf_error **error) {
    const clf_matrix *c = &product->c;
    clf_type type = c->array.type;
    const clf_matrix *other = product->a.array.type != type ? &product->a : &product->b;
    if (other->array.type != type)
        CLF_FAIL(error, CLF_ERROR_ARGUMENT, "`%s` is %s, but `%s` is %s", other->name,
                 clf_type_name(other->array.type), c->name, clf_type_name(type));
    else if (!clf_type_is_float(type))
        CLF_FAIL(error, CLF_ERROR_ARGUMENT, "a product needs f32 or f64, not %s",
                 clf_type_name(type));
    return other->array.type == type && clf_type_is_float(type);
}

static void cut_to(clf_matrix *matrix, size_t elements) {
    clf_array *array = &matrix->array;
    array->bytes.end = array->bytes.begin + elements * clf_type_size(array->type);
}

static bool check_extent(clf_matrix *matrix, clf_error **error) {
    if (matrix->pitch < matrix->columns) {
        CLF_FAIL(error, CLF_ERROR_ARGUMENT, "`ld%s` is %zu, and must be at least %zu", matrix->name,
                 matrix->pitch, matrix->columns);
        return false;
    }
    size_t has = clf_array_elements_from(&matrix->array, 0);
    bool is_empty = !matrix->rows || !matrix->columns;
    if (!is_empty &&
        (matrix->columns > has || matrix->rows - 1 > (has - matrix->columns) / matrix->pitch)) {
        CLF_FAIL(error, CLF_ERROR_ARGUMENT,
                 "`%s` has %zu elements, too few for %zu lines of %zu that start %zu apart",
                 matrix->name, has, matrix->rows, matrix->columns, matrix->pitch);
        return false;
    }
    matrix->pitch = matrix->rows > 1 && !is_empty ? matrix->pitch : matrix->columns;
    cut_to(matrix, is_empty ? 0 : (matrix->rows - 1) * matrix->pitch + matrix->columns);
    return true;
}

/* A stream must be used once, in order and whole. `obstacle` says why not, or is NULL. */
static bool check_stream(const clf_matrix *matrix, const char *obstacle, clf_error **error) {
    const clf_array *array = &matrix->array;
    if (!clf_storage_is_stream(array->storage))
        return true;
    if (!obstacle && clf_matrix_has_gaps(matrix))
        obstacle = "it has gaps between its rows";
    if (!obstacle && clf_range_size(array->bytes) &&
        clf_range_size(array->bytes) / clf_type_size(array->type) !=
            clf_array_elements_from(array, 0))
        obstacle = "the matrix is only a part of it";
    if (obstacle)
        CLF_FAIL(error, CLF_ERROR_ARGUMENT, "`%s` cannot be a stream, since %s", matrix->name,
                 obstacle);
    return !obstacle;
}

static bool check_streams(const clf_product *product, clf_error **error) {
    const clf_matrix *a = &product->a;
    return check_stream(a, a->is_transposed ? "it would be read across its rows" : NULL, error) &&
           check_stream(&product->b, "every part of `c` needs all of it", error) &&
           check_stream(&product->c, product->beta != 0 ? "beta is not 0" : NULL, error);
}

bool clf_product_settle(clf_product *product, clf_error **error) {
    if (!check_types(product, error) || !check_extent(&product->a, error) ||
        !check_extent(&product->b, error) || !check_extent(&product->c, error))
        return false;
    if (product->c.array.type == CLF_F32) {
        product->alpha = (float)product->alpha;
        product->beta = (float)product->beta;
    }
    if (product->alpha == 0 || !product->m || !product->n) {
        product->k = 0;
        cut_to(&product->a, 0);
        cut_to(&product->b, 0);
    }
    return check_streams(product, error);
}
