/* Counting in a few ranges of keys, as clf_binning_init_ranges lays them out. What lies outside a
 * range is only compared, a vector at a time, so narrow ranges cost little more than reading. */

/* The rows that are compared with one range before the next. */
#define BATCH (ON_CPU ? 16 : 4)

#if ON_CPU
#define EACH_OF_BATCH _Pragma("unroll 2") for (int row = 0; row < BATCH; row++)
#else
#define EACH_OF_BATCH _Pragma("unroll") for (int row = 0; row < BATCH; row++)
#endif

/* PoCL 5 would take a vector apart for the loop below. */
#if ON_CPU && __clang_major__ >= 15
#define has_any __builtin_reduce_or
#define total_of __builtin_reduce_add
#else
INLINE WORD total_of(words counts) {
    word_components each = {counts};
    WORD total = 0;
#pragma unroll
    for (int i = 0; i < COMPONENTS; i++)
        total += each.component[i];
    return total;
}

/* Each component of the mask is 0, or has all its bits set. */
#define has_any(mask) total_of((mask)&1)
#endif

INLINE void count_inside(counter *c, words bins, words is_inside) {
    word_components each = {bins}, amounts = {is_inside & 1};
#if ON_CPU && CAPACITY
    /* A branch would be mispredicted, so what is outside adds 0, each to a counter of its own. */
    word_components spare;
#pragma unroll
    for (int i = 0; i < COMPONENTS; i++)
        spare.component[i] = i;
    each.all = select(spare.all, bins, is_inside);
#pragma unroll
    for (int i = 0; i < COMPONENTS; i++)
        count(c, each.component[i], i, amounts.component[i]);
#else
#pragma unroll
    for (int i = 0; i < COMPONENTS; i++)
        if (amounts.component[i])
            count(c, each.component[i], i, 1);
#endif
}

INLINE void count_range(counter *c, const words *keys, const words *absent,
                        global const WORD *range) {
    const WORD first = range[CLF_RANGE_FIRST], span = range[CLF_RANGE_SPAN];
    const WORD shift = range[CLF_RANGE_SHIFT], base = range[CLF_RANGE_COUNTER];
    words below = 0;
    EACH_OF_BATCH {
#pragma unroll
        for (int bit = 0; bit < WORD_BITS; bit += BITS) {
            words own = keys[row] >> bit & ELEMENT_MASK;
            words is_there = absent ? (absent[row] >> bit & 1) - 1 : ~(WORD)0;
            words is_inside = AS_WORDS(own - first <= span) & is_there;
            below -= AS_WORDS(own < first) & is_there;
            if (has_any(is_inside))
                count_inside(c, base + 1 + ((own - first) >> shift), is_inside);
        }
    }
    uint total = total_of(below);
    if (total)
        count(c, base, 0, total);
}

/* `absent` is NULL if no element is. */
INLINE void count_batch(counter *c, const words *values, const words *absent,
                        global const WORD *table) {
    words keys[BATCH], largest = 0;
    EACH_OF_BATCH {
        keys[row] = keys_of(values[row]);
        largest = max(largest, values[row] & ~TOP_BIT);
    }
#if IS_FLOAT
    if (has_any(AS_WORDS(largest > INFINITE_BITS)))
        count(c, 0, 0, 1);
#endif
    for (uint i = 0; i < table[0]; i++)
        count_range(c, keys, absent, table + 1 + i * CLF_RANGE_WORDS);
}

INLINE void count_column(counter *c, column own, global const WORD *table,
                         clf_histogram_frame frame) {
    words values[BATCH], absent[BATCH];
    for (int top = 0; own.is_whole && top < ROWS; top += BATCH) {
        EACH_OF_BATCH values[row] = load_whole(own, top + row);
        count_batch(c, values, 0, table);
    }
    for (int top = 0; !own.is_whole && top < ROWS; top += BATCH) {
        EACH_OF_BATCH values[row] = load_partly(own, top + row, &absent[row]);
        count_batch(c, values, absent, table);
    }
}
