/* Putting the draft's needed entries in their blocks, and numbering them anew. */
#ifndef SLICER_ASSEMBLE_H
#define SLICER_ASSEMBLE_H

#include "analysis/slice.h"
#include "order.h"

clf_slice assemble(const block_order *order, const bool *is_needed);

#endif
