#include "ops/filter/stages.h"

#include "base/type.h"
#include "ops/filter/builder.h"
#include "ops/filter/program.h"

#include <string.h>

#define MAX_UNROLLED_AREA 81

/* A GPU keeps a column of the window in registers, so a larger one takes two stages. */
#define MAX_FOLD_SIZE 33

static bool is_wide(clf_type type) {
    return type != CLF_F32 && clf_type_size(type) > 2;
}

/* `result` is the type to convert to, or NULL. */
static bool close_stage(clf_stage_builder *b, const clf_type *result) {
    clf_stage *stage = clf_last_stage(b);
    if (!stage)
        return true;
    if (stage->kind->adjust_types)
        stage->kind->adjust_types(stage, b->point_count ? NULL : result);
    clf_type real = b->finisher.real, type = b->finisher.type = stage->value;
    b->finisher.is_whole = stage->terms.are_exact;
    bool has_f64 = stage->in == CLF_F64 || type == CLF_F64;
    for (unsigned i = 0; i < b->point_count; i++) {
        type = clf_finish_type(b->points[i], real);
        has_f64 |= type == CLF_F64;
        if (b->points[i]->kind->is_costly)
            stage->costly = b->points[i]->kind;
    }
    stage->out = result ? *result : type;
    has_f64 |= stage->out == CLF_F64 || (real == CLF_F64 && clf_finish_rounds(type, stage->out));
    /* A stage that only compares wide integers needs no f64, and so builds on any device. */
    stage->real = has_f64 ? real : CLF_F32;
    b->stages->needs_f64 |= has_f64;

    clf_text text;
    bool ok = clf_text_open(&text, b->error) && clf_stage_write(stage, text.file, b->error);
    if (ok)
        clf_finish_write(&b->finisher, b->points, b->point_count, stage->out, text.file);
    stage->text = clf_text_close(&text, ok, b->error);
    b->point_count = 0;
    return stage->text != NULL;
}

/* What order.cl turns a type into. */
static clf_type ordered_type(clf_type type) {
    return type == CLF_F32 ? CLF_I32 : type == CLF_F64 ? CLF_I64 : type;
}

clf_stage *clf_open_stage(clf_stage_builder *b, const clf_step_kind *kind, clf_extent z,
                          clf_extent y, clf_extent x) {
    if (!close_stage(b, NULL))
        return NULL;
    const clf_geometry *geometry = b->geometry;
    clf_stage *stage = &b->stages->list[b->stages->count++];
    *stage = (clf_stage){
        .kind = kind,
        .length = {geometry->length[CLF_Z], geometry->length[CLF_Y], geometry->length[CLF_X]},
        .channels = geometry->channels,
        .slice_rows = geometry->slice_rows,
        .inputs = b->stages->count == 1 ? geometry->inputs : 1,
        .size = {z.size, y.size, x.size},
        .before = {z.before, y.before, x.before},
        .unrolls = y.size * x.size <= MAX_UNROLLED_AREA,
        .in = b->finisher.type,
        .work = kind->only_compares ? ordered_type(b->finisher.type) : b->finisher.real,
        .value = kind->only_compares ? b->finisher.type : b->finisher.real,
        .real = b->finisher.real,
        .weights = (size_t)ftell(b->weights.file),
    };
    stage->reach = clf_stage_radius(stage, geometry->has_depth ? CLF_Z : CLF_Y);
    /* Channels matter only to a window that crosses pixels, and without them programs are fewer. */
    if (x.size == 1) {
        stage->length[CLF_X] *= stage->channels;
        stage->channels = 1;
    }
    return stage;
}

clf_stage *clf_open_along_z(clf_stage_builder *b, const clf_step_kind *kind, clf_extent z) {
    clf_stage *stage = clf_open_stage(b, kind, CLF_NO_EXTENT, z, CLF_NO_EXTENT);
    if (stage) {
        stage->length[CLF_X] *= stage->slice_rows;
        stage->length[CLF_Y] = stage->length[CLF_Z];
        stage->length[CLF_Z] = stage->slice_rows = 1;
        stage->reach = clf_stage_radius(stage, CLF_Y);
    }
    return stage;
}

