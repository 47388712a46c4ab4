/* Calls of OpenCL's built-in functions, and of LLVM's intrinsics. */
#ifndef SLICER_BUILTINS_H
#define SLICER_BUILTINS_H

#include "values.h"

/* What the callee's mangled name says. */
typedef struct {
    llvm_value call;
    char name[64];

    /* Of the first parameter, or of what that points to. The size is 0 unless it is a number. */
    unsigned scalar_size, components;
    bool is_signed, is_float;
} builtin;

/* Leaves the result unset if nothing is known of it. */
void translate_call(llvm_value call);

/* Each of these returns false if the function is not of its kind. */
bool translate_work_item_function(const builtin *called);
bool translate_integer_function(const builtin *called);
bool translate_memory_function(const builtin *called);

/* `names` has a space after each. One that ends with `*` stands for all that start so. */
bool is_among(const builtin *called, const char *names);

#endif
