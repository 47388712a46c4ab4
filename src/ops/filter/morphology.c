/* Erosion and dilation: the least and the greatest value of a window. A box is separable, and any
 * other footprint is one stage. */
#include "ops/filter/morphology.h"

#include "base/type.h"
#include "ops/filter/fold.h"
#include "ops/filter/footprint.h"
#include "ops/filter/layers.h"
#include "ops/filter/program.h"

#include "fold.cl.h"
#include "fold_general.cl.h"
#include "footprint_fold.cl.h"
#include "order.cl.h"

/* Up to a disk of radius 5, straight code that takes each member is faster than layers. */
#define MAX_UNROLLED_MEMBERS 81
#define MAX_LONG_RUN_MEMBERS 32

/* The bytes of a CPU's vector, and how many of those it folds while it loads one border element. */
#define VECTOR_BYTES 64
#define BORDER_COST 16

/* NaN is ordered so that the fold picks it, and so `nan_is_least` also says which fold this is. */
static void write_fold(const clf_stage *stage, FILE *out) {
    fprintf(out, "%s#define fold %s\n", order_source,
            stage->kind->nan_is_least ? "lesser" : "greater");
}

static bool write_box(const clf_stage *stage, FILE *out, clf_error **error) {
    (void)error;
    clf_write_window_skeleton(stage, out);
    write_fold(stage, out);
    fputs(fold_source, out);
    return true;
}

static bool write_footprint(const clf_stage *stage, FILE *out, clf_error **error) {
    clf_write_window_skeleton(stage, out);
    clf_footprint_write(stage, out);
    if (stage->footprint.count <= MAX_UNROLLED_MEMBERS)
        clf_footprint_write_elements(stage, out);
    if (!stage->footprint.has_heights)
        write_fold(stage, out);
    fputs(footprint_fold_source, out);
    return !stage->footprint.layers || clf_layers_write(stage, out, error);
}

static void write_general_box(const clf_stage *stage, FILE *out) {
    write_fold(stage, out);
    fputs(fold_general_source, out);
}

static void write_general_footprint(const clf_stage *stage, FILE *out) {
    clf_footprint_write(stage, out);
    if (!stage->footprint.has_heights)
        write_fold(stage, out);
    fputs(footprint_fold_source, out);
}

static const clf_general_form general_box = {
    .is_separable = true, .write_source = write_general_box, .describe = clf_fold_describe};
static const clf_general_form general_footprint = {.write_source = write_general_footprint,
                                                   .describe = clf_footprint_describe};

/* In straight code, a run's windows share their loads, which a GPU has only so many registers for.
 */
static void adjust_hints(const clf_stage *stage, const clf_traits *device,
                         clf_window_hints *hints) {
    size_t members = stage->footprint.count;
    if (device->shape == CLF_SHAPE_GPU && members > MAX_LONG_RUN_MEMBERS &&
        members <= MAX_UNROLLED_MEMBERS)
        hints->run = 4;
}

/* The kinds of stage for a footprint, by whether it has heights, and then whether it erodes. */
#define FOOTPRINT_KIND(text, is_flat, erodes)                                                      \
    {                                                                                              \
        .name = (text), .skeleton = &clf_window_skeleton, .write_source = write_footprint,         \
        .only_compares = (is_flat), .nan_is_least = (erodes), .adjust_hints = adjust_hints,        \
        .general = &general_footprint                                                              \
    }
static const clf_step_kind footprint_kinds[2][2] = {
    {FOOTPRINT_KIND("dilate", true, false), FOOTPRINT_KIND("erode", true, true)},
    {FOOTPRINT_KIND("non-flat dilate", false, false),
     FOOTPRINT_KIND("non-flat erode", false, true)},
};

/* The kernels for thin arrays take each member, so layers may be faster even in empty vectors. */
static bool gains_from_thin(const clf_stage *stage) {
    size_t border = stage->size[CLF_Z] * (stage->size[CLF_X] - 1) * stage->channels;
    return stage->footprint.count * stage->thin_row * clf_type_size(stage->work) / VECTOR_BYTES <
           stage->footprint.visits + BORDER_COST * border;
}

static bool add_stages(clf_stage_builder *b, const clf_step *step) {
    bool has_heights = step->weights != NULL;
    if (!step->footprint && !has_heights)
        return clf_add_separable_window(b, step);
    clf_stage *stage =
        clf_open_footprint(b, &footprint_kinds[has_heights][step->kind->nan_is_least], step);
    if (!stage || has_heights || stage->footprint.count <= MAX_UNROLLED_MEMBERS)
        return stage != NULL;
    if (!clf_add_layers(b))
        return false;
    if (!gains_from_thin(stage))
        stage->thin_row = 0;
    return true;
}

const clf_step_kind clf_erode_kind = {
    .name = "erode",
    .add_stages = add_stages,
    .takes_anchor = true,
    .takes_footprint = true,
    .takes_heights = true,
    .skeleton = &clf_window_skeleton,
    .write_source = write_box,
    .only_compares = true,
    .nan_is_least = true,
    .is_fold = true,
    .general = &general_box,
};

const clf_step_kind clf_dilate_kind = {
    .name = "dilate",
    .add_stages = add_stages,
    .takes_anchor = true,
    .takes_footprint = true,
    .takes_heights = true,
    .is_flipped = true,
    .skeleton = &clf_window_skeleton,
    .write_source = write_box,
    .only_compares = true,
    .is_fold = true,
    .general = &general_box,
};

void clf_chain_erode(clf_chain *chain, const size_t *size) {
    clf_chain_add_window(chain, &clf_erode_kind, size);
}

void clf_chain_dilate(clf_chain *chain, const size_t *size) {
    clf_chain_add_window(chain, &clf_dilate_kind, size);
}
