#include "ir.h"

#include <string.h>

llvm_layout layout;

int opcode_of(llvm_value value) {
    return LLVMIsAInstruction(value)    ? LLVMGetInstructionOpcode(value)
           : LLVMIsAConstantExpr(value) ? LLVMGetConstOpcode(value)
                                        : 0;
}

const char *name_of(llvm_value value) {
    size_t length;
    const char *name = LLVMGetValueName2(value, &length);
    return length ? name : "";
}

bool starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

unsigned attribute_kind(const char *name) {
    return LLVMGetEnumAttributeKindForName(name, strlen(name));
}

const char *callee_of(llvm_value value) {
    llvm_value callee = opcode_of(value) == LLVMCall ? LLVMGetCalledValue(value) : NULL;
    return callee && LLVMIsAFunction(callee) ? name_of(callee) : "";
}

static llvm_type lane_type(llvm_value value) {
    llvm_type type = LLVMTypeOf(value);
    return LLVMGetTypeKind(type) == LLVMVectorTypeKind ? LLVMGetElementType(type) : type;
}

unsigned lane_width(llvm_value value) {
    llvm_type type = lane_type(value);
    int kind = LLVMGetTypeKind(type);
    return kind == LLVMIntegerTypeKind  ? LLVMGetIntTypeWidth(type)
           : kind == LLVMHalfTypeKind   ? 16
           : kind == LLVMFloatTypeKind  ? 32
           : kind == LLVMDoubleTypeKind ? 64
                                        : 0;
}

bool is_pointer(llvm_value value) {
    return LLVMGetTypeKind(LLVMTypeOf(value)) == LLVMPointerTypeKind;
}

unsigned lane_count(llvm_value value) {
    llvm_type type = LLVMTypeOf(value);
    unsigned count = LLVMGetTypeKind(type) == LLVMVectorTypeKind ? LLVMGetVectorSize(type) : 1;
    unsigned width = lane_width(value);
    return is_pointer(value) || (width && width <= 64 && count <= MAX_LANES) ? count : 0;
}

unsigned space_of(llvm_value pointer) {
    return LLVMGetPointerAddressSpace(lane_type(pointer));
}

unsigned pointer_width(void) {
    return 8 * LLVMPointerSize(layout);
}

bool constant_bits(llvm_value value, int64_t *bits) {
    if (lane_count(value) != 1)
        return false;
    if (LLVMIsAConstantFP(value)) {
        void *context = LLVMGetTypeContext(LLVMTypeOf(value));
        value = LLVMConstBitCast(value, LLVMIntTypeInContext(context, lane_width(value)));
    }
    if (!LLVMIsAConstantInt(value))
        return false;
    *bits = LLVMConstIntGetSExtValue(value);
    return true;
}

llvm_type passed_struct(llvm_value kernel, unsigned parameter) {
    void *found = LLVMGetEnumAttributeAtIndex(kernel, (int)parameter + 1, attribute_kind("byval"));
    return found ? LLVMGetTypeAttributeValue(found) : NULL;
}

bool is_derived_pointer(llvm_value value) {
    int opcode = opcode_of(value);
    return (opcode == LLVMGetElementPtr || opcode == LLVMBitCast || opcode == LLVMAddrSpaceCast) &&
           is_pointer(value) && is_pointer(LLVMGetOperand(value, 0));
}

llvm_value base_of(llvm_value pointer) {
    while (is_derived_pointer(pointer))
        pointer = LLVMGetOperand(pointer, 0);
    return pointer;
}

bool next_step(llvm_value address, address_step *step) {
    if (opcode_of(address) != LLVMGetElementPtr ||
        ++step->operand >= (unsigned)LLVMGetNumOperands(address))
        return false;
    llvm_value index = LLVMGetOperand(address, step->operand);
    int64_t number = 0;
    step->index = constant_bits(index, &number) ? NULL : index;
    if (step->type && LLVMGetTypeKind(step->type) == LLVMStructTypeKind) {
        step->bytes = (int64_t)LLVMOffsetOfElement(layout, step->type, (unsigned)number);
        step->type = LLVMStructGetTypeAtIndex(step->type, (unsigned)number);
        return true;
    }
    step->type = step->type ? LLVMGetElementType(step->type) : LLVMGetGEPSourceElementType(address);
    step->bytes =
        (int64_t)(LLVMABISizeOfType(layout, step->type) * (step->index ? 1 : (uint64_t)number));
    return true;
}
