#include "ops/reduce/exact.h"

#include <math.h>
#include <stddef.h>

#define BASE ((int64_t)1 << 32)

clf_exact clf_exact_from(uint64_t value) {
    return (clf_exact){{(uint32_t)value, (uint32_t)(value >> 32)}};
}

void clf_exact_add(clf_exact *total, const int64_t *digits, unsigned count) {
    int64_t carry = 0;
    for (unsigned i = 0; i < CLF_EXACT_DIGITS && (i < count || carry); i++) {
        int64_t sum = carry + total->digits[i] + (i < count ? digits[i] : 0);
        total->digits[i] = (uint32_t)sum;
        carry = (sum - total->digits[i]) / BASE;
    }
}

void clf_exact_add_product(clf_exact *total, const clf_exact *a, const clf_exact *b, int sign) {
    int64_t digits[CLF_EXACT_DIGITS + 1] = {0};
    for (unsigned i = 0; i < CLF_EXACT_DIGITS; i++) {
        for (unsigned j = 0; a->digits[i] && i + j < CLF_EXACT_DIGITS; j++) {
            uint64_t product = (uint64_t)a->digits[i] * b->digits[j];
            digits[i + j] += sign * (int64_t)(uint32_t)product;
            digits[i + j + 1] += sign * (int64_t)(product >> 32);
        }
    }
    clf_exact_add(total, digits, CLF_EXACT_DIGITS);
}

uint64_t clf_exact_word(const clf_exact *number, unsigned index) {
    const uint32_t *digits = number->digits + 2 * (size_t)index;
    return (uint64_t)digits[1] << 32 | digits[0];
}

/* Keeps the top 64 bits, and sets the last as a sticky bit if any below them is set. */
static long double scaled_magnitude(const clf_exact *number, int exponent) {
    unsigned top = CLF_EXACT_DIGITS / 2 - 1;
    while (top && !clf_exact_word(number, top))
        top--;
    uint64_t bits = clf_exact_word(number, top), rest = top ? clf_exact_word(number, top - 1) : 0;
    int shift = bits ? __builtin_clzll(bits) : 0;
    bits = bits << shift | rest >> 1 >> (63 - shift);
    rest <<= shift;
    for (unsigned i = 0; i + 1 < top; i++)
        rest |= clf_exact_word(number, i);
    return ldexpl((long double)(bits | (rest != 0)), exponent + 64 * (int)top - shift);
}

long double clf_exact_scaled(const clf_exact *number, int exponent) {
    if (!(number->digits[CLF_EXACT_DIGITS - 1] >> 31))
        return scaled_magnitude(number, exponent);
    clf_exact magnitude = {{0}}, one = {{1}};
    clf_exact_add_product(&magnitude, &one, number, -1);
    return -scaled_magnitude(&magnitude, exponent);
}
