/* A scale and an offset. */
#include "ops/filter/finish.h"

#include <float.h>
#include <math.h>

static void write_expression(clf_finisher *finisher, const clf_step *step, unsigned index,
                             FILE *out) {
    clf_finish_write_call(finisher, "gain", index, step->numbers, 2, out);
}

static const clf_step_kind gain_kind = {
    .name = "gain",
    .write_expression = write_expression,
};

void clf_chain_gain(clf_chain *chain, double scale, double offset) {
    clf_step *step = clf_chain_add(chain, &gain_kind);
    if (!step)
        return;
    clf_chain_check_number(chain, "a gain's scale", step->numbers[0] = scale);
    clf_chain_check_number(chain, "a gain's offset", step->numbers[1] = offset);
    chain->passes_f32 |= scale != 0 && fabs(scale) < FLT_MIN;
}
