/* One OpenCL device, with a context of its own. */
#ifndef CLF_DEVICE_DEVICE_H
#define CLF_DEVICE_DEVICE_H

#include "base/cache.h"
#include "base/locks.h"
#include "device/lane.h"
#include "device/pool.h"
#include "device/staging_pool.h"
#include "plan/identity.h"
#include "plan/traits.h"

#include <pthread.h>

/* The most lanes that one transfer takes, with the caller's own. */
#define CLF_BULK_LANES 12

struct clf_device {
    unsigned index;
    cl_platform_id platform_id;
    cl_device_id id;
    clf_identity identity;
    const char *name; /* The identity's. */
    clf_traits traits;
    char features[64];
    char driver[512];   /* Its platform and version. */
    clf_key driver_key; /* Covers all that a built program depends on. */
    uint64_t speed_key; /* Covers what its speed depends on too. */
    clf_auto_choice verdict;
    bool selected;

    pthread_mutex_t context_lock; /* Guards the making of `context`, which then never changes. */
    _Atomic cl_context context;

    pthread_mutex_t pinning_lock;   /* Guards `pinning_queue`, and its use. */
    cl_command_queue pinning_queue; /* Maps and unmaps all pinned memory. */

    pthread_mutex_t program_lock; /* Held to build a program and add it. Looking needs no lock. */
    struct clf_program *_Atomic programs;

    clf_pool pool;
    clf_staging_pool staging_pool;
    clf_lane_staging lane_staging;
    clf_timeline *timeline; /* The fleet's. */

    /* The feeder holds this while its lanes have commands running. It is taken before
     * `exclusive`. */
    clf_fair_lock express_lock;

    /* Guards these lanes, every slab on the device, and buffers that wrap host memory. OpenCL
     * leaves it undefined for two queues to use one buffer if either writes, and tiles whose halos
     * overlap can't be wrapped at once. Commands on those buffers end before it is released. It
     * also gives a CPU one kernel at a time. */
    pthread_mutex_t exclusive;
    clf_lane slab_lane, bulk_lanes[CLF_BULK_LANES - 1];

    /* Lanes that fill parts of a shared buffer hold this to read, and one that settles whether it
     * is full holds it to write. They hold no other lock. */
    pthread_rwlock_t filling;
};

/* Readies a device whose identity and traits are set. It must not move afterwards. */
void clf_device_init(clf_device *device, unsigned index);

/* Makes the context if there is none yet. Nothing else may use the driver before this. */
bool clf_device_start(clf_device *device, clf_error **error);

/* Takes `exclusive`. If `alone`, or if the device's queues can't share a buffer, it first waits for
 * the express lanes to be idle, and keeps them so. */
void clf_device_claim(clf_device *device, bool alone);
void clf_device_yield(clf_device *device, bool alone);

void clf_device_destroy(clf_device *device);

#endif
