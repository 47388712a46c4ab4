#include "ops/filter/stages.h"

#include "base/text.h"
#include "base/type.h"
#include "ops/filter/average.h"
#include "ops/filter/convolution.h"
#include "ops/filter/finish.h"
#include "ops/filter/program.h"
#include "ops/filter/weights.h"

#include <string.h>

/* A GPU's Gaussian is unrolled for its window, so its code grows with it. */
#define MAX_UNROLLED_RADIUS 48
#define MAX_UNROLLED_CHANNELS 4
#define MAX_UNROLLED_AREA 81

/* A GPU keeps a column of the window in registers, so a larger one takes two stages. */
#define MAX_FOLD_SIZE 33

typedef struct {
    clf_stages *stages;
    const clf_chain *chain;
    const clf_geometry *geometry;
    clf_finisher finisher;
    clf_text weights;
    /* The last stage has no source until the pointwise steps after it are known. */
    const clf_step *points[CLF_MAX_CHAIN_STEPS];
    unsigned point_count;
    clf_error **error;
} builder;

/* A window along one axis. */
typedef struct {
    size_t size, before;
} extent;

static const extent none = {1, 0};

static bool is_wide(clf_type type) {
    return type != CLF_F32 && clf_type_size(type) > 2;
}

/* `result` is the type to convert to, or NULL. */
static bool close_stage(builder *b, const clf_type *result) {
    if (!b->stages->count)
        return true;
    clf_stage *stage = &b->stages->list[b->stages->count - 1];
    if (stage->kind == CLF_STEP_BOX && stage->in == CLF_U8 && clf_stage_area(stage) <= UINT8_MAX) {
        stage->work = CLF_U16;
        stage->rounds = result && *result == CLF_U8 && !b->point_count && clf_stage_area(stage) % 2;
    }
    clf_type real = b->finisher.real, type = b->finisher.type = clf_stage_value(stage);
    b->finisher.is_whole = stage->terms.are_exact;
    bool has_f64 = stage->in == CLF_F64 || type == CLF_F64;
    for (unsigned i = 0; i < b->point_count; i++) {
        type = clf_finish_type(b->points[i], real);
        has_f64 |= type == CLF_F64;
        stage->has_gamma |= b->points[i]->kind == CLF_STEP_GAMMA;
    }
    stage->out = result ? *result : type;
    has_f64 |= stage->out == CLF_F64 || (real == CLF_F64 && clf_finish_rounds(type, stage->out));
    /* One that only compares wide integers builds on any device. */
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

static clf_type work_type(clf_step_kind kind, clf_type in, clf_type real) {
    if (kind == CLF_STEP_ERODE || kind == CLF_STEP_DILATE || kind == CLF_STEP_MEDIAN)
        return in == CLF_F32 ? CLF_I32 : in == CLF_F64 ? CLF_I64 : in;
    return kind == CLF_STEP_GRAY ? in : real;
}

/* A stage with no window has the kind CLF_STEP_GRAY, even if it has one input. */
static clf_stage *open_stage(builder *b, clf_step_kind kind, extent z, extent y, extent x) {
    if (!close_stage(b, NULL))
        return NULL;
    const clf_geometry *geometry = b->geometry;
    clf_stage *stage = &b->stages->list[b->stages->count++];
    *stage = (clf_stage){
        .kind = kind,
        .block = kind == CLF_STEP_GRAY       ? clf_map_blocking
                 : kind == CLF_STEP_GAUSSIAN ? clf_gaussian_blocking
                                             : clf_window_blocking,
        .length = {geometry->length[CLF_Z], geometry->length[CLF_Y], geometry->length[CLF_X]},
        .channels = geometry->channels,
        .step_rows = geometry->step_rows,
        .inputs = b->stages->count == 1 ? geometry->inputs : 1,
        .size = {z.size, y.size, x.size},
        .before = {z.before, y.before, x.before},
        .unrolls = y.size * x.size <= MAX_UNROLLED_AREA,
        .in = b->finisher.type,
        .work = work_type(kind, b->finisher.type, b->finisher.real),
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

/* A separable window goes along z first, since that leaves fewer planes for the rest. */
static clf_stage *open_along_z(builder *b, clf_step_kind kind, extent z) {
    clf_stage *stage = open_stage(b, kind, none, z, none);
    if (stage) {
        stage->length[CLF_X] *= stage->step_rows;
        stage->length[CLF_Y] = stage->length[CLF_Z];
        stage->length[CLF_Z] = stage->step_rows = 1;
        stage->reach = clf_stage_radius(stage, CLF_Y);
    }
    return stage;
}

static void add_numbers(builder *b, const double *numbers, size_t count) {
    for (const double *number = numbers; number < numbers + count; number++)
        if (b->finisher.real == CLF_F64)
            fwrite(number, sizeof *number, 1, b->weights.file);
        else
            fwrite(&(float){(float)*number}, sizeof(float), 1, b->weights.file);
}

/* Adds the weights along CLF_Y or CLF_X. */
static bool add_gaussian_weights(builder *b, const clf_stage *stage, unsigned direction,
                                 double sigma) {
    size_t count = stage->before[direction] + 1;
    double *exact = malloc(2 * count * sizeof *exact);
    if (!exact)
        return clf_allocated(exact, b->error);
    double *rounded = exact + count;
    clf_gaussian_weights(sigma, stage->length[direction], b->chain->border, exact);
    /* All but the first are for a pair of elements, and so count twice in the sum. */
    for (size_t k = 1; k < count; k++)
        exact[k] *= 2;
    clf_average_round((clf_weighted_sum){.real = b->finisher.real, .count = count}, exact, rounded);
    for (size_t k = 0; k < count; k++)
        rounded[k] *= (k ? 0.5 : 1) * (direction == CLF_X ? 2 : 1);
    add_numbers(b, rounded, count);
    free(exact);
    return true;
}

/* Folds the window onto the stage's image, and lays its weights out as gaussian.cl takes them. */
static bool weigh_gaussian(builder *b, clf_stage *stage, double sigma_y, double sigma_x) {
    if (!stage)
        return false;
    stage->unrolls = stage->channels <= MAX_UNROLLED_CHANNELS;
    for (unsigned d = CLF_Y; d <= CLF_X; d++) {
        size_t whole = stage->size[d] / 2;
        size_t radius = clf_folded_radius(whole, stage->length[d], b->chain->border);
        /* A folded radius follows the image's size, and is not worth a build of its own. */
        stage->unrolls &= radius == whole && radius <= MAX_UNROLLED_RADIUS;
        stage->size[d] = 2 * radius + 1;
        stage->before[d] = radius;
    }
    stage->reach = clf_min(stage->reach, stage->before[CLF_Y]);
    return add_gaussian_weights(b, stage, CLF_Y, sigma_y) &&
           add_gaussian_weights(b, stage, CLF_X, sigma_x);
}

static bool weigh_convolution(builder *b, clf_stage *stage, const double *weights) {
    size_t count;
    double *numbers = clf_convolution_numbers(stage, weights, &count, b->error);
    if (!numbers)
        return false;
    add_numbers(b, numbers, count);
    free(numbers);
    return true;
}

/* Adds Sobel's operator to the last stage, if that is a Gaussian whose blur of the border is the
 * border of its blur. */
static bool fuse_sobel(builder *b) {
    clf_stage *stage = b->stages->count ? &b->stages->list[b->stages->count - 1] : NULL;
    if (!stage || stage->kind != CLF_STEP_GAUSSIAN || stage->ends_in_sobel || b->point_count ||
        !stage->unrolls || stage->size[CLF_Y] == 1 || stage->size[CLF_X] == 1 ||
        b->chain->border == CLF_BORDER_NEAREST || b->chain->border == CLF_BORDER_CONSTANT)
        return false;
    b->stages->can_fuse = true;
    if (!b->stages->fuses)
        return false;
    stage->ends_in_sobel = true;
    for (unsigned d = CLF_Y; d <= CLF_X; d++) {
        stage->size[d] += 2;
        stage->before[d]++;
    }
    stage->reach += !b->geometry->has_depth;
    return true;
}

static bool add_window(builder *b, const clf_step *step) {
    extent along[3];
    double sigma[3];
    for (unsigned d = 0; d < 3; d++) {
        unsigned axis = clf_geometry_axis(b->geometry, d);
        along[d] = axis < CLF_MAX_AXES ? (extent){step->size[axis], step->before[axis]} : none;
        sigma[d] = axis < CLF_MAX_AXES ? step->numbers[axis] : 0;
    }
    extent z = along[CLF_Z], y = along[CLF_Y], x = along[CLF_X];
    bool is_flat = z.size == 1, is_only_deep = y.size * x.size == 1;
    clf_step_kind kind = step->kind;
    if (kind == CLF_STEP_GAUSSIAN)
        return (is_flat || weigh_gaussian(b, open_along_z(b, kind, z), sigma[CLF_Z], 0)) &&
               (is_only_deep ||
                weigh_gaussian(b, open_stage(b, kind, none, y, x), sigma[CLF_Y], sigma[CLF_X]));
    if (clf_step_is_fold(kind)) {
        bool splits = y.size > 1 && x.size > 1 && clf_max(y.size, x.size) > MAX_FOLD_SIZE;
        return (is_flat || open_along_z(b, kind, z)) &&
               (!splits || open_stage(b, kind, none, y, none)) &&
               (is_only_deep || open_stage(b, kind, none, splits ? none : y, x));
    }
    if (kind == CLF_STEP_SOBEL && is_flat && y.size == 3 && x.size == 3 && fuse_sobel(b))
        return true;
    clf_stage *stage = open_stage(b, kind, z, y, x);
    return stage && (kind != CLF_STEP_CONVOLVE || weigh_convolution(b, stage, step->weights));
}

static bool does_nothing(const clf_step *step) {
    return step->kind >= CLF_STEP_GAUSSIAN && step->kind != CLF_STEP_CONVOLVE &&
           clf_step_area(step) == 1;
}

static bool add_steps(builder *b, unsigned count, const clf_type *result) {
    bool ok = true;
    for (const clf_step *step = b->chain->steps; ok && step < b->chain->steps + count; step++) {
        if (step->kind >= CLF_STEP_GAUSSIAN)
            ok = does_nothing(step) || add_window(b, step);
        else if ((ok = b->stages->count || open_stage(b, CLF_STEP_GRAY, none, none, none)) &&
                 step->kind != CLF_STEP_GRAY)
            b->points[b->point_count++] = step;
    }
    return ok && (b->stages->count || open_stage(b, CLF_STEP_GRAY, none, none, none)) &&
           close_stage(b, result);
}

bool clf_stages_make(clf_stages *stages, const clf_chain *chain, unsigned count,
                     const clf_geometry *geometry, clf_type in, clf_type out, clf_error **error) {
    clf_type real = is_wide(in) || is_wide(out) || chain->passes_f32 ? CLF_F64 : CLF_F32;
    clf_finisher finisher = {.real = real, .type = in, .range = in, .wraps = chain->wraps_output};
    builder b = {stages, chain, geometry, finisher, .error = error};
    /* A window may take a stage for each axis, and a chain may start with one that has none. */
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
