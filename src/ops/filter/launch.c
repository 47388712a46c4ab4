/* A chain as a launch. */
#include "runtime/launch.h"
#include "base/error.h"
#include "ops/filter/task.h"

clf_launch *clf_chain_launch(const clf_chain *chain, const clf_array *src, clf_array *dst,
                             clf_error **error) {
    if (!clf_given(chain, "chain", error) || !clf_given(src, "src", error) ||
        !clf_given(dst, "dst", error))
        return NULL;
    if (chain->error) {
        clf_error_share(error, chain->error);
        return NULL;
    }
    for (unsigned i = 0; i < chain->count; i++) {
        if (chain->steps[i].kind == CLF_STEP_OTSU) {
            CLF_FAIL(error, CLF_ERROR_UNSUPPORTED, "Otsu's threshold is not available");
            return NULL;
        }
    }
    clf_filter_task *op = clf_filter_task_new(chain, src, dst, error);
    return op ? clf_launch_from_task(&op->task, error) : NULL;
}
