/* The fault layer's simulated clock. faults.h has the part of it that tests use. */
#ifndef TESTS_LAYER_CLOCK_H
#define TESTS_LAYER_CLOCK_H

#include <stddef.h>

/* Spins until that time. A clock that is stopped jumps there. */
void clock_spin_until(double time);

/* The calls of nanosleep so far. */
size_t clock_naps(void);

#endif
