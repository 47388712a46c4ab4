#include "kernel/slicing/driver_macros.h"

#include "base/error.h"
#include "base/sizes.h"
#include "source/tokens.h"

#include <stdlib.h>
#include <string.h>

#define LONGEST_NAME 64

/* Each list has a space after each name. A `*` stands for any start or any ending. */
static const char common_names[] =
    "__OPENCL_VERSION__ __OPENCL_C_VERSION__ __ENDIAN_LITTLE__ __IMAGE_SUPPORT__ "
    "__EMBEDDED_PROFILE__ __FAST_RELAXED_MATH__ __FINITE_MATH_ONLY__ __OPTIMIZE__ __GNUC__ "
    "CL_VERSION_1_0 CL_VERSION_1_1 CL_VERSION_1_2 CL_VERSION_2_0 CL_VERSION_3_0 "
    "M_E M_LOG2E M_LOG10E M_LN2 M_LN10 M_PI M_PI_2 M_PI_4 M_1_PI M_2_PI M_2_SQRTPI M_SQRT2 "
    "M_SQRT1_2 M_PI_F NULL DBL_MAX DBL_MIN DBL_EPSILON "
    "FP_FAST_FMA FP_FAST_FMAF FP_FAST_FMA_HALF __clang__ __clang_major__ __clang_minor__ "
    "__llvm__ "
    "__SPIR__ __SPIR32__ __SPIR64__ __SPIRV__ __x86_64__ __aarch64__ __SSE2__ __AVX__ __AVX2__ "
    "__AVX512F__ __linux__ __APPLE__ _WIN32 _MSC_VER __cplusplus __CUDACC__ __CUDA_ARCH__ "
    "__NVPTX__ __NV_CL_C_VERSION __AMDGCN__ __AMDGPU__ __AMD__ __GPU__ __CPU__ "
    "cl_khr_fp16 cl_khr_fp64 cl_amd_fp64 cl_khr_byte_addressable_store cl_khr_3d_image_writes "
    "cl_khr_global_int32_base_atomics cl_khr_global_int32_extended_atomics "
    "cl_khr_local_int32_base_atomics cl_khr_local_int32_extended_atomics "
    "cl_khr_int64_base_atomics cl_khr_int64_extended_atomics cles_khr_int64 cl_khr_subgroups "
    "cl_intel_subgroups cl_intel_subgroups_short cl_intel_printf cl_amd_printf cl_amd_media_ops "
    "cl_amd_media_ops2 cl_nv_pragma_unroll cl_nv_compiler_options "
    "cl_clang_storage_class_specifiers "
    "__opencl_c_fp64 __opencl_c_int64 __opencl_c_images __opencl_c_subgroups "
    "__opencl_c_generic_address_space __opencl_c_program_scope_global_variables ";

/* Wherever they are used, these may have another value on each device. */
static const char reserved_names[] = "__* cl_khr_* cl_ext_* cl_amd_* cl_arm_* cl_intel_* cl_nv_* "
                                     "cles_* CL_VERSION_* CL_DEVICE_* FP_FAST_* FP_ILOGB* POCL_* "
                                     "CLANG_* LLVM_* _LP64 ";

/* These mean the same everywhere, but only some compilers have them as macros. */
static const char keywords[] =
    "__kernel __global __local __constant __private __generic __read_only __write_only "
    "__read_write __attribute __attribute__ __restrict __restrict__ __inline __inline__ __const "
    "__const__ __volatile __volatile__ __typeof __typeof__ __asm __asm__ __alignof__ __aligned__ "
    "__packed__ __always_inline__ __unused__ __builtin_* __VA_ARGS__ __LINE__ __FILE__ __COUNTER__ "
    "__func__ ";

/* So do these, and only some have them at all. */
static const char optional_names[] =
    "_* CL_* CLK_* M_E M_E_* M_L* M_PI* M_1_PI* M_2_* M_SQRT* DBL_* HALF_M* HALF_DIG HALF_EPSILON "
    "HALF_RADIX HUGE_VAL* ATOMIC_* IMG_* NULL NAN INFINITY MAXFLOAT INTTYPE MAX_WORK_DIM ";

static const char include_guards[] = "*_H *_H_ *_H__ *_CL *_CL_ *_CL__ *_INCLUDED *_INCLUDED_ ";

static const char double_names[] = "double* convert_double* as_double* M_* DBL_* HUGE_VAL ";

static const char queries[] = "__has_* __is_* ";

