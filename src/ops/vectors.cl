/* Vectors of COMPONENTS elements of any type, where COMPONENTS may be 1. */

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif
#pragma OPENCL FP_CONTRACT OFF

#define PASTE_(a, b) a##b
#define PASTE(a, b) PASTE_(a, b)
#define INLINE static inline __attribute__((always_inline))

/* Where Clang compiles straight to a CPU, its own operations stay single instructions, and vectors
 * can be longer than OpenCL's. PoCL 3 leaves the OpenCL built-ins for wide vectors as calls. */
#if COMPONENTS > 1 && defined(__clang__) && (defined(__x86_64__) || defined(__aarch64__))
#define CLANG_ON_CPU 1
#else
#define CLANG_ON_CPU 0
#if COMPONENTS > 16
#undef COMPONENTS
#define COMPONENTS 16
#endif
#endif

#if COMPONENTS == 1
#define WIDE(name) name
#define LOAD(from) (*(from))
#define STORE(value, to) (*(to) = (value))
#define FIRST_COMPONENT(value) (value)
#define MASK(condition) (-(condition))
#else
#define WIDE(name) PASTE(name, COMPONENTS)
#define LOAD(from) WIDE(vload)(0, from)
#define STORE(value, to) WIDE(vstore)(value, 0, to)
#define FIRST_COMPONENT(value) (value).s0
#define MASK(condition) (condition)
#endif

#if CLANG_ON_CPU
#define ACCESS(type, space)                                                                        \
    INLINE __attribute__((overloadable)) WIDE(type) load_components(const space type *from) {      \
        return *(const space loose_##type *)from;                                                  \
    }                                                                                              \
    INLINE __attribute__((overloadable)) void store_components(WIDE(type) value, space type *to) { \
        *(space loose_##type *)to = value;                                                         \
    }
#define VECTORS_OF(type)                                                                           \
    typedef type WIDE(type) __attribute__((ext_vector_type(COMPONENTS)));                          \
    typedef WIDE(type) loose_##type __attribute__((aligned(1), may_alias));                        \
    ACCESS(type, global) ACCESS(type, private)
/* clang-format off */
VECTORS_OF(char) VECTORS_OF(short) VECTORS_OF(int) VECTORS_OF(long) VECTORS_OF(float)
VECTORS_OF(uchar) VECTORS_OF(ushort) VECTORS_OF(uint) VECTORS_OF(ulong)
#ifdef cl_khr_fp64
VECTORS_OF(double)
#endif
/* clang-format on */
#undef LOAD
#undef STORE
#define LOAD load_components
#define STORE store_components
#define CONVERT(value, type) __builtin_convertvector(value, WIDE(type))
#define BITS_AS(value, type) __builtin_astype(value, WIDE(type))
#define PREFETCH(address) __builtin_prefetch((const void *)(size_t)(address), 0, 2)
#else
#define CONVERT(value, type) PASTE(convert_, WIDE(type))(value)
#define BITS_AS(value, type) PASTE(as_, WIDE(type))(value)
#define PREFETCH(address)
#endif

    /* Numbers in the type that arithmetic is done in. */
    typedef WIDE(REAL) vec;

/* a * b + c, with one rounding if the device has that. */
INLINE vec multiply_add(vec a, vec b, vec c) {
#if HAS_FMA && CLANG_ON_CPU
#pragma OPENCL FP_CONTRACT ON
    return a * b + c;
#elif HAS_FMA
    return fma(a, b, c);
#else
    return a * b + c;
#endif
}
