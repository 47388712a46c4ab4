/* A power, over the range from black to white. */
#include "ops/filter/finish.h"

static void write_expression(clf_finisher *finisher, const clf_step *step, unsigned index,
                             FILE *out) {
    double black, white;
    clf_finish_range(finisher, &black, &white);
    const double span = white - black, numbers[] = {step->numbers[0], black, span, 1 / span};
    clf_finish_write_call(finisher, "gamma", index, numbers, CLF_COUNT(numbers), out);
}

static const clf_step_kind gamma_kind = {
    .name = "gamma",
    .write_expression = write_expression,
    .is_costly = true,
};

void clf_chain_gamma(clf_chain *chain, double power) {
    clf_step *step = clf_chain_add(chain, &gamma_kind);
    if (!step)
        return;
    clf_chain_check_number(chain, "gamma", step->numbers[0] = power);
    if (power <= 0)
        CLF_CHAIN_REFUSE(chain, "gamma must be above 0, not %g", power);
}
