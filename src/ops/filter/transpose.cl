/* For CPU kernels: transposing a square of COMPONENTS by COMPONENTS elements, which is held as
 * COMPONENTS vectors. A CPU shuffles fastest within 16 bytes. So the squares of that width are
 * transposed first, side by side, and then they change places as blocks. */
#if SHAPE == SHAPE_CPU

#if CLANG_ON_CPU
#define BLOCK(type) (sizeof(type) * COMPONENTS < 16 ? COMPONENTS : 16 / (int)sizeof(type))

#define INDICES4(F, i, n, k) F(i, n, k), F((i + 1), n, k), F((i + 2), n, k), F((i + 3), n, k)
#define INDICES8(F, i, n, k) INDICES4(F, i, n, k), INDICES4(F, (i + 4), n, k)
#define INDICES16(F, i, n, k) INDICES8(F, i, n, k), INDICES8(F, (i + 8), n, k)
#define INDICES32(F, i, n, k) INDICES16(F, i, n, k), INDICES16(F, (i + 16), n, k)
#define INDICES64(F, i, n, k) INDICES32(F, i, n, k), INDICES32(F, (i + 32), n, k)
#define SHUFFLE(type, a, b, F, k) __builtin_shufflevector(a, b, WIDE(INDICES)(F, 0, BLOCK(type), k))

/* The first or the second half of each block of `a`, interleaved with the same of `b`. */
#define ZIPPED(i, n, k) (i - i % n + k * n / 2 + i % n / 2 + i % 2 * COMPONENTS)
#define ZIP(type, a, b, k) SHUFFLE(type, a, b, ZIPPED, k)

/* Every other block of two vectors, from the first or from the second on. */
#define ALTERNATE(i, n, k) ((i / n * 2 + k) * n + i % n)
#define EVERY_OTHER(type, a, b, k) SHUFFLE(type, a, b, ALTERNATE, k)
#else
#define BLOCK(type) 1
#define ZIP(type, a, b, k) (a)
#define EVERY_OTHER(type, a, b, k)                                                                 \
    (k ? (WIDE(type))((a).odd, (b).odd) : (WIDE(type))((a).even, (b).even))
#endif

#define FOR_UNROLLED(i, count) _Pragma("unroll") for (int i = 0; i < (count); i++)

/* `from` and `to` may be the same. */
#define DEFINE_TRANSPOSE(name, type)                                                               \
    INLINE void name(const WIDE(type) * from, WIDE(type) * to) {                                   \
        const int n = BLOCK(type);                                                                 \
        WIDE(type) square[COMPONENTS], mixed[COMPONENTS];                                          \
        FOR_UNROLLED(i, COMPONENTS) square[i] = from[i];                                           \
        _Pragma("unroll") for (int width = 1; width < COMPONENTS; width *= 2) {                    \
            FOR_UNROLLED(i, COMPONENTS / 2) {                                                      \
                if (width < n) {                                                                   \
                    const int a = i + 2 * i / n * (n / 2), b = a + n / 2;                          \
                    mixed[2 * i] = ZIP(type, square[a], square[b], 0);                             \
                    mixed[2 * i + 1] = ZIP(type, square[a], square[b], 1);                         \
                } else {                                                                           \
                    const int a = i + i / n * n, b = a + n;                                        \
                    mixed[i] = EVERY_OTHER(type, square[a], square[b], 0);                         \
                    mixed[i + COMPONENTS / 2] = EVERY_OTHER(type, square[a], square[b], 1);        \
                }                                                                                  \
            }                                                                                      \
            FOR_UNROLLED(i, COMPONENTS) square[i] = mixed[i];                                      \
        }                                                                                          \
        FOR_UNROLLED(i, COMPONENTS) to[i] = square[i];                                             \
    }

#endif
