/* Arithmetic on sizes. */
#ifndef CLF_BASE_SIZES_H
#define CLF_BASE_SIZES_H

#include <stddef.h>

#define CLF_MIB ((size_t)1 << 20)
#define CLF_GIB ((size_t)1 << 30)

/* The alignment of OpenCL's widest type, long16. Every driver aligns its buffers to it. */
#define CLF_MAX_ALIGNMENT 128

#define CLF_COUNT(array) (sizeof(array) / sizeof((array)[0]))

static inline size_t clf_min(size_t a, size_t b) {
    return a < b ? a : b;
}

static inline size_t clf_max(size_t a, size_t b) {
    return a > b ? a : b;
}

/* a - b, or 0 if b is the larger. */
static inline size_t clf_less(size_t a, size_t b) {
    return a > b ? a - b : 0;
}

static inline size_t clf_divide_up(size_t a, size_t b) {
    return a / b + (a % b != 0);
}

static inline size_t clf_round_up(size_t a, size_t multiple) {
    return clf_divide_up(a, multiple) * multiple;
}

/* The greatest common divisor, which for 0 and 0 is 0. */
static inline size_t clf_gcd(size_t a, size_t b) {
    while (b) {
        size_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

#endif
