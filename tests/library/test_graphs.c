/* Usage: test_graphs [GRAPHS [SEED]] */
#include "graphs.h"

static size_t graphs = 40;
static uint64_t first_seed = 1;

static void random_graphs_give_the_result_of_running_in_order(void **state) {
    static const size_t widths[] = {16, 16, 48, 1024, 8192};
    size_t express = 0, traced = 0;
    for (uint64_t number = first_seed; number < first_seed + graphs; number++) {
        uint64_t seed = number * 977;
        graph g = {number, (unsigned)pick(&seed, 1, GRAPH_MOST_THREADS), .pins = true};
        g.width = PICK_FROM(&seed, widths);
        g.jobs = (g.width > 48 ? 200 : 1500) / g.threads;
        g.resident = (unsigned)pick(&seed, 0, 5);
        clf_fleet *fleet = open_fleet(pick(&seed, 0, 2) ? "all" : "0", pick(&seed, 0, 2), "");
        if (pick(&seed, 0, 1))
            clf_fleet_device_memory(fleet,
                                    pick(&seed, 3, pick(&seed, 3, 24)) * GRAPH_ROWS * g.width * 2);
        if (!pick(&seed, 0, 5))
            clf_fleet_schedule(fleet, CLF_SCHEDULE_STATIC);
        bool traces = number % 4 == 1;
        if (traces)
            clf_fleet_start_trace(fleet);
        run_graph(fleet, &g);
        if (g.wrong || g.refused)
            fail_msg("graph %zu: %zu wrong; %s", (size_t)number, (size_t)g.wrong, g.message);
        char *trace = traces ? take_trace(fleet) : NULL;
        express += trace && strstr(trace, "express queue");
        traced += traces;
        free(trace);
        clf_fleet_release(fleet);
    }
    assert_true(2 * express >= traced);
}

int main(int argc, char **argv) {
    graphs = argc > 1 ? strtoul(argv[1], NULL, 10) : graphs;
    first_seed = argc > 2 ? strtoul(argv[2], NULL, 10) : first_seed;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_graphs_give_the_result_of_running_in_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
