#include "kernel/check/poison.h"

#include "base/sizes.h"
#include "base/type.h"

#include <math.h>
#include <string.h>

#define MAX_SAMPLES 65536

static void set_numbers(char *element, const clf_elements *array, double number) {
    for (size_t at = 0; at < array->element; at += clf_type_size(array->type))
        clf_store_number(array->type, number, element + at);
}

static void choose(clf_poison poison, const clf_elements *array, char *element) {
    const char *least = array->data, *greatest = array->data;
    double low = INFINITY, high = -INFINITY;
    size_t step = (array->bytes / array->element / MAX_SAMPLES | 1) * array->element;
    for (size_t at = 0; at < array->bytes; at += step) {
        /* Ranking by the sum finds different elements whichever of their numbers vary. */
        double sum = 0;
        for (size_t component = 0; component < array->element;
             component += clf_type_size(array->type))
            sum += clf_load_number(array->type, array->data + at + component);
        least = sum < low ? array->data + at : least;
        greatest = sum > high ? array->data + at : greatest;
        low = fmin(low, sum);
        high = fmax(high, sum);
    }
    if (array->bytes)
        memcpy(element, poison == CLF_POISON_LEAST ? least : greatest, array->element);
    else
        set_numbers(element, array, 1);
    if (poison == CLF_POISON_LEAST && least == greatest)
        set_numbers(element, array, low == 0);
    if (poison == CLF_POISON_NAN && clf_type_is_float(array->type))
        set_numbers(element, array, NAN);
}

void clf_poison_fill(clf_poison poison, const clf_elements *array, char *block, size_t bytes) {
    choose(poison, array, block);
    for (size_t done = array->element; done < bytes; done *= 2)
        memcpy(block + done, block, clf_min(done, bytes - done));
}
