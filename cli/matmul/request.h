/* The arguments of `clfleet matmul`. */
#ifndef CLI_MATMUL_REQUEST_H
#define CLI_MATMUL_REQUEST_H

#include "options.h"

typedef struct {
    job_options job;
    GStrv operands; /* A, B and the output. */
    char *addend;   /* C, or NULL. */
    gboolean transposes_a, transposes_b;
    double alpha, beta;
} matmul_request;

bool matmul_request_parse(matmul_request *request, int argc, char **argv, GError **error);
void matmul_request_clear(matmul_request *request);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(matmul_request, matmul_request_clear)

#endif