void clf_add_weights(clf_stage_builder *b, const double *numbers, size_t count) {
    for (const double *number = numbers; number < numbers + count; number++)
        if (b->finisher.real == CLF_F64)
            fwrite(number, sizeof *number, 1, b->weights.file);
        else
            fwrite(&(float){(float)*number}, sizeof(float), 1, b->weights.file);
}

clf_extent clf_step_extent(const clf_stage_builder *b, const clf_step *step, unsigned direction) {
    unsigned axis = clf_geometry_axis(b->geometry, direction);
    return axis < CLF_MAX_AXES ? (clf_extent){step->size[axis], step->before[axis]} : CLF_NO_EXTENT;
}

bool clf_add_whole_window(clf_stage_builder *b, const clf_step *step) {
    return clf_open_stage(b, step->kind, clf_step_extent(b, step, CLF_Z),
                          clf_step_extent(b, step, CLF_Y), clf_step_extent(b, step, CLF_X)) != NULL;
}

bool clf_add_separable_window(clf_stage_builder *b, const clf_step *step) {
    const clf_extent none = CLF_NO_EXTENT, z = clf_step_extent(b, step, CLF_Z);
    const clf_extent y = clf_step_extent(b, step, CLF_Y), x = clf_step_extent(b, step, CLF_X);
    bool splits = y.size > 1 && x.size > 1 && clf_max(y.size, x.size) > MAX_FOLD_SIZE;
    return (z.size == 1 || clf_open_along_z(b, step->kind, z)) &&
           (!splits || clf_open_stage(b, step->kind, none, y, none)) &&
           (y.size * x.size == 1 || clf_open_stage(b, step->kind, none, splits ? none : y, x));
}

/* Pointwise steps and the conversion need a stage to end, even if no window comes before them. */
static bool ensure_stage(clf_stage_builder *b) {
    return b->stages->count ||
           clf_open_stage(b, &clf_map_kind, CLF_NO_EXTENT, CLF_NO_EXTENT, CLF_NO_EXTENT);
}

static bool add_step(clf_stage_builder *b, const clf_step *step) {
    if (step->kind->add_stages) {
        bool is_identity = step->kind->skips_unit_window && clf_step_area(step) == 1;
        return is_identity || step->kind->add_stages(b, step);
    }
    if (!ensure_stage(b))
        return false;
    if (!step->kind->joins_channels)
        b->points[b->point_count++] = step;
    return true;
}

static bool add_steps(clf_stage_builder *b, unsigned count, const clf_type *result) {
    for (unsigned i = 0; i < count; i++)
        if (!add_step(b, &b->chain->steps[i]))
            return false;
    return ensure_stage(b) && close_stage(b, result);
}

bool clf_stages_make(clf_stages *stages, const clf_chain *chain, unsigned count,
                     const clf_geometry *geometry, clf_type in, clf_type out, clf_error **error) {
    clf_type real = is_wide(in) || is_wide(out) || chain->passes_f32 ? CLF_F64 : CLF_F32;
    clf_finisher finisher = {.real = real, .type = in, .range = in, .wraps = chain->wraps_output};
    clf_stage_builder b = {stages, chain, geometry, finisher, .error = error};
    /* A window may take a stage for each axis, and a chain may start with one that has
     * CLF_NO_EXTENT. */
    stages->list = calloc(3 * chain->count + 1, sizeof *stages->list);
    bool ok = clf_allocated(stages->list, error) && clf_text_open(&b.weights, error) &&
              add_steps(&b, count, count < chain->count ? NULL : &out);
    char *weights = clf_text_close(&b.weights, ok, error);
    stages->weights_start = b.finisher.slot_count * sizeof *b.finisher.slots;
    stages->constant_bytes = stages->weights_start + b.weights.size;
    stages->constants = weights ? malloc(stages->constant_bytes + 1) : NULL;
    ok = weights && clf_allocated(stages->constants, error);
    if (ok)
        memcpy(mempcpy(stages->constants, b.finisher.slots, stages->weights_start), weights,
               b.weights.size);
    free(weights);
    return ok;
}

void clf_stages_clear(clf_stages *stages) {
    for (unsigned i = 0; i < stages->count; i++)
        free(stages->list[i].text);
    free(stages->list);
    free(stages->constants);
}
