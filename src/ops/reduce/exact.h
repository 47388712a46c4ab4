/* Integers that are wide enough for the square of a sum of any f64s, counted in least denormals. */
#ifndef CLF_OPS_REDUCE_EXACT_H
#define CLF_OPS_REDUCE_EXACT_H

#include <stdint.h>

#define CLF_EXACT_DIGITS 140

/* Two's complement, from the lowest digit. */
typedef struct {
    uint32_t digits[CLF_EXACT_DIGITS];
} clf_exact;

clf_exact clf_exact_from(uint64_t value);

/* Adds a number in base 2^32 whose `count` digits have not been carried. Each is within ±2^62. */
void clf_exact_add(clf_exact *total, const int64_t *digits, unsigned count);

/* Adds a * b, or takes it away if `sign` is -1. */
void clf_exact_add_product(clf_exact *total, const clf_exact *a, const clf_exact *b, int sign);

/* The 64 bits that start at bit 64 * `index`. */
uint64_t clf_exact_word(const clf_exact *number, unsigned index);

/* The number times 2^exponent. Rounding that to f64 is as good as rounding the exact value. */
long double clf_exact_scaled(const clf_exact *number, int exponent);

#endif
