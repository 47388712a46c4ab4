#include "prepare.h"

#include "ir.h"
#include "map.h"
#include "output.h"

#include <string.h>

/* Of LLVM's instructions before any pass, with every call inlined. */
#define MAX_INLINED 100000
#define MAX_CALL_DEPTH 256

#define BEING_MEASURED (ABSENT - 1)

static uint32_t inlined_size(map *sizes, llvm_value function, unsigned depth);

static uint32_t size_of_call(map *sizes, llvm_value call, unsigned depth) {
    llvm_value callee = LLVMGetCalledValue(call);
    if (LLVMIsAInlineAsm(callee))
        give_up(CLF_SLICER_OBSTACLE, "it has inline assembly");
    return LLVMIsAFunction(callee) ? inlined_size(sizes, callee, depth + 1) : 0;
}

/* Inlining can double the size at each level of calls, so it is measured first. */
static uint32_t inlined_size(map *sizes, llvm_value function, unsigned depth) {
    uint32_t size = map_get(sizes, (uintptr_t)function, 0);
    if (size == BEING_MEASURED)
        give_up(CLF_SLICER_OBSTACLE, "`%s` is recursive", name_of(function));
    if (size != ABSENT)
        return size;
    if (depth > MAX_CALL_DEPTH)
        give_up(CLF_SLICER_OBSTACLE, "its calls nest more than %d deep", MAX_CALL_DEPTH);
    map_set(sizes, (uintptr_t)function, 0, BEING_MEASURED);
    size = 0;
    FOR_EACH_BLOCK(block, function) {
        FOR_EACH_INSTRUCTION(instruction, block) {
            int opcode = opcode_of(instruction);
            if (opcode == LLVMCall || opcode == LLVMCallBr)
                size += size_of_call(sizes, instruction, depth);
            if (++size > MAX_INLINED)
                give_up(CLF_SLICER_OBSTACLE,
                        "it has more than %d instructions once its functions are inlined",
                        MAX_INLINED);
        }
    }
    map_set(sizes, (uintptr_t)function, 0, size);
    return size;
}

static void remove_attribute(llvm_value call, const char *name) {
    unsigned kind = attribute_kind(name);
    LLVMRemoveCallSiteEnumAttribute(call, LLVMAttributeFunctionIndex, kind);
    LLVMRemoveEnumAttributeAtIndex(LLVMGetCalledValue(call), LLVMAttributeFunctionIndex, kind);
}

/* Until variables are in SSA form, nothing shows where a generic pointer comes from. */
static bool may_be_in_array(llvm_value pointer, bool is_ssa) {
    llvm_value base = base_of(pointer);
    unsigned space = space_of(base);
    if (space == SPACE_CONSTANT)
        return !LLVMIsAGlobalVariable(base);
    return space == SPACE_GENERIC ? is_ssa : space != SPACE_PRIVATE;
}

/* A driver may make an access that LLVM would drop, such as a load whose result is unused. But
 * nothing else can change a private variable, so one that is declared volatile need not be. */
static void keep_accesses(llvm_value function, bool is_ssa) {
    FOR_EACH_BLOCK(block, function) {
        FOR_EACH_INSTRUCTION(instruction, block) {
            int opcode = opcode_of(instruction);
            if (opcode == LLVMLoad || opcode == LLVMStore) {
                llvm_value pointer = LLVMGetOperand(instruction, opcode == LLVMStore);
                LLVMSetVolatile(instruction, may_be_in_array(pointer, is_ssa));
            }
            if (strstr(callee_of(instruction), "vload"))
                remove_attribute(instruction, "willreturn");
        }
    }
}

/* SROA breaks up a copy between an array and a variable, and drops the parts that are unused. This
 * adds a copy that it leaves alone, between the array and nowhere. */
