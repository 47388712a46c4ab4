/* Copying, on the host, to and from boxes. */
#ifndef CLF_DEVICE_PACKING_H
#define CLF_DEVICE_PACKING_H

#include "plan/box.h"

/* `base` is where the box's offset counts from. `part` says which of its bytes to copy, as if they
 * were packed, and `packed` holds only those. */
void clf_pack(char *packed, const char *base, const clf_byte_box *box, clf_range part);
void clf_unpack(char *base, const clf_byte_box *box, clf_range part, const char *packed);

/* Copies between boxes of one size, whatever their shapes. */
void clf_copy_box(char *to_base, const clf_byte_box *to, const char *from_base,
                  const clf_byte_box *from);

void clf_zero_box(char *base, const clf_byte_box *box);

#endif
