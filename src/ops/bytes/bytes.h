/* Copying and filling untyped bytes, as jobs. What is written over is never downloaded first. */
#ifndef CLF_OPS_BYTES_BYTES_H
#define CLF_OPS_BYTES_BYTES_H

#include "runtime/task.h"

/* A box that is not empty. It lies in a storage or, if that is NULL, in the caller's memory. */
typedef struct {
    clf_storage *storage;
    char *host; /* Where the box's offset counts from, if there is no storage. */
    clf_byte_box box;
} clf_bytes;

/* The boxes have one size. They must share no byte, unless one is the other's own host memory: the
 * job then only brings the bytes there, or takes them from there. */
clf_task *clf_copy_task(clf_fleet *fleet, const clf_bytes *to, const clf_bytes *from,
                        clf_error **error);

/* The box has no gaps, and is whole repeats of the pattern, whose size is a power of two up to
 * CLF_MAX_ALIGNMENT. */
clf_task *clf_fill_task(clf_fleet *fleet, const clf_bytes *to, const void *pattern,
                        size_t pattern_bytes, clf_error **error);

/* Gives up what devices have of the bytes, since the caller will write all of them in host memory.
 */
clf_task *clf_discard_task(clf_fleet *fleet, const clf_bytes *bytes, clf_error **error);

/* Adds an operand for the bytes, whose `region` must last as long as the task. On success the
 * caller has a reference to its storage, to release once the task is sealed. */
clf_operand *clf_bytes_add_operand(clf_task *task, clf_fleet *fleet, const clf_bytes *bytes,
                                   clf_access access, clf_region *region, clf_error **error);

/* Seals a task whose operands all came so, or frees it if `is_whole` is false. */
clf_task *clf_bytes_seal(clf_task *task, clf_fleet *fleet, bool is_whole, clf_error **error);

#endif
