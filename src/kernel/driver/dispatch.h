/* Deciding how a program's launch runs: by its footprints, or untouched. Thread-safe. */
#ifndef CLF_KERNEL_DRIVER_DISPATCH_H
#define CLF_KERNEL_DRIVER_DISPATCH_H

#include "kernel/driver/task_cache.h"
#include "kernel/driver/untouched.h"

/* One for a fleet and its lead device. */
typedef struct {
    size_t tile;        /* As for clf_launch_tile. */
    bool always_splits; /* The user has asked for tiles, or for a share for every device. */
    bool has_partners;  /* Other devices could take a fair part of a long launch. */
    clf_storage *token; /* It orders the kernels that print, or keep state. */
    clf_task_cache cache;
} clf_dispatcher;

bool clf_dispatcher_init(clf_dispatcher *dispatcher, clf_fleet *fleet, const clf_device *lead,
                         size_t tile, clf_error **error);

/* Sets the task, of which the caller gets a reference, and how it is to be submitted. Its job needs
 * the call's values, as from clf_untouched_values. It fails with CLF_ERROR_MEMORY, and names the
 * argument, if the launch fits no device. */
bool clf_dispatch(clf_dispatcher *dispatcher, clf_driver_kernel *kernel,
                  const clf_driver_call *call, clf_decision *decision, clf_error **error);

#endif
