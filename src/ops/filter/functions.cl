/* What the patterns in functions.c are made of. A scalar's operators promote it to int, and a
 * vector's do not, so each of these holds for both. */

#if COMPONENTS == 1
#define FN_UNSIGNED_1 uint
#define FN_UNSIGNED_2 uint
#else
#define FN_UNSIGNED_1 uchar
#define FN_UNSIGNED_2 ushort
#endif
#define FN_UNSIGNED_4 uint
#define FN_UNSIGNED_8 ulong

#define FN_NUMBER(type, slot) (WIDE(type))(*(NUMBERS type *)(constants + 8 * (slot)))
#define FN_TRUTH(condition) (CONVERT(condition, uchar) & (uchar)1)

#define FN_WRAPPED(a, op, b, type, ring) CONVERT(CONVERT(a, ring) op CONVERT(b, ring), type)
#define FN_NEGATED(a, type, ring) CONVERT(-CONVERT(a, ring), type)
#define FN_CAN_SHIFT(b, type, ring) (CONVERT(b, ring) < (ring)(8 * sizeof(type)))

/* A CPU traps on a division by 0, and on one of the least integer by -1. */
#define FN_NOT_ZERO(b, type) (b == (type)0 ? (WIDE(type))1 : b)
#define FN_DIVISOR(b, type) (b == (type)0 || b == (type)-1 ? (WIDE(type))1 : b)
#define FN_ROUNDS_UP(a, b, type) (a % FN_DIVISOR(b, type) != (type)0 && (a ^ b) < (type)0)
#define FN_FLOOR_DIVIDE(a, b, type, ring)                                                          \
    (b == (type)0 ? b                                                                              \
     : b == (type)-1                                                                               \
         ? FN_NEGATED(a, type, ring)                                                               \
         : a / FN_DIVISOR(b, type) - (FN_ROUNDS_UP(a, b, type) ? (WIDE(type))1 : (WIDE(type))0))
#define FN_REMAINDER(a, b, type)                                                                   \
    (a % FN_DIVISOR(b, type) + (FN_ROUNDS_UP(a, b, type) ? b : (WIDE(type))0))

/* A NaN, or what is out of range, becomes the least integer. */
#define FN_TRUNCATED(a, type, limit) CONVERT((a) > -limit && (a) < limit ? (a) : -limit, type)
#define FN_TO_ULONG(a)                                                                             \
    (CONVERT(FN_TRUNCATED(a >= 0x1p63f ? a - 0x1p63f : a, long, 0x1p63f), ulong) ^                 \
     CONVERT(FN_TRUTH(a >= 0x1p63f), ulong) << 63)

/* These take one component at a time. PoCL 3's sine, cosine and tangent of a vector are wrong in
 * components beside a large one, and with AVX-512 so is PoCL 5's power beside a zero. */
#define FN_ONE_BY_ONE(name, type, call)                                                            \
    INLINE WIDE(type) fn_##name##_of_##type(WIDE(type) first, WIDE(type) second) {                 \
        type a[COMPONENTS], b[COMPONENTS];                                                         \
        STORE(first, a);                                                                           \
        STORE(second, b);                                                                          \
        _Pragma("unroll 1") for (int i = 0; i < COMPONENTS; i++) a[i] = call;                      \
        return LOAD(a);                                                                            \
    }
/* clang-format off */
#define FN_ALL_ONE_BY_ONE(type)                                                                    \
    FN_ONE_BY_ONE(pow, type, pow(a[i], b[i])) FN_ONE_BY_ONE(sin, type, sin(a[i]))                  \
    FN_ONE_BY_ONE(cos, type, cos(a[i])) FN_ONE_BY_ONE(tan, type, tan(a[i]))
FN_ALL_ONE_BY_ONE(float)
#ifdef cl_khr_fp64
FN_ALL_ONE_BY_ONE(double)
#endif
/* clang-format on */
