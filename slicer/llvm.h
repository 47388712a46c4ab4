/* The part of LLVM's C interface that the slicer uses, which is the same from version 15 on. It is
 * loaded at run time, so building needs neither LLVM nor its headers. The names are LLVM's. */
#ifndef SLICER_LLVM_H
#define SLICER_LLVM_H

#include <stddef.h>
#include <stdint.h>

typedef struct llvm_value *llvm_value;
typedef struct llvm_type *llvm_type;
typedef struct llvm_block *llvm_block;
typedef struct llvm_use *llvm_use;
typedef struct llvm_module *llvm_module;
typedef struct llvm_layout *llvm_layout;

enum {
    LLVMRet = 1,
    LLVMBr = 2,
    LLVMUnreachable = 7,
    LLVMAdd = 8,
    LLVMSub = 10,
    LLVMMul = 12,
    LLVMUDiv = 14,
    LLVMSDiv = 15,
    LLVMURem = 17,
    LLVMSRem = 18,
    LLVMShl = 20,
    LLVMLShr = 21,
    LLVMAShr = 22,
    LLVMAnd = 23,
    LLVMOr = 24,
    LLVMXor = 25,
    LLVMAlloca = 26,
    LLVMLoad = 27,
    LLVMStore = 28,
    LLVMGetElementPtr = 29,
    LLVMTrunc = 30,
    LLVMZExt = 31,
    LLVMSExt = 32,
    LLVMBitCast = 41,
    LLVMICmp = 42,
    LLVMPHI = 44,
    LLVMCall = 45,
    LLVMSelect = 46,
    LLVMExtractElement = 50,
    LLVMInsertElement = 51,
    LLVMShuffleVector = 52,
    LLVMFence = 55,
    LLVMAtomicCmpXchg = 56,
    LLVMAtomicRMW = 57,
    LLVMAddrSpaceCast = 60,
    LLVMCallBr = 67,
    LLVMFreeze = 68,
};

enum {
    LLVMHalfTypeKind = 1,
    LLVMFloatTypeKind = 2,
    LLVMDoubleTypeKind = 3,
    LLVMIntegerTypeKind = 8,
    LLVMStructTypeKind = 10,
    LLVMArrayTypeKind = 11,
    LLVMPointerTypeKind = 12,
    LLVMVectorTypeKind = 13,
};

enum {
    LLVMIntEQ = 32,
    LLVMIntNE,
    LLVMIntUGT,
    LLVMIntUGE,
    LLVMIntULT,
    LLVMIntULE,
    LLVMIntSGT,
    LLVMIntSGE,
    LLVMIntSLT,
    LLVMIntSLE,
};

enum {
    LLVMAtomicRMWBinOpAdd = 1,
    LLVMAtomicRMWBinOpSub = 2,
    LLVMAtomicRMWBinOpAnd = 3,
    LLVMAtomicRMWBinOpOr = 5,
    LLVMAtomicRMWBinOpXor = 6,
    LLVMAtomicRMWBinOpMax = 7,
    LLVMAtomicRMWBinOpMin = 8,
    LLVMAtomicRMWBinOpUMax = 9,
    LLVMAtomicRMWBinOpUMin = 10,
};

enum {
    LLVMExternalLinkage = 0,
    LLVMInternalLinkage = 8,
    LLVMAttributeFunctionIndex = -1,
};

