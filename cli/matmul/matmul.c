/* clfleet matmul: one product, from files to a file. A and the output are streams where the library
 * takes their rows in order, and the rest are held whole. */
#include "commands.h"
#include "files/whole.h"
#include "matmul/shapes.h"
#include "pipeline.h"

/* A file as clf_gemm takes it. */
typedef struct {
    pipeline_file *file;
    whole_image whole;    /* With no data, it is a stream. */
    size_t rows, columns; /* As its elements lie. */
    bool is_transposed;
} matrix;

static void matrix_clear(matrix *m) {
    whole_clear(&m->whole);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(matrix, matrix_clear)

/* Makes a factor of `rows` x `columns` from its file. */
static bool open_factor(matrix *m, size_t rows, size_t columns, bool transposes, bool may_stream,
                        const output_file *output, GError **error) {
    image_reader *reader = m->file->reader;
    bool is_vector = reader->layout.is_vector;
    /* Turning a file in Fortran order into rows is slow, and the kernels need no such help. */
    bool streams = may_stream && !transposes && !is_vector &&
                   !(reader->raw_offset && reader->is_fortran_order);
    if (!streams &&
        !about_file(whole_view(&m->whole, reader, output, error), "read", reader->path, error))
        return false;
    m->is_transposed = !is_vector && transposes != m->whole.is_fortran_order;
    m->rows = m->is_transposed ? columns : rows;
    m->columns = m->is_transposed ? rows : columns;
    return true;
}

/* `addend` may be NULL. */
static bool open_result(matrix *m, const product_shape *shape, image_reader *addend,
                        GError **error) {
    const output_file *output = m->file->writer->file;
    m->rows = shape->m;
    m->columns = shape->n;
    if (addend)
        return about_file(whole_copy(&m->whole, addend, output, error), "read", addend->path,
                          error);
    /* A vector's file has a row for each element, so a product of one row can't stream into it. */
    return shape->output.height == shape->m ||
           about_file(whole_make(&m->whole, &shape->output, output, error), "write", m->file->path,
                      error);
}

static bool write_result(const matrix *m, GError **error) {
    image_writer *writer = m->file->writer;
    return !m->whole.data ||
           about_file(writer->write(writer, 0, writer->layout.height, m->whole.data, error),
                      "write", m->file->path, error);
}

static clf_array *array_of(const matrix *m, clf_fleet *fleet, clf_type type, clf_error **cause) {
    const size_t shape[] = {m->rows, m->columns};
    return m->whole.data ? clf_array_wrap(fleet, m->whole.data, type, 2, shape, cause)
                         : pipeline_array_as(m->file, fleet, 1, 2, shape, cause);
}

static bool multiply(const matmul_request *request, pipeline *job, const product_shape *shape,
                     const matrix *a, const matrix *b, const matrix *c, GError **error) {
    g_autoptr(clf_fleet) fleet = open_fleet(&request->job.fleet, error);
    if (!fleet)
        return false;
    clf_error *cause = NULL;
    g_autoptr(clf_array) left = array_of(a, fleet, shape->output.type, &cause);
    g_autoptr(clf_array) right = array_of(b, fleet, shape->output.type, &cause);
    g_autoptr(clf_array) result = array_of(c, fleet, shape->output.type, &cause);
    g_autoptr(clf_launch) launch =
        clf_gemm(CLF_ROW_MAJOR, a->is_transposed, b->is_transposed, shape->m, shape->n, shape->k,
                 request->alpha, left, MAX(a->columns, 1), right, MAX(b->columns, 1), request->beta,
                 result, MAX(c->columns, 1), &cause);
    if (c->whole.data)
        a->file->progress = &job->progress;
    bool ok = pipeline_submit(job, fleet, launch, cause, error) && write_result(c, error);
    return pipeline_finish(job, fleet, ok, error);
}

bool command_matmul(int argc, char **argv, GError **error) {
    g_auto(matmul_request) request = {0};
    if (!matmul_request_parse(&request, argc, argv, error))
        return false;
    output_explain_crash("clfleet: the product crashed, as it does if an input is cut short, or "
                         "its disk fails, while it is in use\n");
    g_auto(pipeline) job = {.options = &request.job};
    g_auto(matrix) a = {.file = pipeline_read(&job, request.operands[0], false, error)};
    g_auto(matrix)
        b = {.file = a.file ? pipeline_read(&job, request.operands[1], false, error) : NULL};
    if (!b.file)
        return false;
    pipeline_file *added =
        request.addend ? pipeline_read(&job, request.addend, false, error) : NULL;
    if (request.addend && !added)
        return false;
    image_reader *addend = added ? added->reader : NULL;
    product_shape shape;
    if (!product_shape_find(&shape, &request, a.file->reader, b.file->reader, addend, error))
        return false;

    g_auto(matrix) c = {.file = pipeline_write(&job, request.operands[2], &shape.output, error)};
    if (!c.file)
        return false;
    const output_file *output = c.file->writer->file;
    return open_factor(&a, shape.m, shape.k, request.transposes_a, true, output, error) &&
           open_factor(&b, shape.k, shape.n, request.transposes_b, false, output, error) &&
           open_result(&c, &shape, request.beta != 0 ? addend : NULL, error) &&
           multiply(&request, &job, &shape, &a, &b, &c, error);
}
