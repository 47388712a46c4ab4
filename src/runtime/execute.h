/* The one executor: it binds a tile's buffers on a device, and runs its passes. */
#ifndef CLF_RUNTIME_EXECUTE_H
#define CLF_RUNTIME_EXECUTE_H

#include "runtime/tile.h"

/* On success the results are in the slabs, host arrays or parcels that the tile writes. Either
 * way, none of its commands is still running. On failure it can run again, unless it has lost data.
 */
bool clf_execute(clf_tile *tile, clf_lane *lane, cl_program program, clf_error **error);

#endif