static void keep_copy(llvm_value copy, void *builder, void *context) {
    llvm_value to = LLVMGetOperand(copy, 0), from = LLVMGetOperand(copy, 1);
    bool writes = may_be_in_array(to, true);
    if (writes == may_be_in_array(from, true))
        return;
    llvm_value nowhere =
        LLVMGetUndef(LLVMPointerType(LLVMIntTypeInContext(context, 8), SPACE_PRIVATE));
    LLVMPositionBuilderBefore(builder, copy);
    llvm_value kept = LLVMBuildMemCpy(builder, writes ? to : nowhere, 1, writes ? nowhere : from, 1,
                                      LLVMGetOperand(copy, 2));
    const unsigned is_volatile = 3;
    LLVMSetOperand(kept, is_volatile, LLVMConstInt(LLVMIntTypeInContext(context, 1), 1, 0));
}

static void keep_copies(llvm_value kernel, void *context) {
    void *builder = LLVMCreateBuilderInContext(context);
    FOR_EACH_BLOCK(block, kernel) {
        FOR_EACH_INSTRUCTION(instruction, block) {
            const char *callee = callee_of(instruction);
            if (starts_with(callee, "llvm.memcpy.") || starts_with(callee, "llvm.memmove."))
                keep_copy(instruction, builder, context);
        }
    }
}

static void mark_for_inlining(llvm_value function, void *context) {
    LLVMRemoveEnumAttributeAtIndex(function, LLVMAttributeFunctionIndex, attribute_kind("optnone"));
    LLVMAddAttributeAtIndex(function, LLVMAttributeFunctionIndex,
                            LLVMCreateEnumAttribute(context, attribute_kind("alwaysinline"), 0));
    LLVMSetLinkage(function, LLVMInternalLinkage);
    FOR_EACH_BLOCK(block, function) {
        FOR_EACH_INSTRUCTION(instruction, block) {
            if (*callee_of(instruction))
                remove_attribute(instruction, "noinline");
        }
    }
}

/* A kernel may change a struct that is passed by value. SROA follows that in a variable. */
static void copy_structs(llvm_value kernel, void *context) {
    void *builder = LLVMCreateBuilderInContext(context);
    LLVMPositionBuilderBefore(builder, LLVMGetFirstInstruction(LLVMGetFirstBasicBlock(kernel)));
    for (unsigned i = 0; i < LLVMCountParams(kernel); i++) {
        llvm_type type = passed_struct(kernel, i);
        if (!type)
            continue;
        llvm_value parameter = LLVMGetParam(kernel, i), copy = LLVMBuildAlloca(builder, type, "");
        LLVMReplaceAllUsesWith(parameter, copy);
        LLVMBuildMemCpy(
            builder, copy, 1, parameter, 1,
            LLVMConstInt(LLVMIntTypeInContext(context, 64), LLVMABISizeOfType(layout, type), 0));
    }
}

/* Returns an error, or NULL. */
static void *try_passes(llvm_module module, const char *passes) {
    return LLVMRunPasses(module, passes, NULL, LLVMCreatePassBuilderOptions());
}

static void run_passes(llvm_module module, const char *passes) {
    void *error = try_passes(module, passes);
    if (error)
        give_up(CLF_SLICER_FAILURE, "this version of LLVM is not supported (%s)",
                LLVMGetErrorMessage(error));
}

void prepare(llvm_module module, llvm_value kernel) {
    static map sizes;
    inlined_size(&sizes, kernel, 0);
    void *context = LLVMGetModuleContext(module);
    for (llvm_value each = LLVMGetFirstFunction(module); each; each = LLVMGetNextFunction(each)) {
        if (LLVMIsDeclaration(each))
            continue;
        mark_for_inlining(each, context);
        keep_accesses(each, false);
    }
    LLVMSetLinkage(kernel, LLVMExternalLinkage);
    copy_structs(kernel, context);
    run_passes(module, "globaldce,always-inline,globaldce,function(mem2reg)");
    keep_accesses(kernel, true);
    keep_copies(kernel, context);
    run_passes(module, "function(sroa,early-cse,simplifycfg,sroa,early-cse,adce,simplifycfg)");
    /* Later versions have a hyphen in this name. */
    if (try_passes(module, "function(lowerswitch)"))
        run_passes(module, "function(lower-switch)");
    run_passes(module, "function(loop-simplify,lcssa)");
}
