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

/* sign * magnitude * 2^position. */
typedef struct {
    ulong magnitude;
    int position, sign;
} term;

/* `first` is the word of the lowest digit. */
INLINE void add_term(record r, int first, term t) {
    int word = first + t.position / 32, shift = t.position % 32;
    ulong low = t.magnitude << shift, high = t.magnitude >> 1 >> (63 - shift);
    add_to_word(r, word, t.sign * (long)(low & 0xffffffff));
    add_to_word(r, word + 1, t.sign * (long)(low >> 32));
    add_to_word(r, word + 2, t.sign * (long)high);
}
