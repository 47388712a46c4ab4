/* Making the buffers of a tile that are host memory. */
#ifndef CLF_RUNTIME_TILES_WRAPPING_H
#define CLF_RUNTIME_TILES_WRAPPING_H

#include "device/wraps.h"
#include "runtime/tiles/binding.h"
#include "runtime/tiles/pass.h"

/* The arrays follow the tile's list of buffers. */

/* Gives the outputs that are to be wrapped what they must start with. */
void clf_prime_on_host(const clf_tile *tile, const clf_binding *bindings);

/* Sets `wraps` and `bound` for each binding that is wrapped. If any can't be, the tile is changed
 * to copy those, and this returns false: it must then be bound anew. */
bool clf_wrap_bindings(clf_tile *tile, const clf_binding *bindings, clf_wrap **wraps,
                       clf_bound *bound);

#endif
