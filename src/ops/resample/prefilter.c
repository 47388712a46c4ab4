#include "ops/resample/prefilter.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define SPACING 4

/* The weights that are left out are below this. */
#define TAIL 1e-16

/* A pole z gives the filter whose weight k is z^|k|. They are the roots, within the unit circle, of
 * the polynomial whose coefficients are the B-spline's values at whole numbers. */
static const double poles[][2] = {
    [2] = {-0.17157287525380990, 0},
    [3] = {-0.26794919243112271, 0},
    [4] = {-0.36134122590022018, -0.013725429297339121},
    [5] = {-0.43057534709997379, -0.043096288203264654},
};

/* Both are symmetric, and are given from the middle out. */
static void convolve(double *weights, const double *with) {
    const int most = CLF_PREFILTER_WEIGHTS - 1;
    double made[CLF_PREFILTER_WEIGHTS] = {0};
    for (int k = 0; k <= most; k++)
        for (int j = k - most; j <= most; j++)
            made[k] += weights[abs(j)] * with[abs(k - j)];
    memcpy(weights, made, sizeof made);
}

static void normalize(double *weights, int radius) {
    double sum = 0;
    for (int k = radius; k > 0; k--)
        sum += 2 * weights[k];
    sum += weights[0];
    for (int k = 0; k <= radius; k++)
        weights[k] /= sum;
}

/* With q for a move of one element, 1 / (1 - z q) is (1 + z q + ... ) / (1 - (z q)^SPACING), where
 * the sum has SPACING terms. Each side times its mirror image gives the two windows. */
clf_prefilter clf_prefilter_of(unsigned order, clf_mapping *mapping) {
    clf_prefilter filter = {.radii = {0, (int)(log(TAIL) / log(pow(poles[order][0], SPACING)))},
                            .spacings = {1, SPACING}};
    mapping->weights[0][0] = mapping->weights[1][0] = 1;
    for (unsigned i = 0; i < order / 2; i++) {
        const double z = poles[order][i];
        double near[CLF_PREFILTER_WEIGHTS] = {0}, far[CLF_PREFILTER_WEIGHTS];
        for (int k = 0; k < CLF_PREFILTER_WEIGHTS; k++) {
            for (int j = 0; j + k < SPACING; j++)
                near[k] += pow(z, 2 * j + k);
            far[k] = pow(z, SPACING * k);
        }
        convolve(mapping->weights[0], near);
        convolve(mapping->weights[1], far);
        filter.radii[0] += SPACING - 1;
    }
    for (int stage = 0; stage < CLF_PREFILTER_STAGES; stage++) {
        normalize(mapping->weights[stage], filter.radii[stage]);
        filter.reach += filter.radii[stage] * filter.spacings[stage];
    }
    return filter;
}
