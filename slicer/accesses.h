/* LLVM's own instructions and intrinsics that touch memory. */
#ifndef SLICER_ACCESSES_H
#define SLICER_ACCESSES_H

#include "values.h"

void translate_load(llvm_value load);
void translate_store(llvm_value store);
void translate_atomic(llvm_value atomic);

/* For memcpy and memmove, and for memset. */
void translate_copy(llvm_value call);

/* How many lanes of a value, from the first, a driver's compiler is sure to store at `pointer`. It
 * may skip those that are undefined, or that were loaded from there. */
unsigned sure_lanes(llvm_value stored, llvm_value pointer);

/* Writes `sure` bytes, and perhaps the rest of `size`. Returns the STORE, or CLF_NO_VALUE. */
value_id emit_store(value_id pointer, uint64_t sure, uint64_t size, uint64_t alignment);

/* `user` is the instruction or the call, whose result may be used. */
void emit_atomic(llvm_value user, uint64_t size, clf_atomic operation);

static inline value_id emit_size(uint64_t bytes) {
    return emit_constant(64, (int64_t)bytes);
}

#endif