/* Each function's result, name and parameters. Handles that are only passed on are `void *`. */
#define LLVM_FUNCTIONS(X)                                                                          \
    X(unsigned long long, LLVMABISizeOfType, llvm_layout, llvm_type)                               \
    X(void, LLVMAddAttributeAtIndex, llvm_value, int, void *)                                      \
    X(llvm_value, LLVMBuildAlloca, void *, llvm_type, const char *)                                \
    X(llvm_value, LLVMBuildMemCpy, void *, llvm_value, unsigned, llvm_value, unsigned, llvm_value) \
    X(llvm_value, LLVMConstInt, llvm_type, unsigned long long, int)                                \
    X(long long, LLVMConstIntGetSExtValue, llvm_value)                                             \
    X(llvm_value, LLVMConstBitCast, llvm_value, llvm_type)                                         \
    X(void *, LLVMContextCreate, void)                                                             \
    X(unsigned, LLVMCountIncoming, llvm_value)                                                     \
    X(unsigned, LLVMCountBasicBlocks, llvm_value)                                                  \
    X(unsigned, LLVMCountParams, llvm_value)                                                       \
    X(void *, LLVMCreateBuilderInContext, void *)                                                  \
    X(void *, LLVMCreateEnumAttribute, void *, unsigned, uint64_t)                                 \
    X(void *, LLVMCreateMemoryBufferWithMemoryRange, const char *, size_t, const char *, int)      \
    X(void *, LLVMCreatePassBuilderOptions, void)                                                  \
    X(llvm_value, LLVMGetAggregateElement, llvm_value, unsigned)                                   \
    X(unsigned, LLVMGetAlignment, llvm_value)                                                      \
    X(int, LLVMGetAtomicRMWBinOp, llvm_value)                                                      \
    X(llvm_value, LLVMGetBasicBlockTerminator, llvm_block)                                         \
    X(llvm_value, LLVMGetCalledValue, llvm_value)                                                  \
    X(void *, LLVMGetCallSiteEnumAttribute, llvm_value, int, unsigned)                             \
    X(int, LLVMGetConstOpcode, llvm_value)                                                         \
    X(llvm_type, LLVMGetElementType, llvm_type)                                                    \
    X(void *, LLVMGetEnumAttributeAtIndex, llvm_value, int, unsigned)                              \
    X(unsigned, LLVMGetEnumAttributeKindForName, const char *, size_t)                             \
    X(uint64_t, LLVMGetEnumAttributeValue, void *)                                                 \
    X(char *, LLVMGetErrorMessage, void *)                                                         \
    X(llvm_block, LLVMGetFirstBasicBlock, llvm_value)                                              \
    X(llvm_value, LLVMGetFirstFunction, llvm_module)                                               \
    X(llvm_value, LLVMGetFirstGlobal, llvm_module)                                                 \
    X(llvm_value, LLVMGetFirstInstruction, llvm_block)                                             \
    X(llvm_use, LLVMGetFirstUse, llvm_value)                                                       \
    X(llvm_type, LLVMGetGEPSourceElementType, llvm_value)                                          \
    X(llvm_module, LLVMGetGlobalParent, llvm_value)                                                \
    X(int, LLVMGetICmpPredicate, llvm_value)                                                       \
    X(llvm_block, LLVMGetIncomingBlock, llvm_value, unsigned)                                      \
    X(llvm_value, LLVMGetIncomingValue, llvm_value, unsigned)                                      \
    X(llvm_value, LLVMGetInitializer, llvm_value)                                                  \
    X(int, LLVMGetInstructionOpcode, llvm_value)                                                   \
    X(llvm_block, LLVMGetInstructionParent, llvm_value)                                            \
    X(unsigned, LLVMGetIntTypeWidth, llvm_type)                                                    \
    X(int, LLVMGetMaskValue, llvm_value, unsigned)                                                 \
    X(void *, LLVMGetModuleContext, llvm_module)                                                   \
    X(llvm_layout, LLVMGetModuleDataLayout, llvm_module)                                           \
    X(llvm_value, LLVMGetNamedFunction, llvm_module, const char *)                                 \
    X(llvm_block, LLVMGetNextBasicBlock, llvm_block)                                               \
    X(llvm_value, LLVMGetNextFunction, llvm_value)                                                 \
    X(llvm_value, LLVMGetNextGlobal, llvm_value)                                                   \
    X(llvm_value, LLVMGetNextInstruction, llvm_value)                                              \
    X(llvm_use, LLVMGetNextUse, llvm_use)                                                          \
    X(unsigned, LLVMGetNumArgOperands, llvm_value)                                                 \
    X(int, LLVMGetNumOperands, llvm_value)                                                         \
    X(unsigned, LLVMGetNumSuccessors, llvm_value)                                                  \
    X(llvm_value, LLVMGetOperand, llvm_value, unsigned)                                            \
    X(llvm_value, LLVMGetParam, llvm_value, unsigned)                                              \
    X(llvm_value, LLVMGetParamParent, llvm_value)                                                  \
    X(unsigned, LLVMGetPointerAddressSpace, llvm_type)                                             \
    X(llvm_block, LLVMGetSuccessor, llvm_value, unsigned)                                          \
    X(llvm_type, LLVMGetAllocatedType, llvm_value)                                                 \
    X(llvm_type, LLVMGetTypeAttributeValue, void *)                                                \
    X(void *, LLVMGetTypeContext, llvm_type)                                                       \
    X(int, LLVMGetTypeKind, llvm_type)                                                             \
    X(llvm_value, LLVMGetUndef, llvm_type)                                                         \
    X(llvm_value, LLVMGetUser, llvm_use)                                                           \
    X(const char *, LLVMGetValueName2, llvm_value, size_t *)                                       \
    X(unsigned, LLVMGetVectorSize, llvm_type)                                                      \
    X(int, LLVMGetVolatile, llvm_value)                                                            \
    X(llvm_type, LLVMGlobalGetValueType, llvm_value)                                               \
    X(llvm_type, LLVMIntTypeInContext, void *, unsigned)                                           \
    X(llvm_value, LLVMIsAArgument, llvm_value)                                                     \
    X(llvm_value, LLVMIsAConstant, llvm_value)                                                     \
    X(llvm_value, LLVMIsAConstantExpr, llvm_value)                                                 \
    X(llvm_value, LLVMIsAConstantFP, llvm_value)                                                   \
    X(llvm_value, LLVMIsAConstantInt, llvm_value)                                                  \
    X(llvm_value, LLVMIsAFunction, llvm_value)                                                     \
    X(llvm_value, LLVMIsAGlobalVariable, llvm_value)                                               \
    X(llvm_value, LLVMIsAInlineAsm, llvm_value)                                                    \
    X(llvm_value, LLVMIsAInstruction, llvm_value)                                                  \
    X(int, LLVMIsDeclaration, llvm_value)                                                          \
    X(int, LLVMIsGlobalConstant, llvm_value)                                                       \
    X(int, LLVMIsNull, llvm_value)                                                                 \
    X(int, LLVMIsUndef, llvm_value)                                                                \
    X(unsigned long long, LLVMOffsetOfElement, llvm_layout, llvm_type, unsigned)                   \
    X(int, LLVMParseBitcodeInContext2, void *, void *, llvm_module *)                              \
    X(unsigned, LLVMPointerSize, llvm_layout)                                                      \
    X(llvm_type, LLVMPointerType, llvm_type, unsigned)                                             \
    X(void, LLVMPositionBuilderBefore, void *, llvm_value)                                         \
    X(void, LLVMRemoveCallSiteEnumAttribute, llvm_value, int, unsigned)                            \
    X(void, LLVMRemoveEnumAttributeAtIndex, llvm_value, int, unsigned)                             \
    X(void, LLVMReplaceAllUsesWith, llvm_value, llvm_value)                                        \
    X(void *, LLVMRunPasses, llvm_module, const char *, void *, void *)                            \
    X(void, LLVMSetLinkage, llvm_value, int)                                                       \
    X(void, LLVMSetOperand, llvm_value, unsigned, llvm_value)                                      \
    X(void, LLVMSetVolatile, llvm_value, int)                                                      \
    X(unsigned long long, LLVMStoreSizeOfType, llvm_layout, llvm_type)                             \
    X(llvm_type, LLVMStructGetTypeAtIndex, llvm_type, unsigned)                                    \
    X(llvm_type, LLVMTypeOf, llvm_value)

#define DECLARE(result, name, ...) extern result (*name)(__VA_ARGS__);
LLVM_FUNCTIONS(DECLARE)
#undef DECLARE

/* Sets all those functions. */
void llvm_load(const char *library);

#endif
