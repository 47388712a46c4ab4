#include "filter/kinds.h"

#include "filter/parsers.h"

#include <clfleet/distance.h>
#include <clfleet/labels.h>
#include <math.h>

static void add_gaussian(clf_chain *chain, G_GNUC_UNUSED const filter_step *step,
                         const chain_window *window) {
    clf_chain_gaussian(chain, window->sigma);
}

static void add_highpass(clf_chain *chain, G_GNUC_UNUSED const filter_step *step,
                         const chain_window *window) {
    clf_chain_highpass(chain, window->sigma);
}

static void add_convolve(clf_chain *chain, const filter_step *step, const chain_window *window) {
    clf_chain_convolve(chain, step->weights, window->size);
}

static void add_sobel(clf_chain *chain, G_GNUC_UNUSED const filter_step *step,
                      const chain_window *window) {
    clf_chain_sobel(chain, window->is_along);
}

static void add_gain(clf_chain *chain, const filter_step *step,
                     G_GNUC_UNUSED const chain_window *window) {
    clf_chain_gain(chain, step->numbers[0], step->numbers[1]);
}

static void add_gamma(clf_chain *chain, const filter_step *step,
                      G_GNUC_UNUSED const chain_window *window) {
    /* The library takes the range of floats to be 0 to 1. */
    double low = step->range.low, span = step->range.high - low;
    if (span > 0)
        clf_chain_gain(chain, 1 / span, -low / span);
    clf_chain_gamma(chain, step->numbers[0]);
    if (span > 0)
        clf_chain_gain(chain, span, low);
}

static void add_threshold(clf_chain *chain, const filter_step *step,
                          G_GNUC_UNUSED const chain_window *window) {
    if (step->is_otsu)
        clf_chain_otsu(chain);
    else
        clf_chain_threshold(chain, step->numbers[0]);
}

static clf_launch *launch_fill(const clf_array *src, clf_array *dst, unsigned axes,
                               G_GNUC_UNUSED clf_array *count, clf_error **cause) {
    return clf_fill_holes(src, dst, axes, NULL, UINT8_MAX, cause);
}

static clf_launch *launch_label(const clf_array *src, clf_array *dst, unsigned axes,
                                clf_array *count, clf_error **cause) {
    return clf_label(src, dst, axes, NULL, count, cause);
}

static clf_launch *launch_distance(const clf_array *src, clf_array *dst, unsigned axes,
                                   G_GNUC_UNUSED clf_array *count, clf_error **cause) {
    return clf_distance(src, dst, NULL, axes, NULL, cause);
}

static value_change keeps_range(G_GNUC_UNUSED const filter_step *step) {
    return VALUES_WITHIN_RANGE;
}

static value_change changes_values(G_GNUC_UNUSED const filter_step *step) {
    return VALUES_CHANGED;
}

static value_change changes_if_sum(const filter_step *step) {
    return step_sums(step) ? VALUES_CHANGED : VALUES_WITHIN_RANGE;
}

static value_change overshoots_if_cubic(const filter_step *step) {
    return step->order > 1 ? VALUES_SAME_UNITS : VALUES_WITHIN_RANGE;
}

/* A gain or a gamma of 1, with no offset, does nothing. */
static value_change changes_unless_one(const filter_step *step) {
    return step->numbers[0] == 1 && step->numbers[1] == 0 ? VALUES_WITHIN_RANGE : VALUES_CHANGED;
}

/* Weights that were typed with a few digits, such as nine of 0.111, add up to 1 only so nearly. */
static value_change weights_change(const filter_step *step) {
    const double slack = 2e-3;
    size_t count = (size_t)(step->extent[ALONG_Z] * step->extent[ALONG_Y] * step->extent[ALONG_X]);
    double sum = 0, least = 0;
    for (size_t i = 0; i < count; i++) {
        sum += step->weights[i];
        least = fmin(least, step->weights[i]);
    }
    return fabs(sum - 1) > slack ? VALUES_CHANGED
           : least < 0           ? VALUES_SAME_UNITS
                                 : VALUES_WITHIN_RANGE;
}

