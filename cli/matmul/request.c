#include "matmul/request.h"

#include "numbers.h"

static const char summary[] =
    "Multiplies the matrix A by B into OUT, on every selected device at once:\n"
    "\n"
    "  OUT = alpha A B + beta C\n"
    "\n"
    "The files are .npy or TIFF, and all of f32 or all of f64. None has to fit in memory,\n"
    "and OUT appears only when it is complete, so it may be one of the others.\n"
    "A .npy with one axis is a vector, as in NumPy's A @ B.\n"
    "\n"
    "Example: clfleet matmul x.npy x.npy gram.npy --transpose-a";

static bool parse_factor(const char *option, const char *text, double *factor, GError **error) {
    if (!check_no_comma(option, text, error))
        return false;
    return parse_reals(text, factor, 1) ||
           FAIL_USAGE(error, "%s takes a finite number, such as -1 or 0.5, not '%s'", option, text);
}

bool matmul_request_parse(matmul_request *request, int argc, char **argv, GError **error) {
    g_autofree char *alpha = NULL;
    g_autofree char *beta = NULL;
    const GOptionEntry entries[] = {
        FLAG_OPTION("transpose-a", &request->transposes_a, "Use the transpose of A"),
        FLAG_OPTION("transpose-b", &request->transposes_b, "Use the transpose of B"),
        TEXT_OPTION("alpha", &alpha, "X", "Multiply the product by X; else by 1"),
        TEXT_OPTION("add", &request->addend, "C", "Add the matrix in the file C, which is kept"),
        TEXT_OPTION("beta", &beta, "X", "Multiply C by X; else by 1"),
        G_OPTION_ENTRY_NULL,
    };
    const command_syntax syntax = {.operands = "A B OUT", .summary = summary, .options = entries};
    if (!parse_job_arguments(&syntax, argc, argv, &request->job, &request->operands, error))
        return false;
    guint count = request->operands ? g_strv_length(request->operands) : 0;
    if (count < 3)
        return FAIL_USAGE(error, "matmul needs two inputs and an output, as in "
                                 "'clfleet matmul a.npy b.npy out.npy'");
    if (count > 3)
        return FAIL_USAGE(error,
                          "matmul takes two inputs and an output, so '%s' is one argument too "
                          "many; a matrix to add is given with --add",
                          request->operands[3]);
    if (beta && !request->addend)
        return FAIL_USAGE(error,
                          "--beta multiplies the matrix that --add names, and there is none");
    request->alpha = 1;
    request->beta = request->addend ? 1 : 0;
    return (!alpha || parse_factor("--alpha", alpha, &request->alpha, error)) &&
           (!beta || parse_factor("--beta", beta, &request->beta, error));
}

void matmul_request_clear(matmul_request *request) {
    job_options_clear(&request->job);
    g_strfreev(request->operands);
    g_free(request->addend);
}
