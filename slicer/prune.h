/* Deciding which of the draft's entries the slice needs. */
#ifndef SLICER_PRUNE_H
#define SLICER_PRUNE_H

#include <stdbool.h>

/* Returns whether each entry is needed. It also completes the draft's flags and alignment, which
 * depend on where pointers may point. */
bool *find_needed(void);

#endif
