#include "reference.h"

#include "support.h"

#include <math.h>

static double bordered(const double *line, long length, long i, clf_border border) {
    while (i < 0 || i >= length) {
        if (border == CLF_BORDER_CONSTANT)
            return 0;
        if (border == CLF_BORDER_NEAREST || length == 1)
            i = i < 0 ? 0 : length - 1;
        else if (border == CLF_BORDER_WRAP)
            i += i < 0 ? length : -length;
        else if (border == CLF_BORDER_REFLECT)
            i = i < 0 ? -i - 1 : 2 * length - 1 - i;
        else
            i = i < 0 ? -i : 2 * length - 2 - i;
    }
    return line[i];
}

static void blur_axis(double *values, size_t count, size_t length, size_t stride, double sigma,
                      clf_border border) {
    long radius = (long)(4 * sigma + 0.5);
    double *weights = allocate((size_t)(radius + 1) * sizeof *weights), total = -1;
    for (long k = 0; k <= radius; k++)
        total += 2 * (weights[k] = exp(-0.5 * (double)(k * k) / (sigma * sigma)));
    double *line = allocate(length * sizeof *line);
    for (size_t start = 0; start < count; start++) {
        if (start / stride % length)
            continue;
        for (size_t i = 0; i < length; i++)
            line[i] = values[start + i * stride];
        for (size_t i = 0; i < length; i++) {
            double sum = 0;
            for (long k = -radius; k <= radius; k++)
                sum += weights[labs(k)] * bordered(line, (long)length, (long)i + k, border);
            values[start + i * stride] = sum / total;
        }
    }
    free(line);
    free(weights);
}

void reference_gaussian(double *values, unsigned axes, const size_t *shape, const double *sigma,
                        clf_border border) {
    size_t count = 1;
    for (unsigned axis = 0; axis < axes; axis++)
        count *= shape[axis];
    size_t stride = count;
    for (unsigned axis = 0; axis < axes; axis++) {
        stride /= shape[axis];
        if (sigma[axis] > 0)
            blur_axis(values, count, shape[axis], stride, sigma[axis], border);
    }
}
