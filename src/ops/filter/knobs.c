/* What can be tuned in a stage, and its blocking as it has been tuned. */
#include "base/type.h"
#include "ops/filter/general.h"

#include <stdio.h>

/* Rows at least this long share one tuning. Shorter rows leave parts of strips empty. */
#define LONG_ROW 2048

/* Elements that fill any device, and overflow its caches. */
#define AMPLE_WORK 0x1p24

clf_blocking clf_stage_blocking(const clf_stage *stage, const clf_traits *device, size_t rows) {
    if (stage->is_general)
        return clf_general_blocking(stage, device);
    const clf_choice *tuned = clf_config_choice(&stage->config, device);
    return stage->kind->skeleton->block(stage, device, tuned ? tuned : &(clf_choice){0}, rows);
}

static void name(const void *op, const clf_traits *device, char subject[CLF_SUBJECT_BYTES]) {
    const clf_stage *stage = op;
    (void)device;
    char depth[24] = "", window[72] = "", channels[40] = "", rows[48] = "";
    size_t each = clf_max(stage->channels, stage->inputs), row = 1;
    while (row <= clf_stage_row(stage) / 2)
        row *= 2;
    if (stage->size[CLF_Z] > 1)
        snprintf(depth, sizeof depth, "%zux", stage->size[CLF_Z]);
    if (stage->kind != &clf_map_kind)
        snprintf(window, sizeof window, " %s%zux%zu", depth, stage->size[CLF_Y],
                 stage->size[CLF_X]);
    if (each > 1)
        snprintf(channels, sizeof channels, ", %zu channels", each);
    if (row < LONG_ROW && stage->kind != &clf_map_kind)
        snprintf(rows, sizeof rows, ", rows under %zu", 2 * row);
    bool converts = stage->in != stage->out;
    snprintf(subject, CLF_SUBJECT_BYTES, "%s%s%s%s%s%s %s%s%s%s%s", stage->kind->name, window,
             stage->footprint.count ? " footprint" : "", stage->ends_in_sobel ? "+sobel" : "",
             stage->costly ? "+" : "", stage->costly ? stage->costly->name : "",
             clf_type_name(stage->in), converts ? " to " : "",
             converts ? clf_type_name(stage->out) : "", channels, rows);
}

static void list(const void *op, const clf_traits *device, clf_knobs *knobs) {
    const clf_stage *stage = op;
    clf_blocking blocks = stage->kind->skeleton->block(stage, device, &(clf_choice){0}, 1);
    if (stage->idle_shapes >> device->shape & 1)
        return;
    if (blocks.shape != CLF_SHAPE_PLAIN && !blocks.is_fixed)
        stage->kind->skeleton->list_knobs(stage, device, knobs->list);
    for (unsigned k = 0; k < CLF_MAX_KNOBS; k++)
        knobs->usual.values[k] = knobs->list[k].name ? blocks.choice.values[k] : 0;
    /* Each of the Gaussian's kernels has its own best run. */
    if (knobs->usual.values[CLF_KNOB_METHOD] == CLF_METHOD_SQUARES) {
        clf_choice *ring = &knobs->guesses[knobs->guess_count++];
        *ring = knobs->usual;
        ring->values[CLF_KNOB_METHOD] = CLF_METHOD_RING;
        ring->values[CLF_KNOB_RUN] = 4;
    }
}

/* A blocker that can't use the wanted values picks others, so a choice fits if it comes back whole.
 */
static bool fits(const void *op, const clf_traits *device, const clf_choice *choice) {
    const clf_stage *stage = op;
    clf_blocking blocks = stage->kind->skeleton->block(stage, device, choice, 1);
    bool follows = blocks.shape == device->shape;
    for (unsigned k = 0; k < CLF_MAX_KNOBS; k++)
        follows &= !choice->values[k] || choice->values[k] == blocks.choice.values[k];
    return follows;
}

const clf_tunable clf_stage_tunable = {name, list, fits, .ample_work = AMPLE_WORK};
