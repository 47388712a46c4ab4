/* Single elements of any type, as numbers. These are inline, so that a loop tests the type once. */
#ifndef CLI_FILES_ELEMENT_H
#define CLI_FILES_ELEMENT_H

#include <clfleet/array.h>
#include <float.h>
#include <math.h>
#include <stdint.h>

#define INTEGER_TYPES(EACH)                                                                        \
    EACH(CLF_U8, uint8_t, 0, UINT8_MAX)                                                            \
    EACH(CLF_I8, int8_t, INT8_MIN, INT8_MAX)                                                       \
    EACH(CLF_U16, uint16_t, 0, UINT16_MAX)                                                         \
    EACH(CLF_I16, int16_t, INT16_MIN, INT16_MAX)                                                   \
    EACH(CLF_U32, uint32_t, 0, UINT32_MAX)                                                         \
    EACH(CLF_I32, int32_t, INT32_MIN, INT32_MAX)                                                   \
    EACH(CLF_U64, uint64_t, 0, UINT64_MAX)                                                         \
    EACH(CLF_I64, int64_t, INT64_MIN, INT64_MAX)

static inline bool is_float_type(clf_type type) {
    return type == CLF_F32 || type == CLF_F64;
}

/* The least and the greatest finite value of a type. */
typedef struct {
    double low, high;
} value_range;

static inline value_range type_range(clf_type type) {
    switch (type) {
#define EACH(code, integer, least, most)                                                           \
    case code:                                                                                     \
        return (value_range){(double)(least), (double)(most)};
        INTEGER_TYPES(EACH)
#undef EACH
    case CLF_F32:
        return (value_range){-FLT_MAX, FLT_MAX};
    case CLF_F64:
        break;
    }
    return (value_range){-DBL_MAX, DBL_MAX};
}

/* The alpha of an opaque pixel. */
static inline double type_opaque(clf_type type) {
    return is_float_type(type) ? 1 : type_range(type).high;
}

static inline double element_get(const void *data, clf_type type, size_t index) {
    switch (type) {
#define EACH(code, integer, least, most)                                                           \
    case code:                                                                                     \
        return (double)((const integer *)data)[index];
        INTEGER_TYPES(EACH)
#undef EACH
    case CLF_F32:
        return ((const float *)data)[index];
    case CLF_F64:
        break;
    }
    return ((const double *)data)[index];
}

/* An integer is rounded and saturated, and NaN becomes its least value. */
static inline void element_put(void *data, clf_type type, size_t index, double value) {
    switch (type) {
#define EACH(code, integer, least, most)                                                           \
    case code:                                                                                     \
        ((integer *)data)[index] = value >= (double)(most)   ? (most)                              \
                                   : value > (double)(least) ? (integer)rint(value)                \
                                                             : (least);                            \
        break;
        INTEGER_TYPES(EACH)
#undef EACH
    case CLF_F32:
        ((float *)data)[index] = (float)value;
        break;
    case CLF_F64:
        ((double *)data)[index] = value;
        break;
    }
}

/* The nearest value that a type has. */
static inline double element_nearest(clf_type type, double value) {
    if (is_float_type(type))
        return type == CLF_F32 ? (float)value : value;
    value_range range = type_range(type);
    return fmin(fmax(rint(value), range.low), range.high);
}

#endif
