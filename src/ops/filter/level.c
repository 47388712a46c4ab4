#include "ops/filter/level.h"

#include <stdlib.h>

/* The elements on one side of a split. scikit-image counts them in f32. With thousands of bins the
 * best splits differ by less than that rounds off, so the same rounding is what gives the same
 * level. */
typedef struct {
    float weight;
    double sum;
} class;

static class with_bin(class side, uint64_t count, double value) {
    return (class){side.weight + (float)count, side.sum + (float)count * value};
}

bool clf_otsu_split(const uint64_t *counts, size_t bins, double origin, size_t *last,
                    clf_error **error) {
    class *from = calloc(bins + 1, sizeof *from), darker = {0};
    if (!clf_allocated(from, error))
        return false;
    for (size_t i = bins; i--;)
        from[i] = with_bin(from[i + 1], counts[i], origin + (double)i);
    double best = -1;
    *last = 0;
    for (size_t i = 0; i < bins; i++) {
        darker = with_bin(darker, counts[i], origin + (double)i);
        class brighter = from[i + 1];
        /* A split with nothing above it counts only if there is no other. */
        double gap = darker.sum / darker.weight - brighter.sum / brighter.weight;
        double variance = brighter.weight > 0 ? darker.weight * brighter.weight * (gap * gap) : 0;
        if (darker.weight > 0 && variance > best) {
            best = variance;
            *last = i;
        }
    }
    free(from);
    return true;
}
