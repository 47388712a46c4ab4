#include "base/merge.h"

#include <string.h>

uint64_t clf_merge_identity(clf_merge merge) {
    uint64_t ones = UINT64_MAX >> (64 - 8 * merge.bytes);
    switch (merge.kind) {
    case CLF_MERGE_UMIN:
    case CLF_MERGE_AND:
        return ones;
    case CLF_MERGE_SMIN:
        return ones >> 1;
    case CLF_MERGE_SMAX:
        return ones ^ ones >> 1;
    case CLF_MERGE_CONSTANT:
        return ones & ~merge.constant;
    case CLF_MERGE_ADD:
    case CLF_MERGE_UMAX:
    case CLF_MERGE_OR:
    case CLF_MERGE_XOR:
        break;
    }
    return 0;
}

#define WITH_WIDTH(DO)                                                                             \
    switch (merge.bytes) {                                                                         \
    case 1:                                                                                        \
        DO(uint8_t, int8_t);                                                                       \
        break;                                                                                     \
    case 2:                                                                                        \
        DO(uint16_t, int16_t);                                                                     \
        break;                                                                                     \
    case 4:                                                                                        \
        DO(uint32_t, int32_t);                                                                     \
        break;                                                                                     \
    default:                                                                                       \
        DO(uint64_t, int64_t);                                                                     \
    }

#define FILL(type, signed_type)                                                                    \
    for (size_t at = 0; at < bytes; at += sizeof(type))                                            \
    memcpy((char *)data + at, &(type){(type)identity}, sizeof(type))

void clf_merge_start(clf_merge merge, void *data, size_t bytes) {
    uint64_t identity = clf_merge_identity(merge);
    WITH_WIDTH(FILL)
}

/* Sets each element `a` of `to`, given its counterpart `b` in `from`. */
#define COMBINE(type, result)                                                                      \
    for (size_t at = 0; at < bytes; at += sizeof(type)) {                                          \
        type a, b;                                                                                 \
        memcpy(&a, (char *)to + at, sizeof a);                                                     \
        memcpy(&b, (const char *)from + at, sizeof b);                                             \
        a = (type)(result);                                                                        \
        memcpy((char *)to + at, &a, sizeof a);                                                     \
    }                                                                                              \
    break

#define MERGE(type, signed_type)                                                                   \
    switch (merge.kind) {                                                                          \
    case CLF_MERGE_ADD:                                                                            \
        COMBINE(type, a + b);                                                                      \
    case CLF_MERGE_UMIN:                                                                           \
        COMBINE(type, b < a ? b : a);                                                              \
    case CLF_MERGE_UMAX:                                                                           \
        COMBINE(type, b > a ? b : a);                                                              \
    case CLF_MERGE_SMIN:                                                                           \
        COMBINE(signed_type, b < a ? b : a);                                                       \
    case CLF_MERGE_SMAX:                                                                           \
        COMBINE(signed_type, b > a ? b : a);                                                       \
    case CLF_MERGE_AND:                                                                            \
        COMBINE(type, (a & b));                                                                    \
    case CLF_MERGE_OR:                                                                             \
        COMBINE(type, a | b);                                                                      \
    case CLF_MERGE_XOR:                                                                            \
        COMBINE(type, a ^ b);                                                                      \
    case CLF_MERGE_CONSTANT:                                                                       \
        COMBINE(type, b == (type)merge.constant ? b : a);                                          \
    }

void clf_merge_into(clf_merge merge, void *to, const void *from, size_t bytes) {
    WITH_WIDTH(MERGE)
}
