/* Code that can't be analysed may still be split on its user's word, but not if it gets its place
 * in the range from the hardware. */
#ifndef CLF_SOURCE_HARDWARE_IDS_H
#define CLF_SOURCE_HARDWARE_IDS_H

#include "source/tokens.h"

/* Whether the source names a register or an intrinsic that holds a group's id, or their number. */
bool clf_names_hardware_ids(const clf_token *tokens);

#endif
