#include "plan/race.h"

#include <math.h>
#include <stdlib.h>

#define WINNING_RATIO 0.97
#define WINNING_CHANCE 0.01

static int ascending(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

double clf_sorted_median(double *numbers, unsigned count) {
    qsort(numbers, count, sizeof *numbers, ascending);
    return (numbers[(count - 1) / 2] + numbers[count / 2]) / 2;
}

bool clf_race_is_won(double *ratios, unsigned count) {
    if (!count || !(clf_sorted_median(ratios, count) < WINNING_RATIO))
        return false;
    /* The chance that a variant of equal speed would lose this few trials. */
    double ways = 1, chance = 1;
    for (unsigned lost = 0; ratios[count - 1 - lost] >= 1; lost++) {
        ways *= (double)(count - lost) / (lost + 1);
        chance += ways;
    }
    return ldexp(chance, -(int)count) < WINNING_CHANCE;
}
