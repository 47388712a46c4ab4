/* Knobs are the numbers that change how fast an operation runs on a device, and never its result.
 */
#ifndef CLF_PLAN_KNOBS_H
#define CLF_PLAN_KNOBS_H

#include "base/sizes.h"

#include <stdbool.h>
#include <string.h>

#define CLF_MAX_KNOBS 8
#define CLF_MAX_KNOB_VALUES 16
#define CLF_MAX_GUESSES 8

typedef struct {
    const char *name; /* Stored files have it, so a knob with a new meaning needs a new name. */
    unsigned count, values[CLF_MAX_KNOB_VALUES]; /* In ascending order. */
    bool is_unordered; /* Its values are names, so a slow one says nothing of the next. */
} clf_knob;

/* As in CLF_KNOB("rows", 8, 16, 32). */
#define CLF_KNOB(label, ...)                                                                       \
    ((clf_knob){.name = (label),                                                                   \
                .count = sizeof((unsigned[]){__VA_ARGS__}) / sizeof(unsigned),                     \
                .values = {__VA_ARGS__}})

/* A value for each knob, and 0 where there is none. */
typedef struct {
    unsigned values[CLF_MAX_KNOBS];
} clf_choice;

typedef struct {
    clf_knob list[CLF_MAX_KNOBS]; /* Those that matter most come first. Any may have no name. */
    clf_choice usual;             /* The default, whose values need not be listed. */

    /* Whole choices of listed values to try first, for knobs that only gain by turning together. */
    unsigned guess_count;
    clf_choice guesses[CLF_MAX_GUESSES];
    bool tries_all; /* Once no one knob gains, every choice of listed values is tried. */
} clf_knobs;

static inline bool clf_choices_equal(const clf_choice *a, const clf_choice *b) {
    return memcmp(a, b, sizeof *a) == 0;
}

static inline bool clf_knobs_exist(const clf_knobs *knobs) {
    for (unsigned k = 0; k < CLF_MAX_KNOBS; k++)
        if (knobs->list[k].name)
            return true;
    return false;
}

/* Whether each value is the usual one, or is listed. */
static inline bool clf_knobs_offer(const clf_knobs *knobs, const clf_choice *choice) {
    for (unsigned k = 0; k < CLF_MAX_KNOBS; k++) {
        bool found = choice->values[k] == knobs->usual.values[k];
        for (unsigned i = 0; i < knobs->list[k].count; i++)
            found |= choice->values[k] == knobs->list[k].values[i];
        if (!found)
            return false;
    }
    return true;
}

#endif
