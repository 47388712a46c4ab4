/* Random graphs, while one of two devices fails. Usage: test_graph_faults [GRAPHS [SEED]] */
#include "graphs.h"
#include "layer/faults.h"

#include <stdio.h>

static size_t graphs = 150;
static uint64_t first_seed = 1;

static const char *const faults[] = {
    "clEnqueueNDRangeKernel",
    "clEnqueueNDRangeKernel late",
    "clEnqueueNDRangeKernel status=-4",
    "clEnqueueNDRangeKernel late then_dead",
    "clEnqueueWriteBuffer",
    "clEnqueueWriteBuffer late",
    "clEnqueueReadBuffer",
    "clEnqueueReadBuffer late",
    "clEnqueueFillBuffer",
    "clEnqueueMarkerWithWaitList",
    "clEnqueueMarkerWithWaitList late",
    "clSetKernelArg",
    "clCreateBuffer",
    "clFlush",
    "clFlush then_dead",
    "clWaitForEvents",
    "clGetEventInfo",
};

static void run_with_faults(unsigned resident) {
    static const char *const cards[] = {"", "1002 3 amd Card", "10de 3 nv Card"};
    size_t fired = 0;
    for (uint64_t number = first_seed; number < first_seed + graphs; number++) {
        uint64_t seed = number * 977 + resident;
        graph g = {number, (unsigned)pick(&seed, 1, 3), 60, 16, .resident = resident};
        setenv("CLFLEET_CARDS", PICK_FROM(&seed, cards), 1);
        clf_fleet *fleet = open_fleet("all", pick(&seed, 0, 1), "");
        if (!pick(&seed, 0, 2))
            clf_fleet_device_memory(fleet, pick(&seed, 3, 12) * GRAPH_ROWS * g.width * 4);
        char rule[128];
        const char *fault = PICK_FROM(&seed, faults);
        snprintf(rule, sizeof rule, "%s at=%zu", fault, pick(&seed, 1, 50));
        faults_set(rule);
        run_graph(fleet, &g);
        clf_fleet_release(fleet);
        fired += faults_read().fired;
        if (g.wrong || faults_read().alive ||
            (g.refused && !(resident && strstr(g.message, "the only copy"))))
            fail_msg("graph %zu, %s: %zu wrong, %ld leaked; %s", (size_t)number, rule,
                     (size_t)g.wrong, faults_read().alive, g.message);
        faults_set("");
    }
    assert_true(2 * fired > graphs);
}

static void graphs_on_host_arrays_are_exact(void **state) {
    run_with_faults(0);
}

static void graphs_on_resident_arrays_are_exact_where_no_loss_is_reported(void **state) {
    run_with_faults(3);
    run_with_faults(4);
}

int main(int argc, char **argv) {
    graphs = argc > 1 ? strtoul(argv[1], NULL, 10) : graphs;
    first_seed = argc > 2 ? strtoul(argv[2], NULL, 10) : first_seed;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(graphs_on_host_arrays_are_exact),
        cmocka_unit_test(graphs_on_resident_arrays_are_exact_where_no_loss_is_reported),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
