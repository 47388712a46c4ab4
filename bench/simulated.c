/* Prints the scheduler's efficiency on simulated devices, with nothing known of them beforehand. */
#include "plan/simulation.h"

#include <stdio.h>

#define RUNS 27

static int ascending(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* The runs take the cost profiles in turn. */
static void print_cell(uint64_t *seed, unsigned count, double spread) {
    double efficiencies[RUNS];
    for (int i = 0; i < RUNS; i++) {
        simulation s = random_simulation(seed, count, spread, (cost_profile)(i % PROFILES));
        efficiencies[i] = ideal_seconds(&s) / simulate(&s);
    }
    qsort(efficiencies, RUNS, sizeof *efficiencies, ascending);
    printf(" %.3f (%.3f) |", efficiencies[RUNS / 2], efficiencies[0]);
}

int main(void) {
    static const double spreads[] = {1, 10, 100, 1000};
    uint64_t seed = 2026;
    printf("| Simulated devices |");
    for (size_t i = 0; i < COUNT(spreads); i++)
        printf(" Speeds %.0fx apart |", spreads[i]);
    puts("\n|--:|--:|--:|--:|--:|");
    for (unsigned count = 2; count <= MAX_SIMULATED; count *= 2) {
        printf("| %u |", count);
        for (size_t i = 0; i < COUNT(spreads); i++)
            print_cell(&seed, count, spreads[i]);
        putchar('\n');
    }
    return 0;
}
