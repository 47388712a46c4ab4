#include "builtins.h"

#include "output.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* These touch no memory, and their results depend only on their arguments. */
static const char pure_functions[] =
    "acos acosh acospi asin asinh asinpi atan atan2 atan2pi atanh atanpi cbrt ceil copysign cos "
    "cosh cospi erf erfc exp exp10 exp2 expm1 fabs fdim floor fma fmax fmin fmod hypot ilogb ldexp "
    "lgamma log log10 log1p log2 logb mad maxmag minmag nan nextafter pow pown powr remainder rint "
    "rootn round rsqrt sin sinh sinpi sqrt tan tanh tanpi tgamma trunc half_* native_* "
    "abs abs_diff add_sat clamp clz ctz hadd mad24 mad_hi mad_sat max min mul24 mul_hi popcount "
    "rhadd rotate sub_sat upsample bitfield_* bit_reverse degrees mix radians sign smoothstep step "
    "cross distance dot dot_* length normalize fast_distance fast_length fast_normalize "
    "isequal isfinite isgreater isgreaterequal isinf isless islessequal islessgreater isnan "
    "isnormal isnotequal isordered isunordered signbit all any bitselect select shuffle shuffle2 "
    "convert_* amd_bitalign amd_bytealign amd_bfe amd_bfm amd_lerp amd_max3 amd_median3 amd_min3 "
    "amd_pack amd_sad* amd_msad amd_unpack* arm_dot* "
    "llvm.fmuladd llvm.fma llvm.fabs llvm.sqrt llvm.floor llvm.ceil llvm.trunc llvm.rint "
    "llvm.round llvm.copysign llvm.minnum llvm.maxnum llvm.sin llvm.cos llvm.exp* llvm.log* "
    "llvm.pow* llvm.ctlz llvm.cttz llvm.ctpop llvm.bswap llvm.bitreverse llvm.fshl llvm.fshr "
    "llvm.sadd llvm.uadd llvm.ssub llvm.usub llvm.smul llvm.umul llvm.is llvm.vector ";

/* These do nothing that a slice shows, even with a pointer. */
static const char idle_functions[] =
    "llvm.lifetime llvm.dbg llvm.assume llvm.invariant llvm.experimental llvm.trap llvm.prefetch "
    "prefetch ";

/* These are not overloaded, but for get_fence, and may do anything with a pointer. */
static const char opaque_functions[] = "printf __to_global __to_local __to_private get_fence "
                                       "__translate_sampler_initializer ";

static const char group_functions[] =
    "barrier mem_fence read_mem_fence write_mem_fence atomic_work_item_fence wait_group_events "
    "work_group_* sub_group_* intel_sub_group_* get_sub_group_* get_max_sub_group_size "
    "get_num_sub_groups get_enqueued_num_sub_groups ";

bool is_among(const builtin *called, const char *names) {
    for (const char *end; (end = strchr(names, ' ')); names = end + 1) {
        bool is_prefix = end[-1] == '*';
        size_t length = (size_t)(end - names) - is_prefix;
        if (strncmp(called->name, names, length) == 0 && (is_prefix || !called->name[length]))
            return true;
    }
    return false;
}

/* Skips a length and that many characters. */
static const char *after_word(const char *mangled) {
    char *word;
    size_t length = strtoul(mangled, &word, 10);
    return word + strnlen(word, length);
}

/* In Itanium's mangling, `PU3AS1VDv4_j` is a pointer to a volatile global uint4. */
static void read_first_parameter(const char *type, builtin *called) {
    while (*type && strchr("PVKrU", *type))
        type = *type == 'U' ? after_word(type + 1) : type + 1;
    called->components = 1;
    if (starts_with(type, "Dv")) {
        char *end;
        called->components = (unsigned)strtoul(type + 2, &end, 10);
        type = end + (*end == '_');
    }
    static const char letters[] = "cahstijlmfd", sizes[] = {1, 1, 1, 2, 2, 4, 4, 8, 8, 4, 8};
    const char *letter = *type ? strchr(letters, *type) : NULL;
    bool is_half = starts_with(type, "Dh");
    called->scalar_size = letter ? (unsigned)sizes[letter - letters] : is_half ? 2 : 0;
    called->is_signed = letter && strchr("casil", *letter);
    called->is_float = is_half || (letter && strchr("fd", *letter));
}

/* An intrinsic is known by the first word after `llvm.`. Any other name that is not mangled is no
 * overloaded built-in, even if it is spelled like one. */
static builtin identify(llvm_value call, const char *symbol) {
    builtin called = {.call = call};
    const char *name = symbol, *end = symbol + strlen(symbol);
    if (starts_with(symbol, "_Z")) {
        name = symbol + 2 + strspn(symbol + 2, "0123456789");
        end = after_word(symbol + 2);
        read_first_parameter(end, &called);
    } else if (starts_with(symbol, "llvm.")) {
        end = strchrnul(symbol + strlen("llvm."), '.');
    }
    snprintf(called.name, sizeof called.name, "%.*s", (int)(end - name), name);
    return called;
}

void translate_call(llvm_value call) {
    const char *symbol = callee_of(call);
    if (!*symbol || !LLVMIsDeclaration(LLVMGetCalledValue(call)))
        give_up(CLF_SLICER_OBSTACLE, "it makes a call that can't be inlined");
    builtin called = identify(call, symbol);
    bool may_be_built_in = starts_with(symbol, "_Z") || starts_with(symbol, "llvm.");
    if (may_be_built_in &&
        (is_among(&called, idle_functions) || translate_work_item_function(&called) ||
         translate_integer_function(&called) || translate_memory_function(&called)))
        return;
    if (is_among(&called, "printf "))
        draft.flags |= CLF_PRINTS;
    if (may_be_built_in && is_among(&called, group_functions))
        draft.flags |= CLF_SEES_GROUPS;
    else if (!is_among(&called, opaque_functions) &&
             !(may_be_built_in && is_among(&called, pure_functions)))
        give_up(CLF_SLICER_OBSTACLE, "it calls `%s`, which is not a known built-in function",
                called.name);
    for (unsigned i = 0; i < LLVMGetNumArgOperands(call); i++)
        escape(LLVMGetOperand(call, i));
}
