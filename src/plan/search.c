#include "plan/search.h"

#include <limits.h>
#include <math.h>

/* Once a knob's value takes this many times the best's time, the values beyond it are not tried. */
#define CUT_OFF_RATIO 1.2

void clf_search_start(clf_search *search, const clf_knobs *knobs, const clf_choice *first) {
    *search = (clf_search){.knobs = knobs, .count = 1, .tried = {{*first, 1}}};
}

static const double *cost_of(const clf_search *search, const clf_choice *choice) {
    for (unsigned i = 0; i < search->count; i++)
        if (clf_choices_equal(&search->tried[i].choice, choice))
            return &search->tried[i].cost;
    return NULL;
}

/* Finds the nearest value of a knob, above or below the best's, that is still to be tried. Returns
 * how many were tried on the way to it, or UINT_MAX if there is none. */
static unsigned nearest_untried(const clf_search *search, unsigned k, bool upward,
                                clf_choice *next) {
    const clf_knob *knob = &search->knobs->list[k];
    *next = search->tried[search->best].choice;
    unsigned from = next->values[k], passed = 0;
    for (unsigned i = 0; i < knob->count; i++) {
        unsigned value = next->values[k] = knob->values[upward ? i : knob->count - 1 - i];
        if (upward ? value <= from : value >= from)
            continue;
        const double *cost = cost_of(search, next);
        if (!cost)
            return passed;
        if (!knob->is_unordered && *cost > CUT_OFF_RATIO * search->tried[search->best].cost)
            break;
        passed += isnan(*cost) ? 0 : 1;
    }
    return UINT_MAX;
}

/* Counts through the choices of listed values, as far as the first that is still to be tried. */
static bool find_untried(const clf_search *search, clf_choice *next) {
    for (unsigned number = 0;; number++) {
        unsigned rest = number;
        for (unsigned k = 0; k < CLF_MAX_KNOBS; k++) {
            const clf_knob *knob = &search->knobs->list[k];
            next->values[k] = knob->count ? knob->values[rest % knob->count] : 0;
            rest /= knob->count ? knob->count : 1;
        }
        if (rest || !cost_of(search, next))
            return !rest;
    }
}

bool clf_search_next(const clf_search *search, clf_choice *next) {
    const clf_knobs *knobs = search->knobs;
    if (search->count == CLF_MAX_CANDIDATES)
        return false;
    for (unsigned i = 0; i <= knobs->guess_count; i++) {
        *next = i ? knobs->guesses[i - 1] : knobs->usual;
        if (!cost_of(search, next))
            return true;
    }
    unsigned nearest = UINT_MAX;
    for (unsigned i = 0; i < 2 * CLF_MAX_KNOBS; i++) {
        clf_choice neighbour;
        unsigned passed = nearest_untried(search, (search->last_gainer + i / 2) % CLF_MAX_KNOBS,
                                          i % 2 == 0, &neighbour);
        if (passed < nearest) {
            nearest = passed;
            *next = neighbour;
        }
    }
    return nearest < UINT_MAX || (knobs->tries_all && find_untried(search, next));
}

bool clf_search_tell(clf_search *search, const clf_choice *choice, double ratio) {
    const clf_choice *best = &search->tried[search->best].choice;
    search->tried[search->count].choice = *choice;
    search->tried[search->count++].cost = ratio * search->tried[search->best].cost;
    if (!(ratio < CLF_SEARCH_MARGIN))
        return false;
    for (unsigned k = CLF_MAX_KNOBS; k-- > 0;)
        if (choice->values[k] != best->values[k])
            search->last_gainer = k;
    search->best = search->count - 1;
    return true;
}
