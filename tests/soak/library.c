/* The library as the soak's subject. */
#include "layer/faults.h"
#include "subject.h"

weighted_workload workloads[] = {
    {"graphs of small jobs", run_small_jobs, .percent = 16},
    {"halos and sums", run_halos_and_sums, .percent = 16},
    {"relays of callbacks", run_relay, .percent = 12},
    {"filter chains", run_filters, .percent = 13},
    {"array expressions", run_expression, .percent = 12},
    {"reductions", run_reductions, .percent = 9},
    {"labellings", run_labelling, .percent = 12},
    {"matrix products", run_matrix_product, .percent = 9},
    {"fleets of their own", run_on_a_new_fleet, .percent = 1},
    {0},
};

/* PoCL's LLVM has a log and tables that grow a little with each program that a new fleet loads. */
const reading slack = {{[HEAP_KIB] = 1024, [RESIDENT_KIB] = 8192, [OPENCL_OBJECTS] = 100}};

clf_fleet *open_subject(void) {
    return open_without_faults();
}

void close_subject(clf_fleet *fleet) {
    clf_fleet_release(fleet);
    assert_int_equal(faults_read().alive, 0);
}
