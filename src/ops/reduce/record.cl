/* The record that a work-group adds to. Its sums are integers with room for any value, so the order
 * of the additions can't matter.
 *
 * The options are SUM_DIGITS, SQUARE_DIGITS and COPIES. */

#define WORD_SQUARES (CLF_WORD_SUM + SUM_DIGITS)
#define RECORD_WORDS (WORD_SQUARES + SQUARE_DIGITS)

#if GROUP > 1
/* Work-items spread over COPIES records, which are interleaved. Each word is two halves, since
 * 64-bit atomics are optional. */
typedef volatile local uint *record;

INLINE void add_to_word(record r, int word, long value) {
    if (!value)
        return;
    uint low = (uint)value, before = atomic_add(r + 2 * word * COPIES, low);
    uint high = (uint)(value >> 32) + (before + low < low);
    if (high)
        atomic_add(r + (2 * word + 1) * COPIES, high);
}

INLINE long total_of_copies(record first, int word) {
    long total = 0;
    for (int copy = 0; copy < COPIES; copy++)
        total += upsample(first[(2 * word + 1) * COPIES + copy], first[2 * word * COPIES + copy]);
    return total;
}
#else
typedef long *record;

INLINE void add_to_word(record r, int word, long value) {
    r[word] += value;
}
#endif

/* Adds value * 2^position to the number whose lowest digit is the word `first`. */
INLINE void add_term(record r, int first, long value, int position) {
    int word = first + position / 32, shift = position % 32;
    ulong low = (ulong)value << shift;
    add_to_word(r, word, low & 0xffffffff);
    add_to_word(r, word + 1, low >> 32);
    add_to_word(r, word + 2, value >> 1 >> (63 - shift));
}

typedef JOIN(long, COMPONENTS) longs;

/* Each is magnitude * 2^position, or minus that. */
typedef struct {
    JOIN(ulong, COMPONENTS) magnitudes;
    ints positions, are_negative;
} terms;

/* Pieces of so many bits, shifted by up to SHIFT_RANGE, can be added across 16 components. */
#define PIECE_BITS 27
#define SHIFT_RANGE 32

INLINE int highest(ints values) {
    int_components each = {values};
    int result = each.component[0];
    for (int i = 1; i < COMPONENTS; i++)
        result = max(result, each.component[i]);
    return result;
}

/* Those near the highest position go together, and nearly always that is all of them. Rounds are
 * counted for llvmpipe, whose idle SIMD lanes run the loop too, on zeros that never change. The
 * mask comes from comparing ints, since llvmpipe 22 finds (long)x >= 0 true of any int x. */
INLINE void add_terms(record r, int first, terms t, int bits) {
    ints positions = t.positions | JOIN(convert_int, COMPONENTS)(t.magnitudes == 0);
    longs signs = JOIN(convert_long, COMPONENTS)(t.are_negative);
    for (int round = 0, top; round < COMPONENTS && (top = highest(positions)) >= 0; round++) {
        int base = max(top - SHIFT_RANGE, 0);
        ints are_near = positions >= base;
        longs shifts = JOIN(convert_long, COMPONENTS)((positions - base) & are_near);
        longs masks = JOIN(convert_long, COMPONENTS)(are_near & ((1 << PIECE_BITS) - 1));
        for (int piece = 0; piece < bits; piece += PIECE_BITS) {
            longs pieces = JOIN(as_long, COMPONENTS)(t.magnitudes >> piece) & masks;
            union {
                longs all;
                long component[COMPONENTS];
            } each = {(pieces << shifts ^ signs) - signs};
            long total = 0;
            for (int i = 0; i < COMPONENTS; i++)
                total += each.component[i];
            add_term(r, first, total, base + piece);
        }
        positions |= are_near;
    }
}
