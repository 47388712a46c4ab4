/* A threshold at a given level, or at Otsu's, which otsu.c finds. */
#include "base/type.h"
#include "ops/filter/finish.h"

#include <math.h>

static void write_expression(clf_finisher *finisher, const clf_step *step, unsigned index,
                             FILE *out) {
    size_t slot = clf_finish_add_level(finisher, step->level);
    fprintf(out, "THRESHOLD(v%u, NUMBER(%s, %zu), NUMBER(uchar, %zu))", index,
            clf_type_in_kernels(finisher->type), slot, slot + 1);
}

const clf_step_kind clf_threshold_kind = {
    .name = "threshold",
    .write_expression = write_expression,
    .gives_mask = true,
};

static const clf_step_kind otsu_kind = {
    .name = "otsu",
    .needs_level = true,
};

void clf_chain_threshold(clf_chain *chain, double level) {
    clf_step *step = clf_chain_add(chain, &clf_threshold_kind);
    if (!step)
        return;
    step->level = level;
    if (isnan(level))
        CLF_CHAIN_REFUSE(chain, "a threshold must be a number, not NaN");
}

void clf_chain_otsu(clf_chain *chain) {
    clf_chain_add(chain, &otsu_kind);
}