typedef struct {
    const clf_token *tokens;
    json_t *names;
    json_t *bodies; /* For each macro, an array with the index of the name in each #define. */
    json_t *fixed;  /* Macros that the source defines outside any #if, and the first such index. */
    json_t *tested; /* The names whose values an #if may come to use. */
    json_t *queue;  /* The indices of those whose bodies have not been looked at. */
    const clf_token *query;
    bool has_failed;
} finder;

static bool is_among(const clf_token *word, const char *names) {
    for (const char *end; (end = strchr(names, ' ')); names = end + 1) {
        bool is_suffix = *names == '*', is_prefix = end[-1] == '*';
        size_t length = (size_t)(end - names) - is_suffix - is_prefix;
        if ((is_suffix || is_prefix ? word->length >= length : word->length == length) &&
            memcmp(word->text + (is_suffix ? word->length - length : 0), names + is_suffix,
                   length) == 0)
            return true;
    }
    return false;
}

static json_t *get(const json_t *set, const char *text, size_t length) {
    char key[LONGEST_NAME + 1] = "";
    memcpy(key, text, clf_min(length, LONGEST_NAME));
    return json_object_get(set, key);
}

/* No driver's name is too long. The source's own that start alike count as one, which is safe. */
static void put(finder *f, json_t *set, const char *text, size_t length, json_t *value) {
    char key[LONGEST_NAME + 1] = "";
    memcpy(key, text, clf_min(length, LONGEST_NAME));
    f->has_failed |= json_object_set_new_nocheck(set, key, value) != 0;
}

static void add_name(finder *f, const clf_token *word) {
    const json_t *fixed = get(f->fixed, word->text, word->length);
    if (is_among(word, queries))
        f->query = word;
    else if (word->length < LONGEST_NAME &&
             (!fixed || f->tokens + json_integer_value(fixed) > word))
        put(f, f->names, word->text, word->length, json_true());
}

/* Drivers make macros of built-in functions and types, and those have no capitals. */
static bool is_lower_case(const clf_token *word) {
    for (uint32_t i = 0; i < word->length; i++)
        if (word->text[i] >= 'A' && word->text[i] <= 'Z')
            return false;
    return true;
}

/* For `#ifdef NAME`, `defined NAME` and `defined(NAME)`. */
static bool is_only_checked_for(const clf_token *word) {
    const clf_token *before = clf_token_is(word - 1, "(") ? word - 2 : word - 1;
    return is_among(before, "defined ifdef ifndef elifdef elifndef ");
}

/* A macro for a built-in function counts as 0 in an #if, as does a name that is none. */
static void add_tested(finder *f, const clf_token *word) {
    if (word->kind != CLF_TOKEN_WORD || clf_token_is(word, "defined"))
        return;
    bool uses_value = !is_only_checked_for(word);
    if (!is_among(word, include_guards) &&
        (is_among(word, reserved_names) || is_among(word, optional_names) ||
         (!uses_value && is_lower_case(word))))
        add_name(f, word);
    if (uses_value && !get(f->tested, word->text, word->length)) {
        put(f, f->tested, word->text, word->length, json_null());
        f->has_failed |= json_array_append_new(f->queue, json_integer(word - f->tokens)) != 0;
    }
}

static void note_definition(finder *f, const clf_token *name, bool is_conditional) {
    if (!get(f->bodies, name->text, name->length))
        put(f, f->bodies, name->text, name->length, json_array());
    f->has_failed |= json_array_append_new(get(f->bodies, name->text, name->length),
                                           json_integer(name - f->tokens)) != 0;
    if (!is_conditional && !get(f->fixed, name->text, name->length))
        put(f, f->fixed, name->text, name->length, json_integer(name - f->tokens));
}

/* Outside an #if, a reserved name that the source has a #define for is taken to be its own. */
static bool may_be_drivers(const finder *f, const clf_token *word) {
    return word->kind == CLF_TOKEN_WORD && is_among(word, reserved_names) &&
           !is_among(word, keywords) &&
           (!get(f->bodies, word->text, word->length) || is_among(word, common_names));
}

static void scan(finder *f) {
    size_t depth = 0;
    for (const clf_token *token = f->tokens + 1; token->kind != CLF_TOKEN_END; token++) {
        clf_conditional conditional = clf_token_conditional(token);
        depth += conditional == CLF_CONDITIONAL_IF;
        depth -= depth && conditional == CLF_CONDITIONAL_ENDIF;
        if (clf_token_is_directive(token, "define") && token[2].kind == CLF_TOKEN_WORD)
            note_definition(f, token + 2, depth > 0);
        for (const clf_token *word = token + 2; conditional && word < token->partner; word++)
            add_tested(f, word);
        if (conditional ||
            (clf_token_is_directive(token, "pragma") && clf_token_is(token + 2, "OPENCL")))
            token = token->partner;
        else if (may_be_drivers(f, token))
            add_name(f, token);
    }
}

