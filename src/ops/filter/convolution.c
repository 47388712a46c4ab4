#include "ops/filter/convolution.h"

#include "base/assert.h"
#include "base/error.h"
#include "base/type.h"
#include "ops/filter/average.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A power of two that leaves f32 a little room, either way. */
#define F32_REACH 0x1p120

/* A long sum would drift if it took its terms one by one. */
#define MAX_UNBATCHED 81
#define MIN_BATCH 24

typedef struct {
    long double total, magnitude; /* The sums of the weights, and of their absolute values. */
    double least;                 /* The least absolute value but 0. */
    size_t heaviest;              /* The index of the greatest. */
    bool has_negative, are_whole;
} summary;

static summary summarize(const double *weights, size_t count) {
    summary all = {.least = INFINITY, .are_whole = true};
    for (size_t i = 0; i < count; i++) {
        double size = fabs(weights[i]);
        all.total += weights[i];
        all.magnitude += size;
        all.least = size > 0 && size < all.least ? size : all.least;
        all.heaviest = size > fabs(weights[all.heaviest]) ? i : all.heaviest;
        all.has_negative |= weights[i] < 0;
        all.are_whole &= size == floor(size);
    }
    return all;
}

bool clf_convolution_fits_f32(const double *weights, size_t count) {
    summary all = summarize(weights, count);
    /* Where the weights are modest, one that underflows is too small to matter. */
    return all.magnitude < 0x1p16 || all.magnitude < F32_REACH * fmin(all.least, 1);
}

/* The kernel goes down each column of each plane in turn. */
static void place_of(const size_t size[3], size_t index, size_t place[3]) {
    place[CLF_Y] = index % size[CLF_Y];
    place[CLF_X] = index / size[CLF_Y] % size[CLF_X];
    place[CLF_Z] = index / size[CLF_Y] / size[CLF_X];
}

/* The weight of a place in the window. A convolution flips its weights. */
static double weight_at(const clf_stage *stage, const double *weights, const size_t place[3]) {
    size_t row = place[CLF_Z] * stage->size[CLF_Y] + place[CLF_Y];
    return weights[clf_stage_area(stage) - 1 - (row * stage->size[CLF_X] + place[CLF_X])];
}

static bool is_antisymmetric(const clf_stage *stage, const double *weights, unsigned direction) {
    for (size_t i = 0, place[3]; i < clf_stage_area(stage); i++) {
        place_of(stage->size, i, place);
        double weight = weight_at(stage, weights, place);
        place[direction] = stage->size[direction] - 1 - place[direction];
        if (weight != -weight_at(stage, weights, place))
            return false;
    }
    return true;
}

static bool is_exact(const clf_stage *stage, const summary *all) {
    int digits = stage->real == CLF_F32 ? FLT_MANT_DIG : DBL_MANT_DIG;
    return !clf_type_is_float(stage->in) && all->are_whole &&
           all->magnitude <= ldexp(1, digits - 8 * (int)clf_type_size(stage->in));
}

static clf_terms choose_terms(const clf_stage *stage, const double *weights) {
    summary all = summarize(weights, clf_stage_area(stage));
    clf_terms terms = {.are_exact = is_exact(stage, &all)};
    if (terms.are_exact || (!all.has_negative && clf_is_average(stage->real, all.total)))
        return terms;
    terms.are_scaled = true;
    if (!all.has_negative)
        return terms;
    for (unsigned d = 0; d < 3; d++)
        if ((terms.are_mirrored[d] = is_antisymmetric(stage, weights, d)))
            return terms;
    terms.are_relative = true;
    return terms;
}

/* Weights that were meant to add up to 0, or to 1, miss that by their own rounding. */
static long double intended_total(clf_type real, const summary *all) {
    if (fabsl(all->total) <= 2 * DBL_EPSILON * all->magnitude)
        return 0;
    return clf_is_average(real, 1 + fabsl(all->total - 1)) ? 1 : all->total;
}

/* Writes the header, and then the weights, scaled so that no partial sum can overflow. */
static void write_scaled(const clf_stage *stage, const double *weights, size_t count,
                         double *numbers) {
    summary all = summarize(weights, count);
    int shift = (int)fminl(fmaxl(logbl(all.magnitude) + 2, 0), DBL_MAX_EXP - 2);
    size_t base[3];
    place_of(stage->size, all.heaviest, base);
    const double header[CLF_CONVOLUTION_HEADER] = {
        ldexp(1, shift), (double)ldexpl(intended_total(stage->real, &all), -shift),
        (double)base[CLF_Z], (double)base[CLF_Y], (double)base[CLF_X]};
    numbers = mempcpy(numbers, header, sizeof header);
    for (size_t i = 0; i < count; i++)
        numbers[i] = ldexp(weights[i], -shift);
}

double *clf_convolution_numbers(clf_stage *stage, const double *weights, size_t *count,
                                clf_error **error) {
    clf_terms *terms = &stage->terms;
    *terms = choose_terms(stage, weights);
    size_t size[3], used = 1;
    for (unsigned d = 0; d < 3; d++)
        used *= size[d] = terms->are_mirrored[d] ? stage->size[d] / 2 : stage->size[d];
    CLF_ASSERT(used > 0);
    *count = used + (terms->are_scaled ? CLF_CONVOLUTION_HEADER : 0);
    double *numbers = malloc((*count + used) * sizeof *numbers);
    if (!clf_allocated(numbers, error))
        return NULL;
    double *ordered = numbers + *count;
    for (size_t i = 0, place[3]; i < used; i++) {
        place_of(size, i, place);
        ordered[i] = weight_at(stage, weights, place);
        /* Zero times an integer does no harm, and testing for it costs time. */
        terms->skip_zeros |= ordered[i] == 0 && clf_type_is_float(stage->in);
    }
    /* A sum drifts least if it has as many batches as each has terms. */
    if (used > MAX_UNBATCHED)
        terms->batch = clf_max((size_t)sqrt((double)used), MIN_BATCH);
    clf_weighted_sum sum = {stage->real, used, size[CLF_Y], terms->batch};
    if (terms->are_scaled)
        write_scaled(stage, ordered, used, numbers);
    else
        clf_average_round(sum, ordered, numbers);
    return numbers;
}
