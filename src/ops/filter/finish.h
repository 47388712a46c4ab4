/* The `finish` of a stage: its pointwise steps and its conversion, as source. Their numbers stay
 * out of the source, so that one program serves them all. */
#ifndef CLF_OPS_FILTER_FINISH_H
#define CLF_OPS_FILTER_FINISH_H

#include "ops/filter/formula.h"
#include "ops/filter/steps.h"

#include <stdint.h>
#include <stdio.h>

/* The most numbers that a step has. Each takes a slot, whatever its type. */
#define CLF_STEP_SLOTS 4

struct clf_finisher {
    clf_type real;
    clf_type type;  /* Of the value so far. */
    clf_type range; /* Whose range gamma works over. */
    bool wraps;     /* An integer result wraps round, and does not saturate. */
    bool is_whole;  /* The value so far is a float, but an exact integer. */
    size_t slot_count;
    uint64_t slots[CLF_MAX_CHAIN_STEPS * CLF_STEP_SLOTS + CLF_MAX_NODES];
};

/* The type of the value after a pointwise step. */
static inline clf_type clf_finish_type(const clf_step *step, clf_type real) {
    return step->kind->gives_mask ? CLF_U8 : real;
}

/* These three are for a kind's `write_expression`. */

/* Writes a call of `function` on v<index> as reals, and then on at most CLF_STEP_SLOTS numbers. */
void clf_finish_write_call(clf_finisher *finisher, const char *function, unsigned index,
                           const double *numbers, size_t count, FILE *out);

/* Stores a level in two slots, as THRESHOLD in points.cl takes it. Returns the first slot. */
size_t clf_finish_add_level(clf_finisher *finisher, long double level);

/* The values that stand for black and for white. */
void clf_finish_range(const clf_finisher *finisher, double *black, double *white);

/* Whether turning a value of one type into another takes arithmetic. */
bool clf_finish_rounds(clf_type from, clf_type to);

/* Writes the function, for `count` steps that start from the finisher's type. Unless
 * `tail` is NULL, the result is a float, and goes on through that formula. */
void clf_finish_write(clf_finisher *finisher, const clf_step *const *steps, unsigned count,
                      clf_type result, const clf_formula *tail, FILE *out);

#endif
