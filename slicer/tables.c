#include "tables.h"

#include "map.h"
#include "output.h"

#include <string.h>

#define MAX_TABLE_BYTES 65536

typedef struct {
    enum {
        BYTE_UNKNOWN,
        BYTE_CONSTANT,
        BYTE_OF_PARAMETER
    } kind;
    uint16_t parameter;
    uint16_t number; /* The constant, or the byte's place in the parameter. */
} table_byte;

/* It has no bytes if nothing is known of it. */
typedef struct {
    table_byte *bytes;
    size_t size;
} table;

/* A pointer is `offset` bytes past `base`, give or take any multiple of `stride`. */
typedef struct {
    llvm_value base;
    uint64_t offset, stride;
} place;

static uint64_t common_divisor(uint64_t a, uint64_t b) {
    return b ? common_divisor(b, a % b) : a;
}

static place place_of(llvm_value pointer) {
    place found = {.base = pointer};
    for (; is_derived_pointer(found.base); found.base = LLVMGetOperand(found.base, 0)) {
        for (address_step step = {0}; next_step(found.base, &step);) {
            if (step.index)
                found.stride = common_divisor(found.stride, (uint64_t)step.bytes);
            else
                found.offset += (uint64_t)step.bytes;
        }
    }
    return found;
}

static table new_table(llvm_type type) {
    size_t size = LLVMABISizeOfType(layout, type);
    return size > MAX_TABLE_BYTES ? (table){0} : (table){allocate(size, sizeof(table_byte)), size};
}

static bool holds(table contents, place at, uint64_t size) {
    return !at.stride && size <= contents.size && at.offset <= contents.size - size;
}

static void fill(table_byte *bytes, uint64_t size, int64_t byte) {
    for (uint64_t i = 0; i < size; i++)
        bytes[i] = (table_byte){.kind = BYTE_CONSTANT, .number = (uint8_t)byte};
}

/* Bytes that it does not know, such as a pointer's, are left as they are. */
static void put_constant(table_byte *bytes, llvm_value constant) {
    llvm_type type = LLVMTypeOf(constant);
    int kind = LLVMGetTypeKind(type);
    int64_t bits;
    if (constant_bits(constant, &bits) && lane_width(constant) % 8 == 0)
        for (unsigned i = 0; i < lane_width(constant) / 8; i++)
            fill(bytes + i, 1, bits >> 8 * i);
    bool has_elements = kind == LLVMStructTypeKind || kind == LLVMArrayTypeKind ||
                        (kind == LLVMVectorTypeKind && lane_width(constant) % 8 == 0);
    llvm_value element;
    for (unsigned i = 0; has_elements && (element = LLVMGetAggregateElement(constant, i)); i++)
        put_constant(bytes + (kind == LLVMStructTypeKind
                                  ? LLVMOffsetOfElement(layout, type, i)
                                  : i * LLVMABISizeOfType(layout, LLVMTypeOf(element))),
                     element);
}

static table table_of_global(llvm_value global) {
    if (!LLVMIsGlobalConstant(global) || !LLVMGetInitializer(global))
        return (table){0};
    table contents = new_table(LLVMGlobalGetValueType(global));
    if (contents.size)
        put_constant(contents.bytes, LLVMGetInitializer(global));
    return contents;
}

/* Nothing writes to such a struct, since the kernel has been given a copy. */
static table table_of_parameter(llvm_value parameter) {
    llvm_value kernel = LLVMGetParamParent(parameter);
    uint16_t index = 0;
    while (LLVMGetParam(kernel, index) != parameter)
        index++;
    llvm_type type = passed_struct(kernel, index);
    table contents = type ? new_table(type) : (table){0};
    for (size_t i = 0; i < contents.size; i++)
        contents.bytes[i] = (table_byte){BYTE_OF_PARAMETER, index, (uint16_t)i};
    return contents;
}

static bool is_copy(llvm_value instruction) {
    return starts_with(callee_of(instruction), "llvm.memcpy.");
}

/* The pointer that a store, a memcpy or a memset writes through, or else NULL. */
static llvm_value written_by(llvm_value instruction) {
    if (is_copy(instruction) || starts_with(callee_of(instruction), "llvm.memset."))
        return LLVMGetOperand(instruction, 0);
    return opcode_of(instruction) == LLVMStore ? LLVMGetOperand(instruction, 1) : NULL;
}

/* For a user that does not write through the pointer. The inliner marks variables' lifetimes. */
static bool only_reads(llvm_value user) {
    return opcode_of(user) == LLVMLoad || is_copy(user) ||
           starts_with(callee_of(user), "llvm.lifetime.");
}

typedef struct {
    llvm_block block;
    unsigned count;
} writers;

/* Returns false unless all that writes through the pointer is in one block, and in plain sight. */
static bool find_writers(llvm_value pointer, writers *found) {
    for (llvm_use use = LLVMGetFirstUse(pointer); use; use = LLVMGetNextUse(use)) {
        llvm_value user = LLVMGetUser(use);
        bool is_stored = opcode_of(user) == LLVMStore && LLVMGetOperand(user, 0) == pointer;
        if (written_by(user) == pointer && !is_stored) {
            if (found->count++ && found->block != LLVMGetInstructionParent(user))
                return false;
            found->block = LLVMGetInstructionParent(user);
        } else if (is_derived_pointer(user) ? !find_writers(user, found) : !only_reads(user)) {
            return false;
        }
    }
    return true;
}

