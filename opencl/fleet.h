/* The one fleet behind the platform, which the environment sets up. */
#ifndef CLF_OPENCL_FLEET_H
#define CLF_OPENCL_FLEET_H

#include "runtime/fleet.h"

typedef struct {
    clf_fleet *fleet;
    clf_device *lead; /* The best selected device. */
    size_t tile;      /* For clf_launch_tile. */
} clf_platform_fleet;

/* Opens it the first time, on any thread. It stays open until the process ends. Returns NULL if it
 * can't be opened. */
const clf_platform_fleet *clf_platform_open(void);

/* Tells the user of a failure, in one line, if `clfleet exec` started the program. */
void clf_platform_warn(const char *message);

/* Called on each thread that makes a context or builds a program, once it has. Makes the process
 * wait for the fleet as it exits, before the drivers are torn down. */
void clf_platform_guard_exit(void);

/* Called when a context's last reference has gone, since a process may end with no exit handlers.
 * Stores what has been learnt and recorded so far. It waits for no job. */
void clf_platform_checkpoint(void);

/* Counts the jobs that have ended, but that nobody has waited for. It is called as the process
 * exits, and waits for no job. The queues define it. */
void clf_platform_settle(void);

#endif
