/* Copying, on the host, between a box and the same bytes packed. */
#ifndef CLF_DEVICE_PACKING_H
#define CLF_DEVICE_PACKING_H

#include "plan/box.h"

/* `base` is where the box's offset counts from. `part` says which of its bytes to copy, as if they
 * were packed, and `packed` holds only those. */
void clf_pack(char *packed, const char *base, const clf_byte_box *box, clf_range part);
void clf_unpack(char *base, const clf_byte_box *box, clf_range part, const char *packed);

#endif
