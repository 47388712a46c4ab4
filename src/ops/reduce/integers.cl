/* Exact sums of integers, and of their squares. They are sums of keys, which are never negative. */
#if !IS_FLOAT

#define HALF (WORD_BITS / 2)
#define HALF_MASK (~(WORD)0 >> HALF)
#define EVEN_BYTES 0x00ff00ffu

/* Words are added by halves, and then a column's total can't overflow. */
typedef struct {
    words low, high;
} halves;

typedef struct {
    halves sum;
    halves squares[3]; /* Of the low half, the two halves' product, and of the high half. */
} sums;

INLINE void add_halves(halves *total, words values) {
    total->low += values & HALF_MASK;
    total->high += values >> HALF;
}

INLINE void take_sums(sums *s, words values, words absent) {
    words keys = keys_of(values) & ~absent;
#if BITS == 8
    /* Each word of the sum is two counters of 16 bits, which ROWS bytes can't fill. */
    s->sum.low += keys & EVEN_BYTES;
    s->sum.high += keys >> 8 & EVEN_BYTES;
    for (int shift = 0; SQUARE_DIGITS && shift < WORD_BITS; shift += 8)
        s->squares[0].low += (keys >> shift & 0xff) * (keys >> shift & 0xff);
#else
    words low = keys & HALF_MASK, high = keys >> HALF;
    add_halves(&s->sum, keys);
    add_halves(&s->squares[0], low * low);
    if (PER_WORD == 1)
        add_halves(&s->squares[1], low * high);
    add_halves(&s->squares[PER_WORD == 1 ? 2 : 0], high * high);
#endif
}

INLINE void add_components(record r, int first, words totals, int position) {
    word_components each = {totals};
    ulong total = 0;
    for (int i = 0; i < COMPONENTS; i++)
        total += each.component[i];
    add_term(r, first, total, position);
}

INLINE void record_sums(record r, column c, const sums *s) {
    if (!SUM_DIGITS)
        return;
    halves sum = s->sum;
    if (BITS == 8) {
        sum = (halves){0};
        add_halves(&sum, s->sum.low);
        add_halves(&sum, s->sum.high);
    }
    add_components(r, CLF_WORD_SUM, sum.low, 0);
    add_components(r, CLF_WORD_SUM, sum.high, PER_WORD == 1 ? HALF : 0);
#pragma unroll
    for (int i = 0; i < (!SQUARE_DIGITS ? 0 : PER_WORD == 1 ? 3 : 1); i++) {
        int position = i * HALF + (i == 1);
        add_components(r, WORD_SQUARES, s->squares[i].low, position);
        add_components(r, WORD_SQUARES, s->squares[i].high, position + HALF);
    }
}

#endif
