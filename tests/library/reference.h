/* The Gaussian by its definition, in f64, with none of the library's code. */
#ifndef TESTS_LIBRARY_REFERENCE_H
#define TESTS_LIBRARY_REFERENCE_H

#include <clfleet/clfleet.h>

void reference_gaussian(double *values, unsigned axes, const size_t *shape, const double *sigma,
                        clf_border border);

#endif
