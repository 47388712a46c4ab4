/* Brightness from colours. map.cl works it out while it loads the input. */
#include "ops/filter/steps.h"

static const clf_step_kind gray_kind = {
    .name = "gray",
    .joins_channels = true,
};

void clf_chain_gray(clf_chain *chain) {
    if (clf_chain_add(chain, &gray_kind) && chain->count > 1)
        CLF_CHAIN_REFUSE(chain, "only the first step of a chain can be gray");
}
