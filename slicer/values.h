/* The draft's value for each lane of each of LLVM's values. */
#ifndef SLICER_VALUES_H
#define SLICER_VALUES_H

#include "draft.h"
#include "ir.h"

void set_lane(llvm_value value, unsigned index, value_id made);

/* A scalar gives itself for any index. A lane that was never set is unknown, afresh each time. */
value_id lane(llvm_value value, unsigned index);

static inline value_id operand_lane(llvm_value user, unsigned operand, unsigned index) {
    return lane(LLVMGetOperand(user, operand), index);
}

/* Makes a value of that one's type, of which nothing is known. */
value_id unknown_like(llvm_value value);

/* The result of a getelementptr, or of a pointer's cast. */
value_id derive_pointer(llvm_value derived);

/* Notes that any address in a value goes where it can't be followed. */
void escape(llvm_value value);

#endif
