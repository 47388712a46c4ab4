#include "plan/race.h"
#include "plan/search.h"
#include "testing.h"

#include <math.h>

static clf_knobs random_knobs(uint64_t *seed, unsigned count, unsigned most_values) {
    clf_knobs knobs = {0};
    for (unsigned k = 0; k < count; k++) {
        clf_knob *knob = &knobs.list[k];
        *knob = (clf_knob){.name = "knob", .count = (unsigned)pick(seed, 1, most_values)};
        for (unsigned i = 0; i < knob->count; i++)
            knob->values[i] = 1U << i;
        knobs.usual.values[k] = knob->values[pick(seed, 0, knob->count - 1)];
    }
    return knobs;
}

static clf_choice random_choice(uint64_t *seed, const clf_knobs *knobs) {
    clf_choice choice = {0};
    for (unsigned k = 0; k < CLF_MAX_KNOBS && knobs->list[k].name; k++)
        choice.values[k] = knobs->list[k].values[pick(seed, 0, knobs->list[k].count - 1)];
    return choice;
}

typedef double cost_function(const clf_choice *choice, const clf_choice *ideal);

/* Each doubling or halving of a knob away from the ideal costs a tenth. */
static double bowl(const clf_choice *choice, const clf_choice *ideal) {
    double cost = 1;
    for (unsigned k = 0; k < CLF_MAX_KNOBS && ideal->values[k]; k++)
        cost *= pow(1.1, fabs(log2(choice->values[k]) - log2(ideal->values[k])));
    return cost;
}

static double needle(const clf_choice *choice, const clf_choice *ideal) {
    return clf_choices_equal(choice, ideal) ? 1 : 2;
}

static void search_to_the_end(clf_search *search, const clf_knobs *knobs, cost_function *cost,
                              const clf_choice *ideal) {
    clf_search_start(search, knobs, &knobs->usual);
    for (clf_choice next; clf_search_next(search, &next);) {
        assert_true(clf_knobs_offer(knobs, &next));
        for (unsigned i = 0; i < search->count; i++)
            assert_false(clf_choices_equal(&next, &search->tried[i].choice));
        const clf_choice *best = &search->tried[search->best].choice;
        clf_search_tell(search, &next, cost(&next, ideal) / cost(best, ideal));
    }
}

static void descent_finds_the_bottom_of_a_bowl_and_tries_nothing_twice(void **state) {
    uint64_t seed = 1;
    for (int round = 0; round < 2000; round++) {
        clf_knobs knobs = random_knobs(&seed, (unsigned)pick(&seed, 1, 6), 6);
        clf_choice ideal = random_choice(&seed, &knobs);
        clf_search search;
        search_to_the_end(&search, &knobs, bowl, &ideal);
        assert_true(clf_choices_equal(&search.tried[search.best].choice, &ideal));
    }
}

static void knobs_that_gain_only_together_are_found_by_a_guess_or_by_trying_all(void **state) {
    uint64_t seed = 2;
    for (int round = 0; round < 500; round++) {
        clf_knobs knobs = random_knobs(&seed, 3, 5);
        clf_choice ideal = random_choice(&seed, &knobs);
        knobs.tries_all = round % 2;
        knobs.guess_count = !knobs.tries_all;
        knobs.guesses[0] = ideal;
        clf_search search;
        search_to_the_end(&search, &knobs, needle, &ideal);
        assert_true(clf_choices_equal(&search.tried[search.best].choice, &ideal));
    }
}

static void a_search_of_too_many_choices_ends(void **state) {
    clf_knobs knobs = {.tries_all = true};
    for (unsigned k = 0; k < CLF_MAX_KNOBS; k++) {
        knobs.list[k] = CLF_KNOB("knob", 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16);
        knobs.usual.values[k] = 1;
    }
    clf_search search;
    search_to_the_end(&search, &knobs, needle, &knobs.usual);
    assert_int_equal(search.count, CLF_MAX_CANDIDATES);
}

static void a_value_that_does_not_fit_is_skipped_and_a_wrong_one_never_wins(void **state) {
    clf_knobs knobs = {.list = {CLF_KNOB("knob", 1, 2, 4, 8)}, .usual = {{1}}};
    clf_search search;
    clf_choice next;
    clf_search_start(&search, &knobs, &knobs.usual);
    assert_true(clf_search_next(&search, &next) && next.values[0] == 2);
    assert_false(clf_search_tell(&search, &next, NAN));
    assert_true(clf_search_next(&search, &next) && next.values[0] == 4);
    assert_false(clf_search_tell(&search, &next, INFINITY));
    assert_int_equal(search.best, 0);
}

/* Of 10,000 races in which each time is off by up to `noise` percent. */
static unsigned count_wins(uint64_t *seed, double ratio, size_t noise) {
    unsigned wins = 0;
    for (int race = 0; race < 10000; race++) {
        double ratios[CLF_MOST_TRIALS];
        unsigned count = (unsigned)pick(seed, CLF_LEAST_TRIALS, CLF_MOST_TRIALS);
        for (unsigned i = 0; i < count; i++) {
            double own = (double)pick(seed, 10000, 10000 + 100 * noise);
            ratios[i] = ratio * own / (double)pick(seed, 10000, 10000 + 100 * noise);
        }
        wins += clf_race_is_won(ratios, count);
    }
    return wins;
}

static void noise_seldom_wins_a_race_and_a_clear_gain_always_does(void **state) {
    uint64_t seed = 3;
    assert_in_range(count_wins(&seed, 1, 100), 0, 100);
    assert_int_equal(count_wins(&seed, 0.99, 0), 0);
    assert_int_equal(count_wins(&seed, 0.9, 5), 10000);
    assert_false(clf_race_is_won((double[]){0.1, 0.1, 0.1}, 3));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(descent_finds_the_bottom_of_a_bowl_and_tries_nothing_twice),
        cmocka_unit_test(knobs_that_gain_only_together_are_found_by_a_guess_or_by_trying_all),
        cmocka_unit_test(a_search_of_too_many_choices_ends),
        cmocka_unit_test(a_value_that_does_not_fit_is_skipped_and_a_wrong_one_never_wins),
        cmocka_unit_test(noise_seldom_wins_a_race_and_a_clear_gain_always_does),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
