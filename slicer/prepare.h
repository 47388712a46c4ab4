/* Having LLVM's passes bring a kernel into the form that a slice has. */
#ifndef SLICER_PREPARE_H
#define SLICER_PREPARE_H

#include "llvm.h"

/* Inlines every function, puts private variables in SSA form, turns switches into branches, and
 * closes loops as LCSSA does. Every access to an array stays. Loads and stores that the source
 * has are marked volatile, unlike those that LLVM makes of a copy. */
void prepare(llvm_module module, llvm_value kernel);

#endif
