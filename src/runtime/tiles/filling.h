/* Sending a device the data that all of a job's tiles read. */
#ifndef CLF_RUNTIME_TILES_FILLING_H
#define CLF_RUNTIME_TILES_FILLING_H

#include "runtime/tiles/binding.h"

/* Returns once an operand is in its shared buffer. Lanes that come while it is on its way
 * help, since one thread copies at a fraction of a link's speed. */
bool clf_fill_shared(clf_lane *lane, clf_buffer *buffer, const clf_operand *operand,
                     const clf_binding *binding, clf_traffic *traffic, clf_error **error);

#endif
