/* Guesses at what a loop's variables hold in any round. A guess is right if one round that starts
 * within it also ends within it. */
#ifndef CLF_ANALYSIS_INDUCTION_H
#define CLF_ANALYSIS_INDUCTION_H

#include "analysis/interpreter.h"

typedef struct {
    const clf_value *first; /* Its value as the loop is entered. */
    unsigned width;
    uint64_t objects;

    /* Either each round adds a number within the bounds, or the value stays within them. */
    bool takes_steps;
    clf_bounds bounds;
    unsigned widenings;

    /* As the first round left it. */
    bool is_constant, is_opaque;
} clf_induction;

/* The functions that take the `next` value go by the facts in focus, which are those at the end of
 * the round. `entry` has the facts as the loop is entered. */
void clf_induction_guess(clf_interpreter *run, clf_induction *variable, const clf_value *next,
                         const clf_fact *entry);

/* Whether it is its first value plus a multiple of the counter. */
static inline bool clf_induction_is_affine(const clf_induction *variable) {
    return variable->takes_steps && variable->bounds.least == variable->bounds.most;
}

/* Its value in the round that the counter gives. What is known of that goes to the path. */
clf_value clf_induction_value(clf_interpreter *run, const clf_induction *variable,
                              clf_symbol counter);

/* Returns whether the guess held in a round. If not, it is widened. */
bool clf_induction_check(clf_interpreter *run, clf_induction *variable, const clf_value *value,
                         const clf_value *next, const clf_fact *entry);

/* Takes back what widening gave away and the round did not need. Returns whether there was any. */
bool clf_induction_narrow(clf_interpreter *run, clf_induction *variable, const clf_value *next,
                          const clf_fact *entry);

/* For a loop with no known end, where steps bound nothing. */
void clf_induction_drop_steps(clf_interpreter *run, clf_induction *variable, const clf_fact *entry);

#endif
