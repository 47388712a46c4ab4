/* Reading elements of any type as vectors of 32-bit or 64-bit words.
 *
 * A block is rows of ROW_WORDS words, and a column is one vector of each row. A work-item takes a
 * column at a time: on a CPU all of a block's in turn, while on a GPU neighbours share the rows.
 *
 * The options are ELEMENT (unsigned, of BITS bits), IS_SIGNED, IS_FLOAT, COMPONENTS, ROW_WORDS,
 * UNROLL, ON_CPU, and GROUP: the work-items that share local memory, or 1. */

#pragma OPENCL FP_CONTRACT OFF

#define INLINE static inline __attribute__((always_inline))
#define PASTE(a, b) a##b
#define JOIN(a, b) PASTE(a, b)

#if BITS == 64
#define WORD ulong
#define WORD_BITS 64
#else
#define WORD uint
#define WORD_BITS 32
#endif

typedef JOIN(WORD, COMPONENTS) words;
#define AS_WORDS JOIN(as_, JOIN(WORD, COMPONENTS))

typedef union {
    words all;
    WORD component[COMPONENTS];
} word_components;

typedef JOIN(int, COMPONENTS) ints;

typedef union {
    ints all;
    int component[COMPONENTS];
} int_components;

#define PER_WORD (WORD_BITS / BITS)
#define ELEMENT_MASK (~(WORD)0 >> (WORD_BITS - BITS))
#define TOP_BIT ((WORD)1 << (WORD_BITS - 1))
#define BLOCK_ELEMENTS (CLF_BLOCK_BYTES * 8 / BITS)
#define ROWS (BLOCK_ELEMENTS / PER_WORD / ROW_WORDS)
#define COLUMNS (ROW_WORDS / COMPONENTS)

#if IS_FLOAT
#if BITS == 64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define REAL double
#define FRACTION_BITS 52
#else
#define REAL float
#define FRACTION_BITS 23
#endif
typedef JOIN(REAL, COMPONENTS) reals;
#define AS_REALS JOIN(as_, JOIN(REAL, COMPONENTS))
#define INFINITE_BITS (TOP_BIT - ((WORD)1 << FRACTION_BITS))
#endif

/* Unsigned numbers in the order of the elements. Integers compare floats rightly even on a device
 * that flushes denormals. Both zeros have one key, and NaNs lie beyond the infinities. */
INLINE words keys_of(words values) {
#if IS_FLOAT
    return select(values ^ TOP_BIT, -values, values);
#else
    return values ^ (IS_SIGNED ? ~(WORD)0 / ELEMENT_MASK << (BITS - 1) : 0);
#endif
}

typedef struct {
    global const ELEMENT *data; /* The start of its first row. */
    int count;                  /* The elements from there to the end of the data. */
    int place;                  /* Among the columns of its block. */
    bool is_whole;              /* All its vectors are there, and can be loaded as such. */
} column;

INLINE uint count_columns(clf_stretch stretch) {
    return (uint)((stretch.count + BLOCK_ELEMENTS - 1) / BLOCK_ELEMENTS) * COLUMNS;
}

INLINE column column_at(global const ELEMENT *data, clf_stretch stretch, uint number) {
    long block = (long)(number / COLUMNS) * BLOCK_ELEMENTS;
    int count = (int)min(stretch.count - block, (long)BLOCK_ELEMENTS);
    int first = number % COLUMNS * COMPONENTS * PER_WORD;
    bool is_aligned = ON_CPU || (size_t)data % sizeof(words) == 0;
    return (column){data + block + first, count - first, number % COLUMNS,
                    is_aligned && count == BLOCK_ELEMENTS};
}

/* The columns that this work-item takes. */
typedef struct {
    uint first, end, step;
} portion;

INLINE portion own_portion(clf_stretch stretch) {
    ulong columns = count_columns(stretch), item = get_global_id(0), items = get_global_size(0);
    if (GROUP > 1)
        return (portion){item, columns, items};
    return (portion){columns * item / items, columns * (item + 1) / items, 1};
}

#if ON_CPU && defined(__clang__)
typedef words __attribute__((aligned(1))) loose_words;

/* A CPU's own prefetching stops at the end of each page, and can't tell that other columns will be
 * wanted. So each load asks for as much again, further on and in order. */
#define AHEAD_BYTES (COLUMNS > 1 ? CLF_BLOCK_BYTES : 2048)

INLINE words load_whole(column c, int row) {
    global const char *at = (global const char *)c.data + row * ROW_WORDS * sizeof(WORD);
    size_t ahead = (size_t)c.data + AHEAD_BYTES + (c.place * (ROWS - 1) + row) * sizeof(words);
    for (int line = 0; line < sizeof(words); line += 64)
        __builtin_prefetch((const void *)(ahead + line));
    return *(global const loose_words *)at;
}
#else
INLINE words load_whole(column c, int row) {
    global const WORD *at = (global const WORD *)c.data + row * ROW_WORDS;
    return ON_CPU ? JOIN(vload, COMPONENTS)(0, at) : *(global const words *)at;
}
#endif

/* Elements past the end are 0, and have all their bits set in `absent`. */
INLINE words load_partly(column c, int row, words *absent) {
    union {
        words all;
        ELEMENT each[COMPONENTS * PER_WORD];
    } values, gaps;
    for (int i = 0; i < COMPONENTS * PER_WORD; i++) {
        int at = row * ROW_WORDS * PER_WORD + i;
        values.each[i] = at < c.count ? c.data[at] : 0;
        gaps.each[i] = at < c.count ? 0 : ELEMENT_MASK;
    }
    *absent = gaps.all;
    return values.all;
}

/* Runs `statement` on each row in order, with `values` and `absent` set. Several loads go first, so
 * that a GPU waits for them together. */
#define EACH_ROW(c, statement)                                                                     \
    for (int row = 0; (c).is_whole && row < ROWS; row += UNROLL) {                                 \
        words batch[UNROLL];                                                                       \
        _Pragma("unroll") for (int i = 0; i < UNROLL; i++) batch[i] = load_whole(c, row + i);      \
        _Pragma("unroll") for (int i = 0; i < UNROLL; i++) {                                       \
            words values = batch[i], absent = 0;                                                   \
            statement;                                                                             \
        }                                                                                          \
    }                                                                                              \
    for (int row = 0; !(c).is_whole && row < ROWS; row++) {                                        \
        words absent, values = load_partly(c, row, &absent);                                       \
        statement;                                                                                 \
    }
