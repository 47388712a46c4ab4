#include "ops/filter/average.h"

#include "base/assert.h"

#include <float.h>
#include <math.h>
#include <stdint.h>

/* Most weights need one attempt, and hardly any more than 20. */
#define MAX_ATTEMPTS 64

/* The search for less bias ends at this many units, or once it has tried this many weights. */
#define SMALL_BIAS 8
#define MAX_TRIED 16384

/* No sum of weights that is further below 1 than this can be rounded up past it. */
#define NEARLY_ONE 0.999

typedef struct {
    clf_weighted_sum sum;
    const double *exact;
    double *rounded;
    unsigned attempt;
} search;

/* The distance from 1 to the number below it. */
static double unit_of(clf_type real) {
    return (real == CLF_F32 ? FLT_EPSILON : DBL_EPSILON) / 2;
}

static double round_to(clf_type real, double number) {
    return real == CLF_F32 ? (float)number : number;
}

static double multiply_add(clf_type real, bool has_fma, double a, double b, double c) {
    if (has_fma)
        return real == CLF_F32 ? fmaf((float)a, (float)b, (float)c) : fma(a, b, c);
    return round_to(real, round_to(real, a * b) + c);
}

/* What the kernel makes of data that is `value` everywhere. */
static double kernel_result(const search *s, double value, bool has_fma) {
    clf_weighted_sum sum = s->sum;
    double total = 0, batch = 0;
    for (size_t i = 0, terms = 1; i < sum.count; i++, terms++) {
        batch = multiply_add(sum.real, has_fma, s->rounded[i], value, batch);
        if (sum.batch && terms >= sum.batch && (i + 1) % sum.column % sum.batch == 0) {
            total = round_to(sum.real, total + batch);
            batch = 0;
            terms = 0;
        }
    }
    return round_to(sum.real, total + batch);
}

/* Spreads `nudges` relative units over the weights, one at a time, and returns the kernel's sum
 * over ones. Each attempt starts from other weights: up to a nudge for each attempt so far is added
 * at random, and as many as that to the whole of the first half. */
static double try_nudges(const search *s, int64_t nudges) {
    int64_t count = (int64_t)s->sum.count, each = nudges / count - (nudges % count < 0);
    uint32_t random = s->attempt;
    for (int64_t i = 0; i < count; i++) {
        random = random * 1664525 + 1013904223;
        int64_t start = (random >> 16) % (s->attempt + 1) + (i < count / 2 ? s->attempt : 0);
        double change = (double)(start + each + (i < nudges - each * count)) * unit_of(s->sum.real);
        s->rounded[i] = round_to(s->sum.real, fma(s->exact[i], change, s->exact[i]));
    }
    return kernel_result(s, 1, false);
}

/* The fewest nudges with which ones give at least 1. */
static int64_t fewest_nudges(const search *s) {
    int64_t low = -(int64_t)s->sum.count, high = -low;
    while (try_nudges(s, low) >= 1)
        low *= 2;
    while (try_nudges(s, high) < 1)
        high *= 2;
    while (high - low > 1) {
        int64_t middle = low + (high - low) / 2;
        *(try_nudges(s, middle) < 1 ? &low : &high) = middle;
    }
    return high;
}

/* The largest finite value has the same digits as the number below 1. */
static bool is_exact_and_finite(const search *s, int64_t nudges) {
    double below_one = 1 - unit_of(s->sum.real);
    return try_nudges(s, nudges) == 1 && kernel_result(s, below_one, true) < 1 &&
           kernel_result(s, below_one, false) < 1;
}

/* How far the rounded weights' true sum is from 1, in units. On ones the kernel's rounding errors
 * cancel that, but on other data they do not, and it adds to the error of every result. */
static double bias_of(const search *s) {
    long double total = 0;
    for (size_t i = 0; i < s->sum.count; i++)
        total += s->rounded[i];
    return (double)fabsl(total - 1) / unit_of(s->sum.real);
}

/* Leaves weights with which ones give exactly 1, and whose bias is small or the least found. */
static bool find_exact(search *s) {
    search best = *s;
    double least = INFINITY;
    for (; s->attempt < MAX_ATTEMPTS; s->attempt++) {
        if (is_exact_and_finite(s, fewest_nudges(s)) && bias_of(s) < least) {
            least = bias_of(s);
            best = *s;
        }
        if (least <= SMALL_BIAS || (least < INFINITY && s->attempt * s->sum.count > MAX_TRIED))
            break;
    }
    return least < INFINITY && is_exact_and_finite(&best, fewest_nudges(&best));
}

/* Dividing weights by their sum leaves it a few units away from 1. */
static double slack_of(clf_type real) {
    return 8 * unit_of(real);
}

bool clf_is_average(clf_type real, long double total) {
    return total <= 1 + slack_of(real);
}

void clf_average_round(clf_weighted_sum sum, const double *exact, double *rounded) {
    CLF_ASSERT(sum.count > 0);
    search s = {sum, exact, rounded, 0};
    long double total = 0;
    for (size_t i = 0; i < sum.count; i++)
        total += exact[i];
    if (try_nudges(&s, 0) < NEARLY_ONE || !clf_is_average(sum.real, total))
        return;
    if (total >= 1 - slack_of(sum.real)) {
        if (is_exact_and_finite(&s, 0) || find_exact(&s))
            return;
    }
    /* Any sum below 1 keeps the bounds. */
    if (try_nudges(&s, 0) >= 1)
        try_nudges(&s, fewest_nudges(&s) - 1);
}
