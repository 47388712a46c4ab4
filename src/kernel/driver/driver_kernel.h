/* A kernel that the lead device's driver has built from a program's own source and options. It can
 * run just so, untouched. It is analysed only once a launch stands to gain by that. */
#ifndef CLF_KERNEL_DRIVER_DRIVER_KERNEL_H
#define CLF_KERNEL_DRIVER_DRIVER_KERNEL_H

#include "device/kernel_object.h"
#include "kernel/driver/call.h"
#include "kernel/kernel.h"

/* What the analysis needs of a program. */
typedef struct {
    atomic_uint references;
    char
        *text; /* With all that it includes, and its -D options. It is NULL if that can't be had. */
    char *flags;        /* The other options. */
    char obstacle[256]; /* If there is no text, this completes "it can't be analysed: ...". */
} clf_driver_source;

/* Reads the files that the source includes, so it is called as the program is built. With no
 * `source` there is only the obstacle. Returns NULL if memory runs out. */
clf_driver_source *clf_driver_source_new(const char *source, const char *options,
                                         const char *obstacle);
clf_driver_source *clf_driver_source_retain(clf_driver_source *source);
void clf_driver_source_release(clf_driver_source *source);

typedef struct {
    atomic_uint references;
    clf_fleet *fleet;
    clf_device *lead;
    const char *name; /* It outlasts the fleet's lanes. */
    clf_driver_source *source;
    clf_kernel_object *object;
    uint64_t hash; /* Of the source and the name. */

    atomic_uint launches; /* It stops counting once they are many. */
    atomic_uint rewrites; /* The launches that needed a new build of the rewritten kernel. */
    _Atomic double
        seconds_per_item; /* In its last launch, summed over the devices. 0 until known. */

    /* The lock is held to find these out. Each group can be read once its flag is set. */
    pthread_mutex_t lock;
    atomic_bool is_scanned;
    bool may_have_side_effects; /* It may print, or use a variable at program scope. */
    bool may_need_lockstep;     /* It may count on how the lead's work-items run in step. */

    atomic_bool is_analysed;
    clf_kernel *analysed; /* It has slices, or else is NULL. */
    char *obstacle;       /* Why it is NULL, unless memory ran out. */
} clf_driver_kernel;

/* Takes references to the source and the program. Sets `*status` as clCreateKernel does. */
clf_driver_kernel *clf_driver_kernel_new(clf_fleet *fleet, clf_device *lead,
                                         clf_driver_source *source, cl_program program,
                                         const char *name, cl_int *status);
clf_driver_kernel *clf_driver_kernel_retain(clf_driver_kernel *kernel);
void clf_driver_kernel_release(clf_driver_kernel *kernel);

/* Each does its work once. A scan looks at the kernel's tokens, and an analysis slices it. */
void clf_driver_kernel_scan(clf_driver_kernel *kernel);
void clf_driver_kernel_analyse(clf_driver_kernel *kernel, const clf_driver_call *call);

/* `analysed` is NULL, or the kernel's. */
static inline bool clf_call_writes(const clf_driver_call *call, const clf_kernel *analysed,
                                   unsigned index) {
    return analysed ? analysed->usages[index].is_written &&
                          !analysed->signature->parameters[index].in_constant_memory
                    : !call->arguments[index].is_read_only;
}

/* Learns from a launch of so many work-items that has ended. */
void clf_driver_kernel_time(clf_driver_kernel *kernel, const clf_job *job, double items);

#endif
