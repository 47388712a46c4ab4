/* The one executor: it binds a tile's buffers on a device, and runs its passes. */
#ifndef CLF_RUNTIME_TILES_EXECUTE_H
#define CLF_RUNTIME_TILES_EXECUTE_H

#include "runtime/tiles/wrapping.h"

/* Runs a tile through all the stages below. On success the results are in the slabs, host arrays or
 * staging buffers that the tile writes. Either way, none of its commands is still running. On
 * failure it has been rolled back, and can run again unless it has lost data or its kernel wrote
 * outside an array. */
bool clf_execute(clf_tile *tile, clf_lane *lane, const cl_program *programs, clf_error **error);

/* The arrays follow the tile's list of buffers. */
typedef struct {
    clf_tile *tile;
    clf_lane *lane;
    unsigned count; /* The entries that are in use. */
    clf_binding *bindings;
    clf_buffer **borrowed;
    clf_wrap **wraps;
} clf_execution;

clf_execution *clf_execution_new(clf_tile *tile, clf_error **error);

/* Binds the tile's buffers. Unless it `waits`, it returns false with no error if it can't have them
 * at once, and may then be called again. */
bool clf_execution_borrow(clf_execution *run, clf_lane *lane, bool waits, clf_error **error);

/* Wraps host memory, which needs the device's express lock. If it returns false, the tile has
 * listed what it could not wrap, holds no buffer, and must borrow again. */
bool clf_execution_wrap(clf_execution *run);

/* Uploads what the tile's slabs lack of its inputs, and waits. The caller has claimed the device.
 */
bool clf_execution_supply(const clf_execution *run, clf_lane *lane, clf_error **error);

/* The stages, in order. They enqueue commands, and leave them running. The second and third need a
 * claim on the device, or its express lock, if the tile has a slab or wraps memory. */
bool clf_execution_upload(clf_execution *run, clf_error **error);
bool clf_execution_attach(clf_execution *run, clf_error **error);
bool clf_execution_launch(clf_execution *run, const cl_program *programs, clf_error **error);
bool clf_execution_download(const clf_execution *run, clf_error **error);

/* None of its commands may be running for these. */
void clf_execution_unwrap(clf_execution *run);
void clf_execution_free(clf_execution *run);

#endif
