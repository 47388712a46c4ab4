/* Turning a chain's steps into stages. */
#include "base/type.h"
#include "ops/filter/builder.h"
#include "ops/filter/fold.h"
#include "ops/filter/program.h"
#include "ops/filter/thin_blocking.h"

static bool is_wide(clf_type type) {
    return type != CLF_F32 && clf_type_size(type) > 2;
}

/* `result` is the type to convert to, or NULL. `tail` is a formula of that result, or NULL. */
static bool close_stage(clf_stage_builder *b, const clf_type *result, const clf_formula *tail) {
    clf_stage *stage = clf_last_stage(b);
    if (!stage)
        return true;
    if (stage->kind->adjust_types && !stage->is_general)
        stage->kind->adjust_types(stage, b->point_count ? NULL : result);
    clf_type real = b->finisher.real, type = b->finisher.type = stage->value;
    b->finisher.is_whole = stage->terms.are_exact && !stage->is_general;
    bool has_f64 = stage->in == CLF_F64 || type == CLF_F64;
    for (unsigned i = 0; i < b->point_count; i++) {
        type = clf_finish_type(b->points[i], real);
        has_f64 |= type == CLF_F64;
        if (b->points[i]->kind->is_costly)
            stage->costly = b->points[i]->kind;
    }
    clf_type last = result ? *result : type;
    has_f64 |= last == CLF_F64 || (real == CLF_F64 && clf_finish_rounds(type, last));
    stage->out = tail ? clf_formula_type(tail, tail->count - 1) : last;
    b->stages->values[stage->target].type = stage->out;
    /* A stage that only compares wide integers needs no f64, and so builds on any device. */
    stage->real = has_f64 ? real : CLF_F32;
    b->stages->needs_f64 |= has_f64 || (tail && clf_formula_measure(tail).has_f64);

    clf_text text;
    bool ok = clf_text_open(&text, b->error) && clf_stage_write(stage, text.file, b->error);
    if (ok)
        clf_finish_write(&b->finisher, b->points, b->point_count, last, tail, text.file);
    stage->text = clf_text_close(&text, ok, b->error);
    b->point_count = 0;
    b->is_open = false;
    return stage->text != NULL;
}

bool clf_close_stage(clf_stage_builder *b) {
    return close_stage(b, NULL, NULL);
}

/* What order.cl turns a type into. */
static clf_type ordered_type(clf_type type) {
    return type == CLF_F32 ? CLF_I32 : type == CLF_F64 ? CLF_I64 : type;
}

/* Returns whether the type holds the number exactly. A float takes the nearest that it has. */
static bool store_outside(clf_type type, long double number, int64_t *bits) {
    *bits = 0;
    if (clf_type_is_float(type))
        return clf_store_number(type, (double)number, bits) &&
               (isnan(number) || clf_load_number(type, bits) == number);
    if (clf_type_size(type) < sizeof *bits)
        return clf_store_number(type, (double)number, bits);
    long double least = type == CLF_I64 ? -0x1p63L : 0;
    if (!(number >= least && number < least + 0x1p64L && number == floorl(number)))
        return false;
    *bits = number < 0 ? (int64_t)number : (int64_t)(uint64_t)number;
    return true;
}

/* The stage has its window and its input's type. */
static void set_borders(clf_stage_builder *b, clf_stage *stage) {
    for (unsigned d = 0; d < 3; d++) {
        if (stage->size[d] == 1)
            continue;
        unsigned axis = clf_geometry_axis(b->geometry, stage->is_along_z ? CLF_Z : d);
        stage->borders[d] = b->chain->borders[axis];
        b->stages->wraps |= stage->borders[d] == CLF_BORDER_WRAP;
        if (stage->borders[d] == CLF_BORDER_CONSTANT && b->outside != 0)
            store_outside(stage->in, b->outside, &stage->outside);
    }
}

static clf_stage *open_stage(clf_stage_builder *b, const clf_step_kind *kind, bool is_along_z,
                             const clf_extent window[3]) {
    unsigned source = b->value;
    clf_stage *stage = clf_close_stage(b) ? clf_append_stage(b, kind, &source, 1) : NULL;
    if (!stage)
        return NULL;
    b->is_open = true;
    for (unsigned d = 0; d < 3; d++) {
        stage->size[d] = window[d].size;
        stage->before[d] = window[d].before;
    }
    stage->is_general = b->stages->is_general && kind->general;
    stage->has_depth = b->geometry->has_depth;
    stage->is_along_z = is_along_z;
    stage->joins_channels = window[CLF_X].size == 1;
    clf_stage_measure(stage, b->geometry);
    stage->thin_row = clf_stage_area(stage) > 1 ? clf_find_thin_row(stage, b->geometry) : 0;
    stage->inputs = b->stages->values[source].width;
    stage->unrolls = clf_window_unrolls(window[CLF_Y].size, window[CLF_X].size);
    stage->in = b->stages->values[source].type;
    set_borders(b, stage);
    stage->real = b->finisher.real;
    stage->work = kind->only_compares ? ordered_type(stage->in) : stage->real;
    stage->value = kind->only_compares ? stage->in : stage->real;
    return stage;
}

