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
 *   delay=S     do not fail, but take S seconds longer
 *   held        do not fail, but wait until the rules are next set
 *   lasts=S     do not fail, but have the command's event end only after S seconds, and spin in
 *               waits for it as a GPU's driver does
 *   then_dead   after this, fail everything on the device
 *
 * A release or a wait that fails has still done its work. Whatever the rules, the layer aborts if
 * wraps overlap: see wraps.h. */
#ifndef TESTS_LAYER_FAULTS_H
#define TESTS_LAYER_FAULTS_H

#include <stddef.h>

#define FAULTS_API __attribute__((visibility("default")))

/* Replaces the rules, and starts their counts again. */
FAULTS_API void faults_set(const char *text);

typedef struct {
    size_t fired;  /* Calls that a rule has applied to, since it was set. */
    size_t failed; /* Calls that were made to fail, ever. */
    long alive;    /* OpenCL objects that were made and not released. */
    size_t waits_spun;
} faults_record;

FAULTS_API faults_record faults_read(void);

/* The names of the calls that it can fail, ending with NULL. */
FAULTS_API const char *const *faults_calls(void);

#endif
