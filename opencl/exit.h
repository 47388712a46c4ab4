/* The end of the process. A worker may be inside a driver's compiler then, whose static objects
 * are about to be destroyed. */
#ifndef CLF_OPENCL_EXIT_H
#define CLF_OPENCL_EXIT_H

#include "runtime/fleet.h"

/* Has the process wait for the fleet as it exits, and then call `store`. Call it once. */
void clf_exit_watch(clf_fleet *fleet, void (*store)(void));

/* Call it after a driver may have compiled. Exit handlers run newest first, and a compiler adds its
 * own as it works, so this adds the wait again. That covers an exit on a thread that has never
 * called the platform. */
void clf_exit_renew(void);

#endif
