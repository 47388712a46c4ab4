/* Runs random programs, and compares what they observe. Any thread may do so.
 *
 * Bytes are compared with those of a real driver. Events and callbacks are held to the
 * specification, since drivers stray from it: on an out-of-order queue PoCL 3.1 has a marker wait
 * for more than its list, and lets a barrier pass an earlier one. So the reference runs a program
 * in the plainest order allowed: one command at a time, with user events complete from the start.
 */
#ifndef TESTS_OPENCL_RUN_H
#define TESTS_OPENCL_RUN_H

#include "driver.h"
#include "program.h"

typedef struct {
    driver d;
    cl_program kernels;
    bool is_reference;
} runner;

runner platform_runner(void);
runner reference_runner(void);
void close_runner(const runner *r);

typedef struct {
    uint64_t seen[MOST_STEPS]; /* A hash of the bytes that each step saw, or 0. */
    int steps;                 /* How many were done. A run stops at the first error. */
    cl_int error;              /* From a call or an event. */
    const char *broken_rule;   /* One that the specification sets for events or maps, or NULL. */
} outcome;

/* Aborts if the run has not ended after some minutes, and says which it was. */
outcome run_program(const runner *on, const program *p);

/* Returns what is wrong with an outcome, as far as it got, or NULL. `at` gets the step. */
const char *find_difference(const outcome *expected, const outcome *found, int *at);

/* Runs the seed's program on both. Returns false, having said why on standard error, if they
 * differ. With `error`, the platform may report one, and it is put there. */
bool programs_agree(const runner *reference, const runner *platform, uint64_t seed, cl_int *error);

#endif
