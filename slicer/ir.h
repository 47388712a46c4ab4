/* Questions about LLVM's values and types. A lane is one component of a vector, or a scalar. */
#ifndef SLICER_IR_H
#define SLICER_IR_H

#include "llvm.h"

#include <stdbool.h>

#define MAX_LANES 128 /* The bytes of the widest vector. */

/* SPIR's address spaces. */
enum {
    SPACE_PRIVATE,
    SPACE_GLOBAL,
    SPACE_CONSTANT,
    SPACE_LOCAL,
    SPACE_GENERIC,
};

#define FOR_EACH_BLOCK(block, function)                                                            \
    for (llvm_block block = LLVMGetFirstBasicBlock(function); (block);                             \
         (block) = LLVMGetNextBasicBlock(block))
#define FOR_EACH_INSTRUCTION(instruction, block)                                                   \
    for (llvm_value instruction = LLVMGetFirstInstruction(block); (instruction);                   \
         (instruction) = LLVMGetNextInstruction(instruction))

extern llvm_layout layout; /* The module's. */

/* Of an instruction or a constant expression, or else 0. */
int opcode_of(llvm_value value);
const char *name_of(llvm_value value);
bool starts_with(const char *text, const char *prefix);
unsigned attribute_kind(const char *name);

/* The name of the function that a value is a direct call of, or else "". */
const char *callee_of(llvm_value value);

/* Returns 0 for a type that slices leave out: an aggregate, or an integer of over 64 bits. */
unsigned lane_count(llvm_value value);

/* A float counts as its bits, and a pointer has the width 0. */
unsigned lane_width(llvm_value value);
bool is_pointer(llvm_value value);
unsigned space_of(llvm_value pointer);
unsigned pointer_width(void);

/* Sets the bits of a constant integer or float, sign-extended. Returns false for anything else. */
bool constant_bits(llvm_value value, int64_t *bits);

/* The type of a struct that is passed by value, or else NULL. */
llvm_type passed_struct(llvm_value kernel, unsigned parameter);

/* Whether a value is its first operand, a pointer, cast or moved. */
bool is_derived_pointer(llvm_value value);

/* The pointer that another is derived from, through any number of such steps. */
llvm_value base_of(llvm_value pointer);

/* One index of a getelementptr, which adds `index * bytes`, or `bytes` if `index` is NULL. */
typedef struct {
    llvm_value index;
    int64_t bytes;
    llvm_type type; /* What the pointer then points to. */
    unsigned operand;
} address_step;

/* Goes to the next index, from a step that starts as zeros. Returns false after the last. */
bool next_step(llvm_value address, address_step *step);

#endif