static void follow_definitions(finder *f) {
    for (size_t i = 0; i < json_array_size(f->queue); i++) {
        const clf_token *word = f->tokens + json_integer_value(json_array_get(f->queue, i));
        const json_t *bodies = get(f->bodies, word->text, word->length);
        for (size_t k = 0; k < json_array_size(bodies); k++) {
            const clf_token *token = f->tokens + json_integer_value(json_array_get(bodies, k));
            while ((++token)->kind != CLF_TOKEN_DIRECTIVE_END)
                add_tested(f, token);
        }
    }
}

/* Whether two or more of the source's words spell the name. */
static bool can_be_pasted(const json_t *words, const char *name, size_t length) {
    bool is_spelled[LONGEST_NAME + 1] = {true};
    for (size_t from = 0; from < length; from++)
        for (size_t to = from + 1; is_spelled[from] && to <= length - !from; to++)
            is_spelled[to] |= get(words, name + from, to - from) != NULL;
    return is_spelled[length];
}

static void add_pasted_names(finder *f) {
    const clf_token *token = f->tokens + 1;
    while (token->kind != CLF_TOKEN_END && token->kind != CLF_TOKEN_PASTE)
        token++;
    if (token->kind == CLF_TOKEN_END)
        return;
    json_t *words = json_object();
    for (token = f->tokens + 1; token->kind != CLF_TOKEN_END; token++)
        if (token->kind == CLF_TOKEN_WORD || token->kind == CLF_TOKEN_LITERAL)
            put(f, words, token->text, token->length, json_null());
    for (const char *name = common_names, *end; (end = strchr(name, ' ')); name = end + 1)
        if (can_be_pasted(words, name, (size_t)(end - name)))
            put(f, f->names, name, (size_t)(end - name), json_true());
    json_decref(words);
}

static void add_common_names(finder *f) {
    for (const char *name = common_names, *end; (end = strchr(name, ' ')); name = end + 1)
        if (!get(f->names, name, (size_t)(end - name)))
            put(f, f->names, name, (size_t)(end - name), json_false());
}

/* Whether a number starts here that has a point or an exponent, and no suffix. */
static bool starts_double(const clf_token *token) {
    const char *text = token->text, *end = text;
    if (token->kind != CLF_TOKEN_LITERAL || strchr("'\"", *text))
        return false;
    const char *exponents = text[1] == 'x' || text[1] == 'X' ? "pP" : "eE";
    bool is_real = clf_token_is(token - 1, ".");
    for (; *end && end < text + LONGEST_NAME; end++) {
        bool is_sign = strchr("+-", *end) && strchr("eEpP", end[-1]);
        if (!is_sign && !strchr(".0123456789abcdefABCDEFxXpPhH", *end))
            break;
        is_real |= *end == '.' || strchr(exponents, *end);
    }
    return end == text + LONGEST_NAME || (is_real && !strchr("fFhH", end[-1]));
}

static bool has_doubles(const clf_token *tokens) {
    for (const clf_token *token = tokens + 1; token->kind != CLF_TOKEN_END; token++)
        if (token->kind == CLF_TOKEN_WORD ? is_among(token, double_names) : starts_double(token))
            return true;
    return false;
}

static bool check(const finder *f, clf_error **error) {
    if (f->has_failed)
        return clf_allocated(NULL, error);
    if (f->query)
        CLF_FAIL(error, CLF_ERROR_UNSUPPORTED, "it uses %.*s, which each compiler answers its way",
                 (int)f->query->length, f->query->text);
    else if (json_object_size(f->names) > CLF_MAX_DRIVER_MACROS)
        CLF_FAIL(error, CLF_ERROR_UNSUPPORTED,
                 "it uses more than %d names that a driver may define", CLF_MAX_DRIVER_MACROS);
    else
        return true;
    return false;
}

bool clf_find_driver_macros(const char *text, clf_driver_macros *found, clf_error **error) {
    clf_token *tokens = clf_tokenise(text, error);
    if (!tokens)
        return false;
    finder f = {.tokens = tokens,
                .names = found->names,
                .bodies = json_object(),
                .fixed = json_object(),
                .tested = json_object(),
                .queue = json_array()};
    scan(&f);
    follow_definitions(&f);
    add_pasted_names(&f);
    if (json_object_size(f.names))
        add_common_names(&f);
    found->has_doubles |= has_doubles(tokens);
    bool ok = check(&f, error);
    json_decref(f.bodies);
    json_decref(f.fixed);
    json_decref(f.tested);
    json_decref(f.queue);
    free(tokens);
    return ok;
}
