/* The data behind an array and its views. All regions here are bytes of the whole storage. */
#ifndef CLF_RUNTIME_DATA_STORAGE_H
#define CLF_RUNTIME_DATA_STORAGE_H

#include "device/transfer.h"
#include "plan/graph.h"
#include "runtime/data/marks.h"
#include "runtime/fleet.h"

#include <clfleet/array.h>

typedef enum {
    CLF_STORAGE_WRAPPED,
    CLF_STORAGE_OWNED,
    CLF_STORAGE_UNPINNED, /* Owned too, but not worth pinning. */
    CLF_STORAGE_RESIDENT,
    CLF_STORAGE_READER,
    CLF_STORAGE_WRITER,
    CLF_STORAGE_SPREAD, /* Resident too, and mostly never touched. */
} clf_storage_kind;

/* The part of a resident array that one device keeps. The storage's lock guards it. To change
 * `buffer` and `extent` takes a claim on the device too, so a thread with a claim, or with the
 * express lock, can read those two without the storage's lock. */
typedef struct {
    clf_buffer *buffer;
    clf_range extent;     /* What the buffer has room for. */
    clf_region_set valid; /* What is current in the buffer. */
    clf_region_set dirty; /* What is current there and nowhere else. The host has all the rest. */
    /* A loss of its data has been reported. It is not evicted until a fetch from it succeeds. */
    bool has_failed;
    double weight; /* The device's part of the array's division. */
} clf_slab;

typedef struct {
    atomic_uint references;
    clf_fleet *fleet;
    clf_storage_kind kind;
    size_t bytes;

    char *host;       /* NULL for a stream. */
    bool is_borrowed; /* That memory is the caller's. */
    size_t margin;    /* So many bytes on each side of it are the storage's too. */
    clf_pinned pinned;
    clf_slab *slabs; /* One for each device, if resident. */
    clf_range held;  /* The bytes of a spread array that this process owns. */

    clf_reader *reader;
    clf_writer *writer;
    void *user;
    size_t row_bytes; /* Of a stream. */

    /* Guards what follows, and the slabs. All else is set as the array is made. It is taken after a
     * device's or a pool's lock, never before. */
    pthread_mutex_t lock;
    unsigned holds;         /* The number of jobs that need its slabs to stay. */
    bool is_evicting;       /* One of its slabs is being evicted. */
    pthread_cond_t evicted; /* Signalled when an eviction ends. */
    clf_marks marks;
    bool is_blank;   /* It is known to be all zeros, so a slab is cleared in place of an upload. */
    bool is_divided; /* Its slabs have weights. */
    double regret;   /* The seconds lost so far by keeping those weights. */
} clf_storage;

/* Allocates host memory, unless the storage is wrapped or a stream: the caller fills those in. */
clf_storage *clf_storage_new(clf_fleet *fleet, clf_storage_kind kind, size_t bytes,
                             clf_error **error);

/* A storage that is wrapped or resident, and whose host memory is the caller's. */
clf_storage *clf_storage_borrow(clf_fleet *fleet, clf_storage_kind kind, void *host, size_t bytes,
                                clf_error **error);

/* A storage that is resident or unpinned, for one of OpenCL's buffers. Kernels that run untouched
 * often stray a row outside those, which drivers let pass, so its host memory has margins. */
clf_storage *clf_storage_new_buffer(clf_fleet *fleet, clf_storage_kind kind, size_t bytes,
                                    clf_error **error);

void clf_storage_retain(clf_storage *storage);
void clf_storage_release(clf_storage *storage);

/* No slab is evicted while its storage is held. */
void clf_storage_hold(clf_storage *storage);
void clf_storage_let_go(clf_storage *storage);

static inline bool clf_storage_is_stream(const clf_storage *storage) {
    return storage->kind == CLF_STORAGE_READER || storage->kind == CLF_STORAGE_WRITER;
}

static inline clf_host_span clf_storage_span(const clf_storage *storage, clf_byte_box box) {
    return (clf_host_span){storage->host, box, storage->pinned.device, .may_be_wrapped = true};
}

/* A use of all of the range. */
clf_use clf_storage_use(const clf_storage *storage, clf_range range, bool writes);

/* Records how the writing of a region ended: `failure` is NULL if it went well. */
void clf_storage_record(clf_storage *storage, const clf_region *region, clf_error *failure);

/* Fails, with the same cause, if a failed job was to write part of the region. */
bool clf_storage_check(clf_storage *storage, const clf_region *region, clf_error **error);

#endif
