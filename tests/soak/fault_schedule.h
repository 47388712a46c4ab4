/* The soak's faults, and the errors that they excuse. */
#ifndef TESTS_SOAK_FAULT_SCHEDULE_H
#define TESTS_SOAK_FAULT_SCHEDULE_H

#include "library/support.h"

#define DEVICES 3

/* A fleet's limit on each device, which the larger workloads pass alone and the rest together. */
#define DEVICE_MEMORY ((size_t)512 << 10)

/* In so many rounds, each kind of fault has its turn. */
#define FAULT_PHASES 6

/* Chooses the devices that fail in a round: none, one, two or all. No job may be under way. */
void fault_schedule_begin(uint64_t *seed, size_t round);

/* Replaces the fault that is due, which also brings a dead device back. */
void fault_schedule_change(uint64_t *seed);

/* Between these, no call fails. */
void pause_faults(void);
void resume_faults(void);

/* Opens a fleet while no device is dead, since one that is can't be described. */
clf_fleet *open_without_faults(void);

/* What a job has done that lets it fail while a sound device is left. */
typedef enum {
    RISKS_NOTHING = 0,
    WRITES_RESIDENT = 1 << 0,
    IS_PINNED = 1 << 1,
    WAS_CANCELLED = 1 << 2,
    BREAKS_STREAM = 1 << 3,
} risk;

/* Fails unless the docs allow the error, given the round's faults and the flags in `risks`. */
void assert_excused(const clf_error *error, unsigned risks);

/* Likewise unless it is NULL, and releases it. Returns whether it was NULL. */
bool succeeded(clf_error *error, unsigned risks);

/* Whether some device fails in this round. */
bool round_has_faults(void);

/* How many errors with that code have been excused. */
size_t excused(clf_code code);

#endif
