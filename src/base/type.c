#include "base/type.h"

#include "base/error.h"
#include "base/sizes.h"

#include <float.h>
#include <math.h>
#include <string.h>

static const struct {
    const char *name, *in_kernels;
    size_t size;
} types[] = {
    [CLF_U8] = {"u8", "uchar", 1},    [CLF_I8] = {"i8", "char", 1},
    [CLF_U16] = {"u16", "ushort", 2}, [CLF_I16] = {"i16", "short", 2},
    [CLF_U32] = {"u32", "uint", 4},   [CLF_I32] = {"i32", "int", 4},
    [CLF_U64] = {"u64", "ulong", 8},  [CLF_I64] = {"i64", "long", 8},
    [CLF_F32] = {"f32", "float", 4},  [CLF_F64] = {"f64", "double", 8},
};

size_t clf_type_size(clf_type type) {
    return (size_t)type < CLF_COUNT(types) ? types[type].size : 0;
}

const char *clf_type_name(clf_type type) {
    return (size_t)type < CLF_COUNT(types) ? types[type].name : NULL;
}

const char *clf_type_in_kernels(clf_type type) {
    return types[type].in_kernels;
}

#define EACH_TYPE(DO)                                                                              \
    DO(CLF_U8, uint8_t);                                                                           \
    DO(CLF_I8, int8_t);                                                                            \
    DO(CLF_U16, uint16_t);                                                                         \
    DO(CLF_I16, int16_t);                                                                          \
    DO(CLF_U32, uint32_t);                                                                         \
    DO(CLF_I32, int32_t);                                                                          \
    DO(CLF_U64, uint64_t);                                                                         \
    DO(CLF_I64, int64_t);                                                                          \
    DO(CLF_F32, float);                                                                            \
    DO(CLF_F64, double)

#define LOAD(name, in_c)                                                                           \
    if (type == (name))                                                                            \
    return (double)*(const in_c *)at

bool clf_type_check(clf_type type, clf_error **error) {
    if (!clf_type_size(type))
        CLF_FAIL(error, CLF_ERROR_ARGUMENT, "%d is not an element type", (int)type);
    return clf_type_size(type) > 0;
}

double clf_load_number(clf_type type, const void *at) {
    EACH_TYPE(LOAD);
    return 0;
}

static bool can_hold(clf_type type, double number) {
    if (clf_type_is_float(type))
        return type == CLF_F64 || !isfinite(number) || fabs(number) <= FLT_MAX;
    bool is_signed = clf_type_is_signed_integer(type);
    double end = ldexp(1, 8 * (int)types[type].size - is_signed);
    return number == trunc(number) && number >= (is_signed ? -end : 0) && number < end;
}

#define STORE(name, in_c)                                                                          \
    if (type == (name))                                                                            \
    memcpy(at, &(in_c){(in_c)number}, sizeof(in_c))

bool clf_store_number(clf_type type, double number, void *at) {
    if (!can_hold(type, number))
        return false;
    EACH_TYPE(STORE);
    return true;
}
