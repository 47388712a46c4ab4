#include "plan/graph.h"
#include "testing.h"

#define USES 3

static clf_graph graph;
static clf_use uses[CLF_MAX_JOBS][USES];

static bool conflict(unsigned a, unsigned b, bool on_host) {
    for (const clf_use *x = graph.nodes[a].uses; x < graph.nodes[a].uses + USES; x++)
        for (const clf_use *y = graph.nodes[b].uses; y < graph.nodes[b].uses + USES; y++)
            if (clf_use_conflicts(x, y) && !(on_host && x->on_device))
                return true;
    return false;
}

/* Adds to `found` all that the job waits for, and to `firm` those with a firm edge on the way. */
static void reach(unsigned slot, clf_job_set *found, clf_job_set *firm) {
    clf_job_set_add(found, slot);
    for (unsigned place = graph.count; place--;) {
        unsigned at = graph.order[place];
        clf_job_set earlier =
            clf_job_set_has(found, at) ? graph.nodes[at].earlier : (clf_job_set){0};
        for (unsigned other; clf_job_set_take(&earlier, &other);) {
            clf_job_set_add(found, other);
            if (clf_job_set_has(firm, at) || clf_job_set_has(&graph.nodes[at].firm, other))
                clf_job_set_add(firm, other);
        }
    }
}

static void add_random(uint64_t *seed) {
    unsigned spare = 0;
    while (clf_job_set_has(&graph.taken, spare))
        spare++;
    for (unsigned i = 0; i < USES; i++) {
        size_t array = pick(seed, 0, 5), begin = 10 * array + pick(seed, 0, 4);
        uses[spare][i] =
            (clf_use){{begin, begin + pick(seed, 0, 5)}, !pick(seed, 0, 2), .on_device = array % 2};
    }
    unsigned slot = clf_graph_add(&graph, uses[spare], USES);
    assert_int_equal(slot, spare);
    clf_job_set found = {0}, firm = {0};
    reach(slot, &found, &firm);
    for (unsigned place = 0; place + 1 < graph.count; place++) {
        unsigned other = graph.order[place];
        assert_true(conflict(slot, other, false)
                        ? clf_job_set_has(&found, other)
                        : !clf_job_set_has(&graph.nodes[slot].earlier, other));
        assert_true(conflict(slot, other, true) ? clf_job_set_has(&firm, other)
                                                : !clf_job_set_has(&graph.nodes[slot].firm, other));
    }
}

static void remove_random(uint64_t *seed) {
    size_t place = pick(seed, 0, graph.count - 1);
    while (!clf_job_set_is_empty(&graph.nodes[graph.order[place]].earlier))
        assert_true(place--);
    clf_graph_remove(&graph, graph.order[place]);
}

static void a_job_waits_for_all_that_it_conflicts_with_and_no_other(void **state) {
    uint64_t seed = 1;
    for (int round = 0; round < 40; round++) {
        for (size_t most = round ? pick(&seed, 1, CLF_MAX_JOBS) : CLF_MAX_JOBS; graph.count < most;)
            add_random(&seed);
        for (size_t least = pick(&seed, 0, graph.count); graph.count > least;)
            remove_random(&seed);
    }
}

static void a_chain_has_one_edge_for_each_job(void **state) {
    const clf_use use = {{0, 8}, .exclusive = true, .on_device = true};
    graph = (clf_graph){0};
    for (unsigned slot = 0; slot < 3; slot++)
        clf_graph_add(&graph, &use, 1);
    clf_job_set given = {0};
    assert_false(clf_graph_can_follow(&graph, 2, &given));
    clf_job_set_add(&given, 1);
    assert_true(clf_graph_can_follow(&graph, 2, &given));
    clf_graph_link(&graph, 1, 2);
    assert_false(clf_graph_can_follow(&graph, 2, &given));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_job_waits_for_all_that_it_conflicts_with_and_no_other),
        cmocka_unit_test(a_chain_has_one_edge_for_each_job),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
