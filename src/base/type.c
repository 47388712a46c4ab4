#include "base/type.h"

#include "base/sizes.h"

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
