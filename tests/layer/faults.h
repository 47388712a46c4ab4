/* An OpenCL layer that makes calls fail, or slow. It starts with the rules in CLFLEET_FAULTS, which
 * have ";" between them. A rule is a call's name and then any of
 *
 *   device=N    only for the device at that place in the loader's order
 *   at=N        only the Nth such call, from 1
 *   from=N      only that one and all after it
 *   over=BYTES  only for a buffer or a transfer larger than this
 *   wraps       only for a buffer that wraps host memory
 *   status=N    fail with this, in place of CL_OUT_OF_RESOURCES
 *   late        run the command, and fail the wait for its event
 *   then_dead   after this, fail everything on the device
 *
 * With any of these, the call does not fail:
 *
 *   noted       do nothing but count it
 *   takes=S     move the simulated clock on by S seconds
 *   each        S is for each work-item of a kernel, or each byte of a transfer
 *   by_hint     multiply S by the first number of a kernel's work_group_size_hint, so that a macro
 *               can set its speed. A program that is loaded from a binary has lost its hints
 *   lasts=S     have the command's event end only after S seconds, and spin in waits for it as a
 *               GPU's driver does
 *   delay=S     sleep for S real seconds, to vary how threads interleave
 *   held        wait until the rules are next set
 *   after=N     wait until the Nth rule, from 1, has applied to a call, or the rules are next set
 *
 * A release or a wait that fails has still done its work. Whatever the rules, the layer aborts if
 * wraps overlap: see wraps.h.
 *
 * The simulated clock replaces CLOCK_MONOTONIC in a program that links or preloads the layer. Real
 * time passes on it too, so a test either stops it, or has calls take far longer than the test's
 * own timeout. There is one clock, so a call's time also passes for whatever runs beside it. */
#ifndef TESTS_LAYER_FAULTS_H
#define TESTS_LAYER_FAULTS_H

#include <stddef.h>

#define FAULTS_API __attribute__((visibility("default")))

/* Replaces the rules, and starts their counts again. */
FAULTS_API void faults_set(const char *text);

typedef struct {
    size_t fired;            /* Calls that a rule has applied to, since it was set. */
    size_t failed;           /* Calls that were made to fail, ever. */
    long alive;              /* OpenCL objects that were made and not released. */
    size_t waits_spun, naps; /* Since the rules were set. A nap is a call of nanosleep. */
} faults_record;

FAULTS_API faults_record faults_read(void);

/* Waits until `fired` has reached that number. */
FAULTS_API void faults_await(size_t fired);

/* Between these, only `takes` and faults_pass_time move the clock. No job may be running at either
 * call. Restart it before a fleet is released, since an idle feeder spins until some time passes.
 */
FAULTS_API void faults_stop_clock(void);
FAULTS_API void faults_restart_clock(void);

FAULTS_API void faults_pass_time(double seconds);

/* The names of the calls that it can fail, ending with NULL. */
FAULTS_API const char *const *faults_calls(void);

#endif
