/* Making the draft from a kernel that has been prepared. */
#ifndef SLICER_TRANSLATE_H
#define SLICER_TRANSLATE_H

#include "order.h"

void translate(llvm_value kernel, const block_order *order);

#endif