static table table_of(llvm_value base);

static bool apply_store(table contents, place to, llvm_value stored) {
    uint64_t size = LLVMStoreSizeOfType(layout, LLVMTypeOf(stored));
    if (!holds(contents, to, size))
        return false;
    memset(contents.bytes + to.offset, 0, size * sizeof *contents.bytes);
    if (LLVMIsAConstant(stored))
        put_constant(contents.bytes + to.offset, stored);
    return true;
}

static bool apply(table contents, llvm_value writer) {
    place to = place_of(written_by(writer));
    if (opcode_of(writer) == LLVMStore)
        return apply_store(contents, to, LLVMGetOperand(writer, 0));
    int64_t size, byte;
    if (!constant_bits(LLVMGetOperand(writer, 2), &size) || !holds(contents, to, (uint64_t)size))
        return false;
    if (!is_copy(writer)) {
        if (!constant_bits(LLVMGetOperand(writer, 1), &byte))
            return false;
        fill(contents.bytes + to.offset, (uint64_t)size, byte);
        return true;
    }
    place from = place_of(LLVMGetOperand(writer, 1));
    table source = table_of(from.base);
    if (!source.size || !holds(source, from, (uint64_t)size))
        return false;
    memcpy(contents.bytes + to.offset, source.bytes + from.offset,
           (size_t)size * sizeof *source.bytes);
    return true;
}

/* The writers are replayed in order. A read among them would see the variable half filled. */
static table table_of_variable(llvm_value variable) {
    writers left = {0};
    if (!find_writers(variable, &left) || !left.count)
        return (table){0};
    table contents = new_table(LLVMGetAllocatedType(variable));
    FOR_EACH_INSTRUCTION(instruction, left.block) {
        llvm_value written = written_by(instruction);
        bool reads = opcode_of(instruction) == LLVMLoad || is_copy(instruction);
        if (!contents.size ||
            (reads && base_of(LLVMGetOperand(instruction, is_copy(instruction))) == variable))
            break;
        if (!written || base_of(written) != variable)
            continue;
        if (!apply(contents, instruction))
            break;
        if (--left.count == 0)
            return contents;
    }
    return (table){0};
}

static table table_of(llvm_value base) {
    static map indices;
    static table *tables;
    static uint32_t count;
    uint32_t index = map_get(&indices, (uintptr_t)base, 0);
    if (index < count)
        return tables[index];
    /* It is entered first, for variables that are copied to each other. */
    tables = grow(tables, count, sizeof *tables);
    tables[index = count++] = (table){0};
    map_set(&indices, (uintptr_t)base, 0, index);
    table contents = LLVMIsAGlobalVariable(base)     ? table_of_global(base)
                     : LLVMIsAArgument(base)         ? table_of_parameter(base)
                     : opcode_of(base) == LLVMAlloca ? table_of_variable(base)
                                                     : (table){0};
    return tables[index] = contents;
}

static bool read_constant(const table_byte *bytes, unsigned size, int64_t *number) {
    uint64_t bits = 0;
    for (unsigned i = 0; i < size; i++) {
        if (bytes[i].kind != BYTE_CONSTANT)
            return false;
        bits |= (uint64_t)bytes[i].number << 8 * i;
    }
    *number = clf_sign_extend(bits, 8 * size);
    return true;
}

static bool is_from_parameter(const table_byte *bytes, unsigned size) {
    bool is_so = true;
    for (unsigned i = 0; i < size; i++)
        is_so &= bytes[i].kind == BYTE_OF_PARAMETER && bytes[i].parameter == bytes->parameter &&
                 bytes[i].number == bytes->number + i;
    return is_so;
}

static value_id bound(table contents, uint64_t first, uint64_t stride, unsigned size) {
    int64_t least = INT64_MAX, most = INT64_MIN, number;
    for (uint64_t at = first; at + size <= contents.size; at += stride) {
        if (!read_constant(contents.bytes + at, size, &number))
            return CLF_NO_VALUE;
        least = number < least ? number : least;
        most = number > most ? number : most;
    }
    return least <= most ? emit_between(8 * size, least, most) : CLF_NO_VALUE;
}

value_id look_up_table(llvm_value load, unsigned index) {
    unsigned size = lane_width(load) / 8;
    if (!size || lane_width(load) % 8)
        return CLF_NO_VALUE;
    place at = place_of(LLVMGetOperand(load, 0));
    at.offset += (uint64_t)index * size;
    table contents = table_of(at.base);
    if (!contents.size || at.stride > MAX_TABLE_BYTES)
        return CLF_NO_VALUE;
    if (at.stride) {
        int64_t stride = (int64_t)at.stride,
                first = ((int64_t)at.offset % stride + stride) % stride;
        return bound(contents, (uint64_t)first, at.stride, size);
    }
    if (!holds(contents, at, size))
        return CLF_NO_VALUE;
    const table_byte *bytes = contents.bytes + at.offset;
    if (is_from_parameter(bytes, size))
        return emit_leaf(CLF_OP_SCALAR, 8 * size, bytes->parameter, bytes->number);
    return bound(contents, at.offset, contents.size, size);
}
