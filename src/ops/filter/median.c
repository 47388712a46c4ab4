/* The value of some rank in a window, such as the middle one. */
#include "ops/filter/footprint.h"
#include "ops/filter/network.h"
#include "ops/filter/program.h"

#include "median.cl.h"
#include "order.cl.h"

static void adjust_hints(const clf_stage *stage, const clf_traits *device,
                         clf_window_hints *hints) {
    hints->sweeps = 8 * clf_type_size(stage->work); /* median.cl finds one bit at a time. */
    hints->is_run_fixed = clf_network_suits(stage);
    if (hints->is_run_fixed)
        hints->run = CLF_NETWORK_RUN;
    else if (device->shape == CLF_SHAPE_GPU)
        hints->run = 8;
}

/* The narrowest type that can count the window's elements, and is no narrower than the values. */
static clf_type count_type(const clf_stage *stage) {
    size_t size = clf_type_size(stage->work);
    return size > 2                                                            ? stage->work
           : size == 1 && clf_stage_members(stage) < 256 && !stage->is_general ? CLF_U8
                                                                               : CLF_U16;
}

/* A plain kernel goes without the sorting network, which llvmpipe can take minutes to compile. */
static bool write_source(const clf_stage *stage, FILE *out, clf_error **error) {
    clf_write_window_skeleton(stage, out);
    bool has_network = clf_network_suits(stage);
    clf_write_type_macros(out, "COUNT", count_type(stage));
    clf_write_macro(out, "RANK", stage->rank);
    if (stage->footprint.count)
        clf_footprint_write(stage, out);
    fprintf(out, "%s#if %d && (SHAPE != SHAPE_PLAIN || IS_THIN_ON_GPU)\n", order_source,
            has_network);
    bool ok = !has_network || clf_network_write(stage, out, error);
    fprintf(out, "#else\n%s#endif\n", median_source);
    return ok;
}

static void write_general(const clf_stage *stage, FILE *out) {
    clf_write_type_macros(out, "COUNT", count_type(stage));
    if (stage->footprint.count)
        clf_footprint_write(stage, out);
    fprintf(out, "%s%s", order_source, median_source);
}

static const clf_general_form general_form = {
    .write_source = write_general, .describe = clf_footprint_describe, .sweeps_per_byte = 8};

static bool add_ranking(clf_stage_builder *b, const clf_step *step, size_t rank) {
    if (step->footprint ? !clf_open_footprint(b, step->kind, step) : !clf_add_whole_window(b, step))
        return false;
    clf_last_stage(b)->rank = rank;
    return true;
}

static bool add_median(clf_stage_builder *b, const clf_step *step) {
    return add_ranking(b, step, clf_step_members(step) / 2);
}

static bool add_rank(clf_stage_builder *b, const clf_step *step) {
    return add_ranking(b, step, step->rank);
}

#define KIND(text, noun, add)                                                                      \
    {                                                                                              \
        .name = (text), .add_stages = (add), .takes_anchor = true, .takes_footprint = true,        \
        .skips_unit_window = true, .area_noun = (noun), .skeleton = &clf_window_skeleton,          \
        .write_source = write_source, .only_compares = true, .adjust_hints = adjust_hints,         \
        .general = &general_form                                                                   \
    }
static const clf_step_kind median_kind = KIND("median", "median", add_median);
static const clf_step_kind rank_kind = KIND("rank", "rank filter", add_rank);

void clf_chain_median(clf_chain *chain, const size_t *size) {
    clf_chain_add_window(chain, &median_kind, size);
}

void clf_chain_rank(clf_chain *chain, const size_t *size, size_t rank) {
    clf_step *step = clf_chain_add_window(chain, &rank_kind, size);
    if (step && (step->rank = rank) >= clf_step_area(step))
        CLF_CHAIN_REFUSE(chain, "a rank of %zu is outside a window of %zu elements", rank,
                         clf_step_area(step));
}
