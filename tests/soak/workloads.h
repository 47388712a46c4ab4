/* What the soak's threads do. A workload runs some random jobs to their end, and fails unless each
 * gives the right result or an error that is excused. It returns whether there was no error. */
#ifndef TESTS_SOAK_WORKLOADS_H
#define TESTS_SOAK_WORKLOADS_H

#include "fault_schedule.h"

typedef bool workload_runner(clf_fleet *fleet, uint64_t *seed);

/* Users' kernels. */
workload_runner run_small_jobs, run_halos_and_sums, run_relay, run_on_a_new_fleet;

/* Built-in operations. */
workload_runner run_filters, run_expression, run_reductions, run_labelling, run_matrix_product;

#endif