const step_kind step_kinds[] = {
    {
        .name = "gaussian",
        .usage = "gaussian=SIGMA",
        .help = "Blur, cut at 4 sigma",
        .needs = "a sigma",
        .example = "2",
        .parse = parse_sigmas,
        .add = add_gaussian,
        .takes_sigmas = true,
        .change = keeps_range,
    },
    {
        .name = "highpass",
        .usage = "highpass=SIGMA",
        .help = "The image less that blur",
        .needs = "a sigma",
        .example = "8",
        .parse = parse_sigmas,
        .add = add_highpass,
        .takes_sigmas = true,
        .change = changes_values,
        .result = GIVES_DIFFERENCES,
    },
    {
        .name = "box",
        .usage = "box=N",
        .help = "The mean of an N x N window",
        .needs = "a size",
        .example = "5",
        .parse = parse_window,
        .add_sized = clf_chain_box,
        .change = keeps_range,
    },
    {
        .name = "median",
        .usage = "median=N",
        .help = "Its middle value",
        .needs = "a size",
        .example = "3",
        .parse = parse_footprint,
        .add_sized = clf_chain_median,
        .has_area_limit = true,
        .change = keeps_range,
        .result = GIVES_INPUT_TYPE,
    },
    {
        .name = "erode",
        .usage = "erode=N, dilate=N",
        .help = "Its least value; its greatest",
        .needs = "a size",
        .example = "3",
        .parse = parse_footprint,
        .add_sized = clf_chain_erode,
        .change = keeps_range,
        .result = GIVES_INPUT_TYPE,
    },
    {
        .name = "dilate",
        .needs = "a size",
        .example = "3",
        .parse = parse_footprint,
        .add_sized = clf_chain_dilate,
        .is_flipped = true,
        .change = keeps_range,
        .result = GIVES_INPUT_TYPE,
    },
    {
        .name = "open",
        .usage = "open=N, close=N",
        .help = "Erode and then dilate; dilate and then erode",
        .needs = "a size",
        .example = "3",
        .parse = parse_footprint,
        .add_sized = clf_chain_open,
        .goes_back = true,
        .change = keeps_range,
        .result = GIVES_INPUT_TYPE,
    },
    {
        .name = "close",
        .needs = "a size",
        .example = "3",
        .parse = parse_footprint,
        .add_sized = clf_chain_close,
        .is_flipped = true,
        .goes_back = true,
        .change = keeps_range,
        .result = GIVES_INPUT_TYPE,
    },
    {
        .name = "tophat",
        .usage = "tophat=N",
        .help = "The image less its opening",
        .needs = "a size",
        .example = "15",
        .parse = parse_footprint,
        .add_sized = clf_chain_white_tophat,
        .goes_back = true,
        .change = changes_values,
        .result = GIVES_EXACT_DIFFERENCES,
    },
    {
        .name = "convolve",
        .usage = "convolve=FILE",
        .help = "Convolve with the weights in a .npy (1 to 3 axes), .txt or .csv",
        .needs = "a file of weights",
        .example = "weights.npy",
        .parse = parse_convolve,
        .add = add_convolve,
        .is_flipped = true,
        .change = weights_change,
    },
    {
        .name = "sobel",
        .usage = "sobel",
        .help = "The magnitude of the gradient; sobel=3,3,3 takes it in 3-D",
        .parse = parse_sobel,
        .add = add_sobel,
        .change = changes_values,
    },
    {
        .name = "gain",
        .usage = "gain=A[,B]",
        .help = "A x + B",
        .needs = "a factor",
        .example = "1.5",
        .parse = parse_gain,
        .add = add_gain,
        .change = changes_unless_one,
    },
    {
        .name = "gamma",
        .usage = "gamma=G",
        .help = "Raise to the power G, over the type's range, or 0 to 1",
        .needs = "a power",
        .example = "0.5",
        .parse = parse_gamma,
        .add = add_gamma,
        .change = changes_unless_one,
    },
    {
        .name = "threshold",
        .usage = "threshold=V|otsu",
        .help = "255 above the level, and otherwise 0",
        .needs = "a level",
        .example = "128 or threshold=otsu",
        .parse = parse_threshold,
        .add = add_threshold,
        .change = changes_values,
        .result = GIVES_MASK,
    },
    {
        .name = "resize",
        .usage = "resize=FACTOR",
        .help = "Scale each side; add :nearest, :linear or :cubic to choose how",
        .needs = "a factor",
        .example = "0.5",
        .parse = parse_resize,
        .resizes = true,
        .change = overshoots_if_cubic,
    },
    {
        .name = "project",
        .usage = "project=HOW",
        .help = "The max, min, mean or sum along z, so one plane for each volume",
        .needs = "max, min, mean or sum",
        .example = "max",
        .parse = parse_projection,
        .projects = true,
        .change = changes_if_sum,
    },
    {
        .name = "fill",
        .usage = "fill",
        .help = "255 for what is not 0, and for its holes; fill=3d for volumes",
        .parse = parse_segment,
        .launch = launch_fill,
        .change = changes_values,
        .result = GIVES_MASK,
    },
    {
        .name = "label",
        .usage = "label",
        .help = "Number the objects of what is not 0; label=3d for volumes",
        .parse = parse_segment,
        .launch = launch_label,
        .change = changes_values,
        .result = GIVES_LABELS,
    },
    {
        .name = "distance",
        .usage = "distance",
        .help = "The distance to the nearest 0; distance=3d for volumes",
        .parse = parse_segment,
        .launch = launch_distance,
        .change = changes_values,
        .result = GIVES_DISTANCES,
    },
    {.name = NULL},
};

const step_kind *step_kind_named(const char *name) {
    for (const step_kind *kind = step_kinds; kind->name; kind++)
        if (!g_ascii_strcasecmp(name, kind->name))
            return kind;
    return NULL;
}
