/* Running clang. */
#ifndef SLICER_CLANG_H
#define SLICER_CLANG_H

#include "llvm.h"

/* Compiles standard input, without optimising it, and loads the LLVM that this clang is linked
 * with. `options` ends with NULL. */
llvm_module compile(const char *clang, char *const *options);

#endif
