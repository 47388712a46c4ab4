#include "matmul/shapes.h"

#include <math.h>

/* As NumPy prints a shape. */
static char *shape_text(const image_layout *layout) {
    size_t shape[IMAGE_MAX_AXES];
    unsigned axes = layout->is_scalar ? 0 : image_shape(layout, shape);
    GString *text = g_string_new("(");
    for (unsigned i = 0; i < axes; i++)
        g_string_append_printf(text, "%s%zu", i ? ", " : "", shape[i]);
    g_string_append(text, axes == 1 ? ",)" : ")");
    return g_string_free(text, FALSE);
}

static bool check_matrix(const image_reader *file, GError **error) {
    const image_layout *layout = &file->layout;
    g_autofree char *shape = shape_text(layout);
    return !(layout->is_stack || layout->has_channels || layout->is_scalar) ||
           FAIL_USAGE(error, "'%s' has the shape %s, and a matrix has two axes, or a vector one",
                      file->path, shape);
}

static bool check_type(const image_reader *file, const image_reader *first, GError **error) {
    clf_type type = file->layout.type;
    if (type != CLF_F32 && type != CLF_F64)
        return FAIL_USAGE(error,
                          "'%s' holds %s, and matmul takes f32 or f64; 'clfleet filter IN OUT "
                          "--type f32' converts a file",
                          file->path, clf_type_name(type));
    return type == first->layout.type ||
           FAIL_USAGE(error,
                      "'%s' holds %s and '%s' holds %s, but they must have one type; 'clfleet "
                      "filter IN OUT --type f64' converts a file",
                      first->path, clf_type_name(first->layout.type), file->path,
                      clf_type_name(type));
}

static bool check_factor(const char *option, double factor, clf_type type, GError **error) {
    float rounded = (float)factor;
    return type == CLF_F64 || (isfinite(rounded) && (rounded == 0) == (factor == 0)) ||
           FAIL_USAGE(error, "%s is %g, which is out of the range of the matrices' f32", option,
                      factor);
}

static char *factor_text(const image_reader *file, bool is_transposed) {
    g_autofree char *shape = shape_text(&file->layout);
    return g_strdup_printf("%s'%s', of shape %s", is_transposed ? "the transpose of " : "",
                           file->path, shape);
}

static bool find_sizes(product_shape *shape, const matmul_request *request, const image_reader *a,
                       const image_reader *b, GError **error) {
    /* A file's vector is a column. */
    bool is_transposed_a = a->layout.is_vector || request->transposes_a;
    bool is_transposed_b = !b->layout.is_vector && request->transposes_b;
    shape->m = is_transposed_a ? a->layout.width : a->layout.height;
    shape->k = is_transposed_a ? a->layout.height : a->layout.width;
    shape->n = is_transposed_b ? b->layout.height : b->layout.width;
    size_t rows = is_transposed_b ? b->layout.width : b->layout.height;
    g_autofree char *first = factor_text(a, request->transposes_a);
    g_autofree char *second = factor_text(b, request->transposes_b);
    if (rows != shape->k)
        return FAIL_USAGE(error,
                          "cannot multiply %s, by %s: the first's rows have a length of %zu, and "
                          "the second's columns %zu",
                          first, second, shape->k, rows);
    size_t most = G_MAXSSIZE / clf_type_size(a->layout.type);
    return shape->m <= most / MAX(shape->n, 1) ||
           FAIL(error, "the product of %s, and %s, is more than any file can hold", first, second);
}

static image_layout output_layout(const product_shape *shape, const image_layout *a,
                                  const image_layout *b) {
    size_t sizes[] = {a->is_vector ? shape->n : shape->m, shape->n};
    image_layout layout =
        image_from_shape(a->type, a->is_vector || b->is_vector ? 1 : 2, sizes, false);
    layout.is_scalar = a->is_vector && b->is_vector;
    return layout;
}

static bool check_addend(const image_reader *c, const image_layout *output, GError **error) {
    g_autofree char *given = shape_text(&c->layout);
    g_autofree char *wanted = shape_text(output);
    return g_str_equal(given, wanted) ||
           FAIL_USAGE(error, "cannot add '%s', of shape %s, to a product of shape %s", c->path,
                      given, wanted);
}

bool product_shape_find(product_shape *shape, const matmul_request *request, const image_reader *a,
                        const image_reader *b, const image_reader *c, GError **error) {
    if (!check_matrix(a, error) || !check_matrix(b, error) ||
        !find_sizes(shape, request, a, b, error))
        return false;
    shape->output = output_layout(shape, &a->layout, &b->layout);
    return check_type(a, a, error) && check_type(b, a, error) &&
           (!c || (check_addend(c, &shape->output, error) && check_type(c, a, error))) &&
           check_factor("--alpha", request->alpha, a->layout.type, error) &&
           check_factor("--beta", request->beta, a->layout.type, error);
}
