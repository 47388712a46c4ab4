/* A chain as a launch. */
#include "runtime/launch.h"
#include "base/error.h"
#include "ops/filter/chain.h"
#include "ops/filter/otsu.h"

clf_launch *clf_chain_launch(const clf_chain *chain, const clf_array *src, clf_array *dst,
                             clf_error **error) {
    if (!clf_given(chain, "chain", error) || !clf_given(src, "src", error) ||
        !clf_given(dst, "dst", error))
        return NULL;
    if (chain->error) {
        clf_error_share(error, chain->error);
        return NULL;
    }
    clf_task *task = clf_otsu_first(chain) < chain->count ? clf_otsu_task(chain, src, dst, error)
                                                          : clf_chain_task(chain, src, dst, error);
    return task ? clf_launch_from_task(task, error) : NULL;
}
