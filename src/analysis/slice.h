/* A slice is a kernel cut down to what decides its addresses and its branches, with every function
 * inlined. It is in SSA form: each instruction is a value, which later ones name by its index. */
#ifndef CLF_ANALYSIS_SLICE_H
#define CLF_ANALYSIS_SLICE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define CLF_MAX_INSTRUCTIONS 65536
#define CLF_MAX_LOOP_DEPTH 12
#define CLF_MAX_OBJECTS 60

/* An integer has a width of 1 to 64 bits, and wraps around. A pointer has the width 0. Any other
 * type is left out, and an integer that is made from one is unknown. */
typedef enum {
    /* Integers that have no operands. */
    CLF_OP_CONSTANT, /* `number`. */
    CLF_OP_SCALAR,   /* The bytes of parameter `a`, from byte `number` on. */
    CLF_OP_WORK_DIM,
    /* Any value, such as loaded data. It may differ each time, so it stays in its loop. */
    CLF_OP_UNKNOWN,

    /* Likewise, but from the value `a` to `b` as signed numbers, as a load from a table is. */
    CLF_OP_BETWEEN,

    /* The work-item functions, of 64 bits. `a` is no value, but the dimension: 0, 1 or 2. */
    CLF_OP_GLOBAL_ID,
    CLF_OP_LOCAL_ID,
    CLF_OP_GROUP_ID,
    CLF_OP_GLOBAL_SIZE,
    CLF_OP_LOCAL_SIZE,
    CLF_OP_NUM_GROUPS,
    CLF_OP_GLOBAL_OFFSET,

    /* As LLVM's instructions and intrinsics of these names, on `a` and `b` of the result's width.
     * The last two are OpenCL's mul24, which is unknown unless its operands fit 24 bits. */
    CLF_OP_ADD,
    CLF_OP_SUB,
    CLF_OP_MUL,
    CLF_OP_UDIV,
    CLF_OP_SDIV,
    CLF_OP_UREM,
    CLF_OP_SREM,
    CLF_OP_SHL,
    CLF_OP_LSHR,
    CLF_OP_ASHR,
    CLF_OP_AND,
    CLF_OP_OR,
    CLF_OP_XOR,
    CLF_OP_UMIN,
    CLF_OP_UMAX,
    CLF_OP_SMIN,
    CLF_OP_SMAX,
    CLF_OP_UMUL24,
    CLF_OP_SMUL24,

    /* `a`, at a greater width or a smaller. */
    CLF_OP_ZEXT,
    CLF_OP_SEXT,
    CLF_OP_TRUNC,

    /* Compare two integers of one width, or two pointers. The result has 1 bit. */
    CLF_OP_EQ,
    CLF_OP_NE,
    CLF_OP_ULT,
    CLF_OP_ULE,
    CLF_OP_SLT,
    CLF_OP_SLE,

    /* Pointers. */
    CLF_OP_OBJECT, /* The start of object `a`. */
    CLF_OP_NULL,
    CLF_OP_ELSEWHERE, /* Into private, local or constant memory that is not an object's. */
    CLF_OP_ANYWHERE,  /* Of unknown origin, so perhaps into any array. */
    CLF_OP_OFFSET,    /* The pointer `a`, plus the 64-bit `b` in bytes. */

    /* Integers or pointers. */
    CLF_OP_SELECT, /* `b` if the bit `a` is set, or else `c`. */
    CLF_OP_PHI,    /* One of the `b` incoming values from index `a` on. Phis start their block. */

    /* These have no value. They touch `b` bytes, a 64-bit integer, at the pointer `a`. */
    CLF_OP_LOAD,
    CLF_OP_STORE,     /* It writes every byte. `c` is the integer stored, or CLF_NO_VALUE. */
    CLF_OP_MAY_STORE, /* It may skip any, as a copy of a struct may skip its padding. */
    CLF_OP_ATOMIC,    /* It reads and writes. `number` is a clf_atomic. */

    /* The address in the pointer `a` is used as a number, or goes where it can't be followed. */
    CLF_OP_ESCAPE,

    /* A built-in function runs a loop of up to `a` rounds, a 64-bit integer. */
    CLF_OP_HIDDEN_LOOP,

    /* Each block ends with one of these. */
    CLF_OP_JUMP,   /* To block `a`. */
    CLF_OP_BRANCH, /* To block `b` if the bit `a` is set, or else to block `c`. */
    CLF_OP_RETURN,
} clf_opcode;

#define CLF_NO_VALUE UINT32_MAX

/* The operation of an atomic on integers, if its result is unused. Subtracting and counting add. */
typedef enum {
    CLF_ATOMIC_OTHER, /* Any other, or one whose result is used. */
    CLF_ATOMIC_ADD,
    CLF_ATOMIC_UMIN,
    CLF_ATOMIC_UMAX,
    CLF_ATOMIC_SMIN,
    CLF_ATOMIC_SMAX,
    CLF_ATOMIC_AND,
    CLF_ATOMIC_OR,
    CLF_ATOMIC_XOR,
} clf_atomic;

/* Operands come before the instruction, except for a phi's. */
typedef struct {
    uint16_t opcode, width;
    uint32_t a, b, c;
    int64_t number;
} clf_instruction;

typedef struct {
    uint32_t block, value; /* The phi has that value if control comes from that block. */
} clf_incoming;

/* Blocks are in an order in which every jump goes forward, or back to the header of a loop that it
 * is in. A loop is consecutive blocks, and is entered only at the first, which is its header. The
 * kernel's first block is no header. A value that is made in a loop is used outside it only by the
 * phi of a block that the loop jumps to. */
typedef struct {
    uint32_t first, end; /* Its instructions, which follow those of the block before. */
    uint32_t loop_end;   /* For a header, the block after its loop's last. Otherwise 0. */
} clf_block;

typedef enum {
    CLF_OBJECT_ARRAY,           /* A __global or __constant parameter. Each has an object. */
    CLF_OBJECT_LOCAL_PARAMETER, /* Likewise, a __local one. */
    CLF_OBJECT_LOCAL_VARIABLE,
} clf_object_kind;

typedef struct {
    uint32_t kind, parameter;
    uint64_t bytes; /* Of a variable. */
} clf_object;

/* What the kernel does anywhere in its code, in the slice or not. */
enum {
    CLF_ASKS_SIZE = 1 << 0,   /* It asks how large the range is, in work-items or in groups. */
    CLF_ASKS_OFFSET = 1 << 1, /* It asks for the global offset, a group's id or a linear id. */
    CLF_SEES_GROUPS = 1 << 2, /* Its result may depend on the size of a work-group. */
    CLF_SHARES_LOCAL = 1 << 3,
    CLF_CHANGES_GLOBAL = 1 << 4, /* It may write a variable at program scope. */
    CLF_READS_GLOBAL = 1 << 5,   /* It may read one. */
    CLF_PRINTS = 1 << 6,
};

typedef struct {
    uint32_t flags;
    uint32_t alignment; /* The most that an access to an array assumes: a power of two to 128. */
    uint32_t object_count, block_count, instruction_count, incoming_count;
    const clf_object *objects;
    const clf_block *blocks;
    const clf_instruction *instructions;
    const clf_incoming *incomings;
    uint32_t parameter_count;
} clf_slice;

/* Reads what the slicer wrote, and checks every index, width and jump in it, so that no bytes can
 * make the analysis misbehave. Returns one block to be freed, or NULL. */
clf_slice *clf_slice_read(const void *data, size_t size);

#endif
