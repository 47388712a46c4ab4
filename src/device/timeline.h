/* The commands that a fleet's lanes have run, with their times on the host's clock. Thread-safe. */
#ifndef CLF_DEVICE_TIMELINE_H
#define CLF_DEVICE_TIMELINE_H

#include "device/opencl.h"

#include <pthread.h>
#include <stdatomic.h>

/* They take 64 MB. */
#define CLF_MAX_SPANS 1000000

typedef enum {
    CLF_COMMAND_NONE, /* It is left out of a timeline. */
    CLF_COMMAND_UPLOAD,
    CLF_COMMAND_KERNEL,
    CLF_COMMAND_DOWNLOAD,
    CLF_COMMAND_CLEAR,
    CLF_COMMAND_COPY,
} clf_command_kind;

/* What a lane is for. */
typedef enum {
    CLF_ROLE_NONE, /* It is left out of a timeline. */
    CLF_ROLE_TILES,
    CLF_ROLE_EXPRESS,
    CLF_ROLE_SLABS,
} clf_role;

typedef struct {
    clf_command_kind kind;
    size_t bytes;
    const char *kernel; /* It lives as long as the lane. */
    uint64_t job;       /* Its number, or 0. */
} clf_command_info;

typedef struct {
    clf_command_info info;
    unsigned device;
    clf_role role;
    unsigned lane;
    double begin, end;
} clf_span;

typedef struct {
    clf_span *spans;
    size_t count, capacity;
    size_t dropped;
    double began_at;
} clf_recording;

typedef struct {
    atomic_bool is_on;
    pthread_mutex_t lock; /* Guards `recording`. */
    clf_recording recording;
} clf_timeline;

/* Does nothing if it is on. */
void clf_timeline_start(clf_timeline *timeline);

/* The spans are the caller's to free. */
clf_recording clf_timeline_stop(clf_timeline *timeline);

/* Adds a command that has run. `span` comes with the times at which it was enqueued and was seen to
 * have ended, and the event narrows those. */
void clf_timeline_add(clf_timeline *timeline, clf_span span, cl_event event);

#endif
