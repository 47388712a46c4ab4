#include "filter/operands.h"

#include "files/format.h"
#include "filter/step.h"

/* A folder that is named like an image needs the slash, so that a pattern such as *.tif never ends
 * in an output. */
static bool is_folder(const char *operand) {
    return !step_is_named(operand) &&
           (g_str_has_suffix(operand, "/") ||
            (!format_to_write(operand)->writer && g_file_test(operand, G_FILE_TEST_IS_DIR)));
}

static bool exists(const char *operand) {
    return g_file_test(operand, G_FILE_TEST_EXISTS);
}

static bool refuse_early_step(const char *step, GError **error) {
    return FAIL_USAGE(error, "the output comes before the steps, and '%s' is a step", step);
}

/* Whether what should be the first step is more likely a third file, or a folder to be made. */
static bool lacks_folder(GStrv operands) {
    const char *third = operands[2];
    return third && !step_is_named(third) &&
           (exists(third) || format_to_write(third)->writer ||
            (exists(operands[1]) && operands[3] && !strchr(third, '=')));
}

bool operand_roles_find(operand_roles *roles, GStrv operands, GError **error) {
    unsigned last = g_strv_length(operands) - 1;
    while (last > 0 && !is_folder(operands[last]))
        last--;
    *roles = (operand_roles){.input_count = MAX(last, 1), .has_folder = last > 0};
    for (unsigned i = 0; i < last; i++)
        if (step_is_named(operands[i]) && !exists(operands[i]))
            return refuse_early_step(operands[i], error);
    if (roles->has_folder)
        return true;
    if (step_is_named(operands[1]))
        return refuse_early_step(operands[1], error);
    return !lacks_folder(operands) ||
           FAIL_USAGE(error,
                      "'%s' is not a step or a folder; several inputs need a folder after them, "
                      "as in 'clfleet filter a.tif b.tif out/ gaussian=2'",
                      operands[2]);
}
