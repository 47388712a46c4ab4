/* Convolution with any weights. */
#include "ops/filter/builder.h"
#include "ops/filter/convolution.h"
#include "ops/filter/general.h"
#include "ops/filter/program.h"

#include "convolve.cl.h"

#include <stdlib.h>

static bool add_stages(clf_stage_builder *b, const clf_step *step) {
    if (!clf_add_whole_window(b, step))
        return false;
    size_t count;
    double *numbers = clf_convolution_numbers(clf_last_stage(b), step->weights, &count, b->error);
    if (!numbers)
        return false;
    clf_add_weights(b, numbers, count);
    free(numbers);
    return true;
}

static void adjust_hints(const clf_stage *stage, const clf_traits *device,
                         clf_window_hints *hints) {
    (void)stage;
    if (device->shape != CLF_SHAPE_GPU)
        hints->run = 8;
}

static bool write_source(const clf_stage *stage, FILE *out, clf_error **error) {
    (void)error;
    const clf_terms *terms = &stage->terms;
    clf_write_window_skeleton(stage, out);
    for (unsigned d = 0; d < 3; d++)
        fprintf(out, "#define MIRRORED_%c %d\n", "ZYX"[d], terms -> are_mirrored[d]);
    clf_write_macro(out, "RELATIVE", terms->are_relative);
    clf_write_macro(out, "SCALED", terms->are_scaled);
    clf_write_macro(out, "BATCH", terms->batch);
    clf_write_macro(out, "SKIPS_ZEROS", terms->skip_zeros);
    fputs(convolve_source, out);
    return true;
}

static void write_general(const clf_stage *stage, FILE *out) {
    (void)stage;
    fputs(convolve_source, out);
}

static void describe(const clf_stage *stage, const clf_traits *device, clf_general_frame *frame) {
    (void)device;
    for (unsigned d = 0; d < 3; d++)
        frame->of.terms.mirrored[d] = stage->terms.are_mirrored[d];
    frame->of.terms.relative = stage->terms.are_relative;
    frame->of.terms.scaled = stage->terms.are_scaled;
    frame->of.terms.batch = (int)stage->terms.batch;
    frame->of.terms.skips_zeros = stage->terms.skip_zeros;
}

static const clf_general_form general_form = {
    .prepares_from_frame = true, .write_source = write_general, .describe = describe};

static const clf_step_kind convolve_kind = {
    .name = "convolve",
    .add_stages = add_stages,
    .takes_anchor = true,
    .is_flipped = true,
    .area_noun = "convolution",
    .skeleton = &clf_window_skeleton,
    .write_source = write_source,
    .adjust_hints = adjust_hints,
    .general = &general_form,
};

void clf_chain_convolve(clf_chain *chain, const double *weights, const size_t *size) {
    clf_step *step = clf_chain_add_window(chain, &convolve_kind, size);
    if (!step || !clf_given(weights, "weights", &chain->error))
        return;
    size_t area = clf_step_area(step);
    double *copy = step->weights = malloc(area * sizeof *copy);
    if (!clf_allocated(copy, &chain->error))
        return;
    for (size_t i = 0; i < area; i++)
        clf_chain_check_number(chain, "a weight", copy[i] = weights[i]);
    chain->passes_f32 |= !clf_convolution_fits_f32(copy, area);
}
