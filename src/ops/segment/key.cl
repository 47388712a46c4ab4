/* DEFINE_KEY makes a function from an element's bits to its key, as in ops/reduce/keys.h. -0 has
 * the key of 0, and a NaN one beyond the infinities. KIND is 0 for unsigned integers, 1 for signed
 * ones, and 2 for floats. */

#define TOP_BIT(TYPE) ((ulong)1 << (8 * sizeof(TYPE) - 1))
#define INFINITY_BITS(TYPE) (sizeof(TYPE) == 4 ? 0x7f800000UL : 0x7ff0000000000000UL)
#define IS_NAN(bits, TYPE, KIND) (KIND == 2 && ((bits) & (TOP_BIT(TYPE) - 1)) > INFINITY_BITS(TYPE))

#define DEFINE_KEY(name, TYPE, KIND)                                                               \
    INLINE ulong name(TYPE bits) {                                                                 \
        const ulong top = TOP_BIT(TYPE);                                                           \
        if (KIND == 2)                                                                             \
            return bits & top ? top - (bits ^ top) : top + bits;                                   \
        return KIND ? bits ^ top : bits;                                                           \
    }
