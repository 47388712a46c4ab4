#include "ops/filter/footprint.h"

#include "ops/filter/program.h"

#include "footprint.cl.h"

#include <stdlib.h>
#include <string.h>

/* A run of members down one column of the window, as in footprint.cl. */
typedef struct {
    int32_t z, x, top, end;
} chord;

/* Goes on to the next chord, by plane, column and row. `at` starts as zeros. */
static bool next_chord(const clf_stage *stage, chord *at) {
    size_t z = (size_t)at->z, x = (size_t)at->x, y = (size_t)at->end, height = stage->size[CLF_Y];
    for (; z < stage->size[CLF_Z]; z++, x = 0) {
        for (; x < stage->size[CLF_X]; x++, y = 0) {
            while (y < height && !clf_footprint_has(stage, z, y, x))
                y++;
            size_t top = y;
            while (y < height && clf_footprint_has(stage, z, y, x))
                y++;
            *at = (chord){(int32_t)z, (int32_t)x, (int32_t)top, (int32_t)y};
            if (top < y)
                return true;
        }
    }
    return false;
}

static void add_heights(clf_stage_builder *b, const clf_stage *stage, const double *heights) {
    for (chord at = {0}; next_chord(stage, &at);)
        for (size_t y = (size_t)at.top; y < (size_t)at.end; y++)
            clf_add_weights(b, heights + clf_footprint_index(stage, (size_t)at.z, y, (size_t)at.x),
                            1);
}

clf_stage *clf_open_footprint(clf_stage_builder *b, const clf_step_kind *kind,
                              const clf_step *step) {
    clf_stage *stage =
        clf_open_stage(b, kind, clf_step_extent(b, step, CLF_Z), clf_step_extent(b, step, CLF_Y),
                       clf_step_extent(b, step, CLF_X));
    if (!stage)
        return NULL;
    stage->footprint = (clf_footprint){.members = step->footprint,
                                       .is_flipped = step->kind->is_flipped,
                                       .has_heights = step->weights != NULL,
                                       .count = clf_step_members(step)};
    if (step->weights)
        add_heights(b, stage, step->weights);
    for (chord at = {0}; next_chord(stage, &at); stage->footprint.chords++)
        fwrite(&at, sizeof at, 1, b->weights.file);
    return stage;
}

void clf_footprint_write(const clf_stage *stage, FILE *out) {
    if (!stage->is_general) {
        clf_write_macro(out, "MEMBERS", stage->footprint.count);
        clf_write_macro(out, "CHORDS", stage->footprint.chords);
    }
    clf_write_macro(out, "HAS_HEIGHTS", stage->footprint.has_heights);
    fputs(footprint_source, out);
}

void clf_footprint_describe(const clf_stage *stage, const clf_traits *device,
                            clf_general_frame *frame) {
    (void)device;
    frame->of.footprint.members = (int)stage->footprint.count;
    frame->of.footprint.chords = (int)stage->footprint.chords;
    frame->of.footprint.rank = (int)stage->rank;
}

void clf_footprint_write_elements(const clf_stage *stage, FILE *out) {
    unsigned index = 0;
    fputs("#define EACH_ELEMENT(DO)", out);
    for (chord at = {0}; next_chord(stage, &at);)
        for (int32_t y = at.top; y < at.end; y++)
            fprintf(out, " DO(%d, %d, %d, %u)", at.z, y, at.x, index++);
    fputc('\n', out);
}

/* Returns the last step, if it can take `given` for each element of its window. */
static clf_step *step_to_shape(clf_chain *chain, const void *given, const char *name) {
    if (!chain || chain->error || !clf_given(given, name, &chain->error))
        return NULL;
    clf_step *step = chain->count ? &chain->steps[chain->count - 1] : NULL;
    if (!step || !step->kind->takes_footprint)
        CLF_CHAIN_REFUSE(chain, "`%s` must follow a median, a rank or a step of morphology", name);
    else if (clf_step_area(step) > CLF_MAX_FOOTPRINT_AREA)
        CLF_FAIL(&chain->error, CLF_ERROR_UNSUPPORTED,
                 "a window with a footprint or heights may have %d elements, and this has %zu",
                 CLF_MAX_FOOTPRINT_AREA, clf_step_area(step));
    return chain->error ? NULL : step;
}

void clf_chain_footprint(clf_chain *chain, const bool *footprint) {
    clf_step *step = step_to_shape(chain, footprint, "footprint");
    if (!step)
        return;
    free(step->footprint);
    size_t area = clf_step_area(step);
    if (!clf_allocated(step->footprint = malloc(area), &chain->error))
        return;
    /* A caller in another language may have any byte but 0 for true. */
    for (size_t i = 0; i < area; i++)
        step->footprint[i] = ((const unsigned char *)footprint)[i] != 0;
    size_t members = clf_step_members(step);
    if (!members)
        CLF_CHAIN_REFUSE(chain, "a footprint must have an element that is true");
    else if (step->rank >= members)
        CLF_CHAIN_REFUSE(chain, "a rank of %zu is outside a footprint of %zu elements", step->rank,
                         members);
    if (members == area) {
        free(step->footprint);
        step->footprint = NULL;
    }
}

void clf_chain_heights(clf_chain *chain, const double *heights) {
    clf_step *step = step_to_shape(chain, heights, "heights");
    if (step && !step->kind->takes_heights)
        CLF_CHAIN_REFUSE(chain, "a %s can't have heights", step->kind->name);
    if (!step || chain->error)
        return;
    free(step->weights);
    size_t area = clf_step_area(step);
    if (!clf_allocated(step->weights = malloc(area * sizeof *heights), &chain->error))
        return;
    for (size_t i = 0; i < area; i++)
        clf_chain_check_number(chain, "a height", step->weights[i] = heights[i]);
}
