/* What every C test includes: cmocka, and seeded random numbers. */
#ifndef TESTS_TESTING_H
#define TESTS_TESTING_H

#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* A number from `low` to `high`, both included. */
static inline size_t pick(uint64_t *seed, size_t low, size_t high) {
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return low + (size_t)(*seed >> 24) % (high - low + 1);
}

#define PICK_FROM(seed, array) ((array)[pick(seed, 0, COUNT(array) - 1)])

#define assert_contains(text, part)                                                                \
    do {                                                                                           \
        if (!strstr(text, part))                                                                   \
            fail_msg("'%s' is not in '%s'", part, text);                                           \
    } while (0)

#endif
