#include "ops/filter/weights.h"

#include "base/sizes.h"

#include <math.h>

size_t clf_gaussian_radius(double sigma) {
    return (size_t)(4 * sigma + 0.5);
}

/* The distance after which the bordered axis repeats, or 0 if it does not. */
static size_t period_of(size_t length, clf_border border) {
    switch (border) {
    case CLF_BORDER_REFLECT:
        return length > 1 ? 2 * length : 1;
    case CLF_BORDER_MIRROR:
        return length > 1 ? 2 * length - 2 : 1;
    case CLF_BORDER_WRAP:
        return clf_max(length, 1);
    case CLF_BORDER_NEAREST:
    case CLF_BORDER_CONSTANT:
        break;
    }
    return 0;
}

size_t clf_folded_radius(size_t radius, size_t length, clf_border border) {
    size_t period = period_of(length, border);
    return clf_min(radius, period ? period / 2 : clf_less(length, 1));
}

void clf_gaussian_weights(double sigma, size_t length, clf_border border, double *weights) {
    size_t radius = clf_gaussian_radius(sigma), folded = clf_folded_radius(radius, length, border);
    size_t period = period_of(length, border);
    for (size_t k = 0; k <= folded; k++)
        weights[k] = k == 0;
    long double total = 0;
    for (size_t k = 1; k <= radius; k++) {
        double weight = exp(-0.5 * (double)(k * k) / (sigma * sigma));
        if (k > folded && border == CLF_BORDER_CONSTANT) {
            total += 2 * weight;
            continue;
        }
        size_t same = period ? clf_min(k % period, period - k % period) : clf_min(k, folded);
        weights[same] += same ? weight : 2 * weight;
    }
    for (size_t k = 0; k <= folded; k++)
        total += k ? 2 * weights[k] : weights[k];
    for (size_t k = 0; k <= folded; k++)
        weights[k] /= (double)total;
}
