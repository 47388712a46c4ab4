/* The value of some rank in a window, such as the middle one. */
#include "ops/filter/footprint.h"
#include "ops/filter/network.h"
#include "ops/filter/program.h"

#include "median.cl.h"
#include "median_sliding.cl.h"
#include "order.cl.h"

/* A tile of median_sliding.cl is so many windows long, in the direction of sliding and across it.
 * A larger one sorts less halo, but its flags lie further apart. */
#define TILE_LENGTH 6
#define TILE_BREADTH 2

/* Counting goes through a window of bytes so fast that sliding gains only with chords this long. */
#define LEAST_BYTE_CHORD 32

static bool gains_from_sliding(const clf_stage *stage) {
    size_t length = stage->footprint.count ? stage->footprint.count / stage->footprint.chords
                                           : clf_max(stage->size[CLF_Y], stage->size[CLF_X]);
    return !clf_network_suits(stage, CLF_SHAPE_CPU) &&
           (clf_type_size(stage->work) > 1 || length >= LEAST_BYTE_CHORD);
}

/* At least the size of its workspace. */
static size_t sliding_bytes(const clf_stage *stage, size_t height, size_t width) {
    size_t elements =
        stage->size[CLF_Z] * (height + stage->size[CLF_Y] - 1) * (width + stage->size[CLF_X] - 1);
    return (elements + 8) * (2 * clf_type_size(stage->work) + 4 * sizeof(int32_t) + 1) +
           2 * clf_stage_members(stage) * sizeof(int32_t);
}

/* Returns false if no tile that is worth having fits the stack. */
static bool sliding_blocking(const clf_stage *stage, const clf_traits *device,
                             clf_blocking *blocks) {
    bool slides_down = stage->footprint.count || stage->size[CLF_Y] >= stage->size[CLF_X];
    size_t height = stage->size[CLF_Y] * (slides_down ? TILE_LENGTH : TILE_BREADTH);
    size_t width = stage->size[CLF_X] * (slides_down ? TILE_BREADTH : TILE_LENGTH);
    while (sliding_bytes(stage, height, width) > device->private_memory) {
        if (8 * height * width < stage->size[CLF_Y] * stage->size[CLF_X] || height * width == 1)
            return false;
        height -= height / 4 + (height > 1 && height < 4);
        width -= width / 4 + (width > 1 && width < 4);
    }
    *blocks = (clf_blocking){.shape = CLF_SHAPE_CPU,
                             .kernels = {"window"},
                             .group = 1,
                             .components = 1,
                             .run = 1,
                             .strips = clf_divide_up(stage->length[CLF_X], width),
                             .strip_width = width * stage->channels,
                             .band_rows = height,
                             .anchor = 1,
                             .macros = {{"TILE_X", width}, {"TILE_Y", height}},
                             .is_fixed = true};
    return true;
}

static clf_blocking block(const clf_stage *stage, const clf_traits *device,
                          const clf_choice *wanted, size_t rows) {
    clf_blocking blocks;
    if (device->shape == CLF_SHAPE_CPU && gains_from_sliding(stage) &&
        sliding_blocking(stage, device, &blocks))
        return blocks;
    return clf_window_skeleton.block(stage, device, wanted, rows);
}

static void list_knobs(const clf_stage *stage, const clf_traits *device, clf_knob *list) {
    clf_window_skeleton.list_knobs(stage, device, list);
}

static const clf_skeleton skeleton = {block, list_knobs};

static void adjust_hints(const clf_stage *stage, const clf_traits *device,
                         clf_window_hints *hints) {
    hints->sweeps = 8 * clf_type_size(stage->work); /* median.cl finds one bit at a time. */
    hints->is_run_fixed = clf_network_suits(stage, device->shape);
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
    bool has_network = clf_network_suits(stage, CLF_SHAPE_CPU);
    clf_write_type_macros(out, "COUNT", count_type(stage));
    clf_write_macro(out, "RANK", stage->rank);
    if (stage->footprint.count)
        clf_footprint_write(stage, out);
    fputs("#if TILE_X\ntypedef WORK work;\n", out);
    clf_write_window_size(stage, out);
    fprintf(out, "%s%s#else\n", order_source, has_network ? "" : median_sliding_source);
    clf_write_window_skeleton(stage, out);
    fprintf(out, "%s#if SHAPE == SHAPE_CPU ? %d : %d && (SHAPE == SHAPE_GPU || IS_THIN_ON_GPU)\n",
            order_source, has_network, clf_network_suits(stage, CLF_SHAPE_GPU));
    bool ok = !has_network || clf_network_write(stage, out, error);
    fprintf(out, "#else\n%s#endif\n#endif\n", median_source);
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
        .skips_unit_window = true, .area_noun = (noun), .skeleton = &skeleton,                     \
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