clf_stage *clf_open_stage(clf_stage_builder *b, const clf_step_kind *kind, clf_extent z,
                          clf_extent y, clf_extent x) {
    return open_stage(b, kind, false, (clf_extent[]){z, y, x});
}

clf_stage *clf_open_along_z(clf_stage_builder *b, const clf_step_kind *kind, clf_extent z) {
    return open_stage(b, kind, true, (clf_extent[]){CLF_NO_EXTENT, z, CLF_NO_EXTENT});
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

/* One general stage stands for both, so that it needs no other program. But it would give the
 * second pass the average of a constant border, where a second stage has the constant itself. */
bool clf_window_splits(const clf_stage_builder *b, clf_extent y, clf_extent x, size_t most) {
    return y.size > 1 && x.size > 1 && clf_max(y.size, x.size) > most &&
           (!b->stages->is_general || b->outside != 0);
}

bool clf_add_separable_window(clf_stage_builder *b, const clf_step *step) {
    const clf_extent none = CLF_NO_EXTENT, z = clf_step_extent(b, step, CLF_Z);
    const clf_extent y = clf_step_extent(b, step, CLF_Y), x = clf_step_extent(b, step, CLF_X);
    bool splits = clf_window_splits(b, y, x, CLF_MAX_FOLD_SIZE);
    return (z.size == 1 || clf_open_along_z(b, step->kind, z)) &&
           (!splits || clf_open_stage(b, step->kind, none, y, none)) &&
           (y.size * x.size == 1 || clf_open_stage(b, step->kind, none, splits ? none : y, x));
}

/* Pointwise steps and the conversion need a stage to end, even if no window comes before them. */
static bool ensure_stage(clf_stage_builder *b) {
    return b->is_open ||
           clf_open_stage(b, &clf_map_kind, CLF_NO_EXTENT, CLF_NO_EXTENT, CLF_NO_EXTENT);
}

/* Kernels load the border as they load the input, so the input's type must hold its value. */
static bool make_room_for_outside(clf_stage_builder *b, const clf_step *step) {
    b->outside = 0;
    for (unsigned i = 0; i < b->chain->axes; i++)
        if (step->size[i] > 1 && b->chain->borders[i] == CLF_BORDER_CONSTANT)
            b->outside = step->outside;
    if (b->outside == 0)
        return true;
    if (!clf_close_stage(b))
        return false;
    clf_type type = b->stages->values[b->value].type, real = b->finisher.real;
    return type == real || store_outside(type, b->outside, &(int64_t){0}) ||
           (ensure_stage(b) && close_stage(b, &real, NULL));
}

static bool add_step(clf_stage_builder *b, const clf_step *step) {
    if (step->kind->add_stages) {
        bool is_identity = step->kind->skips_unit_window && clf_step_area(step) == 1;
        return is_identity || (make_room_for_outside(b, step) && step->kind->add_stages(b, step));
    }
    if (!ensure_stage(b))
        return false;
    if (!step->kind->joins_channels)
        b->points[b->point_count++] = step;
    return true;
}

static bool has_room_for_numbers(clf_stage_builder *b, const clf_formula *tail) {
    size_t most = b->finisher.slot_count + (size_t)b->chain->count * CLF_STEP_SLOTS +
                  (tail ? clf_formula_measure(tail).constant_count : 0);
    if (most > CLF_COUNT(b->finisher.slots))
        CLF_FAIL(b->error, CLF_ERROR_UNSUPPORTED, "the expression's chains have too many steps");
    return most <= CLF_COUNT(b->finisher.slots);
}

bool clf_add_chain(clf_stage_builder *b, const clf_chain *chain, unsigned count, clf_type out,
                   const clf_formula *tail) {
    clf_type in = b->stages->values[b->value].type;
    unsigned source = b->value;
    b->chain = chain;
    bool saturates = count && count == chain->count && !chain->wraps_output;
    b->final_step = saturates ? &chain->steps[count - 1] : NULL;
    b->final_type = out;
    b->finisher.real = is_wide(in) || is_wide(out) || chain->passes_f32 ? CLF_F64 : CLF_F32;
    b->finisher.range = in;
    b->finisher.wraps = chain->wraps_output;
    bool ok = has_room_for_numbers(b, tail);
    for (unsigned i = 0; ok && i < count; i++)
        ok = add_step(b, &chain->steps[i]);
    bool is_made = ok && !b->is_open && b->value != source && !tail &&
                   (count < chain->count || b->stages->values[b->value].type == out);
    return is_made ||
           (ok && ensure_stage(b) && close_stage(b, count < chain->count ? NULL : &out, tail));
}
