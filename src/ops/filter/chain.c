#include "ops/filter/chain.h"

#include "ops/filter/builder.h"

#include <string.h>

typedef struct {
    const clf_chain *chain;
    unsigned count;
    clf_operand operands[2];
} request;

static bool check_shapes(const clf_chain *chain, const clf_array *src, const clf_array *dst,
                         clf_error **error) {
    bool is_gray = clf_chain_is_gray(chain);
    if (src->axes != dst->axes + is_gray ||
        memcmp(src->shape, dst->shape, dst->axes * sizeof *dst->shape) != 0)
        CLF_FAIL(error, CLF_ERROR_ARGUMENT, "%s",
                 is_gray ? "for gray, `dst` must have the shape of `src` without its last axis"
                         : "`src` and `dst` differ in shape");
    else if (is_gray && (src->shape[dst->axes] < 1 || src->shape[dst->axes] > 4))
        CLF_FAIL(error, CLF_ERROR_ARGUMENT, "gray takes 1 to 4 channels, not %zu",
                 src->shape[dst->axes]);
    else
        return true;
    return false;
}

static bool add_stages(clf_stage_builder *b, const void *user) {
    const request *asked = user;
    b->value = CLF_FILTER_SRC;
    if (!clf_add_chain(b, asked->chain, asked->count, b->shape->type, NULL))
        return false;
    b->stages->values[b->value].buffer =
        asked->count < asked->chain->count ? CLF_FILTER_RESULT : CLF_FILTER_DST;
    return true;
}

static request request_of(const clf_chain *chain, unsigned count, const clf_array *src,
                          const clf_array *dst) {
    return (request){
        chain,
        count,
        {{.name = "src", .array = *src}, {.name = "dst", .array = *dst, .access = CLF_WRITE}}};
}

static bool make_recipe(const request *asked, clf_recipe *recipe, clf_error **error) {
    const clf_array *src = &asked->operands[CLF_FILTER_SRC].array;
    const clf_array *dst = &asked->operands[CLF_FILTER_DST].array;
    clf_windows windows = {0};
    *recipe = (clf_recipe){.shape = dst, 2, asked->operands, add_stages, asked};
    return check_shapes(asked->chain, src, dst, error) &&
           clf_windows_add(&windows, asked->chain, dst, error) &&
           clf_geometry_find(&windows, dst, &recipe->geometry, error);
}

clf_task *clf_chain_task(const clf_chain *chain, const clf_array *src, const clf_array *dst,
                         clf_error **error) {
    const request asked = request_of(chain, chain->count, src, dst);
    clf_recipe recipe;
    return make_recipe(&asked, &recipe, error) ? clf_filter_task_new(&recipe, error) : NULL;
}

clf_probe *clf_chain_probe(const clf_chain *chain, unsigned count, const clf_array *src,
                           const clf_array *dst, size_t size, clf_error **error) {
    const request asked = request_of(chain, count, src, dst);
    clf_recipe recipe;
    if (!make_recipe(&asked, &recipe, error))
        return NULL;
    clf_probe *probe =
        clf_probe_new(&recipe, CLF_STAT_MIN | CLF_STAT_MAX, CLF_SKIP_NONFINITE, size, error);
    if (probe) {
        clf_task *task = &probe->filter.task;
        task->operands[CLF_FILTER_DST].untiled = task->operands[CLF_FILTER_DST].off_slab = true;
        task->needs_continuation = true;
    }
    return probe;
}
