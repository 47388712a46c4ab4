/* Making the buffers of a tile that are host memory. The arrays here follow its list of buffers. */
#ifndef CLF_RUNTIME_TILES_WRAPPING_H
#define CLF_RUNTIME_TILES_WRAPPING_H

#include "device/wraps.h"
#include "runtime/tiles/binding.h"

/* Gives the outputs that are to be wrapped what they must start with. */
void clf_prime_on_host(const clf_tile *tile, const clf_binding *bindings);

/* Sets `wraps`, and gives each binding that is wrapped its buffer. If any can't have one, the tile
 * lists those as unwrappable, and this returns false: it must then be bound anew. */
bool clf_wrap_bindings(clf_tile *tile, clf_binding *bindings, clf_wrap **wraps);

#endif
