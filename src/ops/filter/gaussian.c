/* The Gaussian blur. gaussian_blocking.c chooses among its kernels. */
#include "ops/filter/average.h"
#include "ops/filter/builder.h"
#include "ops/filter/general.h"
#include "ops/filter/program.h"
#include "ops/filter/weights.h"

#include "gaussian.cl.h"
#include "gaussian_kernels.cl.h"
#include "gaussian_ring.cl.h"
#include "sobel.cl.h"
#include "window.cl.h"

#include <stdlib.h>

/* A GPU's Gaussian is unrolled for its window, so its code grows with it. A larger one takes a
 * stage for each axis, which also spares a CPU from blurring wide margins down their columns. */
#define MAX_UNROLLED_RADIUS 48
#define MAX_UNROLLED_CHANNELS 4

typedef struct {
    size_t length;
    clf_border border;
} bordered_axis;

/* A constant other than 0 is like `nearest` on an axis that has the constant as one more element.
 */
static bordered_axis axis_of(const clf_stage *stage, unsigned direction) {
    clf_border border = stage->borders[direction];
    return border == CLF_BORDER_CONSTANT && stage->outside
               ? (bordered_axis){stage->length[direction] + 1, CLF_BORDER_NEAREST}
               : (bordered_axis){stage->length[direction], border};
}

/* Adds the weights along CLF_Y or CLF_X. */
static bool add_gaussian_weights(clf_stage_builder *b, const clf_stage *stage, unsigned direction,
                                 double sigma) {
    size_t count = stage->before[direction] + 1;
    double *exact = malloc(2 * count * sizeof *exact);
    if (!exact)
        return clf_allocated(exact, b->error);
    double *rounded = exact + count;
    bordered_axis axis = axis_of(stage, direction);
    clf_gaussian_weights(sigma, axis.length, axis.border, exact);
    /* Every weight but the first is for a pair of elements, and so count twice in the sum. */
    for (size_t k = 1; k < count; k++)
        exact[k] *= 2;
    clf_average_round((clf_weighted_sum){.real = b->finisher.real, .count = count}, exact, rounded);
    for (size_t k = 0; k < count; k++)
        rounded[k] *= (k ? 0.5 : 1) * (direction == CLF_X ? 2 : 1);
    clf_add_weights(b, rounded, count);
    free(exact);
    return true;
}

/* Folds the window onto the stage's image, and lays its weights out as gaussian.cl takes them. */
static bool weigh_gaussian(clf_stage_builder *b, clf_stage *stage, double sigma_y, double sigma_x) {
    if (!stage)
        return false;
    stage->unrolls = stage->channels <= MAX_UNROLLED_CHANNELS;
    for (unsigned d = CLF_Y; d <= CLF_X; d++) {
        size_t whole = stage->size[d] / 2;
        bordered_axis axis = axis_of(stage, d);
        size_t radius = clf_folded_radius(whole, axis.length, axis.border);
        /* A folded radius follows the image's size, and is not worth a build of its own. */
        stage->unrolls &= radius == whole && radius <= MAX_UNROLLED_RADIUS;
        stage->size[d] = 2 * radius + 1;
        stage->before[d] = radius;
    }
    return add_gaussian_weights(b, stage, CLF_Y, sigma_y) &&
           add_gaussian_weights(b, stage, CLF_X, sigma_x);
}

static bool add_stages(clf_stage_builder *b, const clf_step *step) {
    double sigma[3];
    for (unsigned d = 0; d < 3; d++) {
        unsigned axis = clf_geometry_axis(b->geometry, d);
        sigma[d] = axis < CLF_MAX_AXES ? step->numbers[axis] : 0;
    }
    clf_extent z = clf_step_extent(b, step, CLF_Z);
    clf_extent y = clf_step_extent(b, step, CLF_Y), x = clf_step_extent(b, step, CLF_X);
    if (z.size > 1 && !weigh_gaussian(b, clf_open_along_z(b, step->kind, z), sigma[CLF_Z], 0))
        return false;
    bool splits = clf_window_splits(b, y, x, 2 * MAX_UNROLLED_RADIUS + 1);
    const clf_extent none = CLF_NO_EXTENT;
    if (splits && !weigh_gaussian(b, clf_open_stage(b, step->kind, none, y, none), sigma[CLF_Y], 0))
        return false;
    return y.size * x.size == 1 ||
           weigh_gaussian(b, clf_open_stage(b, step->kind, none, splits ? none : y, x),
                          splits ? 0 : sigma[CLF_Y], sigma[CLF_X]);
}

/* The window's size is in the options, since only some kernels are built for it. */
static bool write_source(const clf_stage *stage, FILE *out, clf_error **error) {
    (void)error;
    fprintf(out, "%s#if GOES_DOWN_FIRST\n", gaussian_source);
    clf_write_macro(out, "SIZE_Z", 1);
    clf_write_macro(out, "BEFORE_Z", 0);
    clf_write_macro(out, "GOES_ALONG_FIRST", 0);
    fprintf(out, "%s%s#else\n%s#endif\n", window_source, gaussian_ring_source,
            gaussian_kernels_source);
    if (stage->ends_in_sobel)
        fputs(sobel_source, out);
    return true;
}

static void write_general(const clf_stage *stage, FILE *out) {
    (void)stage;
    fprintf(out, "%s%s", gaussian_source, gaussian_ring_source);
}

static const clf_general_form general_form = {.is_separable = true, .write_source = write_general};

const clf_step_kind clf_gaussian_kind = {
    .name = "gaussian",
    .add_stages = add_stages,
    .is_cut_to_image = true,
    .skips_unit_window = true,
    .skeleton = &clf_gaussian_skeleton,
    .write_source = write_source,
    .goes_down_first = true,
    .general = &general_form,
};

void clf_chain_gaussian(clf_chain *chain, const double *sigma) {
    clf_step *step = clf_chain_add(chain, &clf_gaussian_kind);
    if (!step || !clf_given(sigma, "sigma", &chain->error))
        return;
    for (unsigned i = 0; i < chain->axes; i++) {
        if (!(sigma[i] >= 0 && sigma[i] <= CLF_MAX_SIGMA)) {
            CLF_CHAIN_REFUSE(chain, "sigma must be from 0 to %d, not %g", CLF_MAX_SIGMA, sigma[i]);
            return;
        }
        step->numbers[i] = sigma[i];
        step->before[i] = clf_gaussian_radius(sigma[i]);
        step->size[i] = 2 * step->before[i] + 1;
    }
}
