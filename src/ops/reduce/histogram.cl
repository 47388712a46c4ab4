/* Counts a tile's elements. A bin is guessed by arithmetic, and then checked against `starts`, the
 * least key of each bin, so rounding can't misplace an element. Bytes have a bin for each key.
 *
 * CAPACITY is the number of counters that a work-group keeps to itself. With none, it adds to
 * `counts` directly, a run of equal bins at a time. */

typedef JOIN(float, COMPONENTS) floats;

#if !CAPACITY
typedef struct {
    global uint *counts;
    uint bin, run;
} counter;

INLINE void end_run(counter *c) {
    if (c->run)
        atomic_add(c->counts + c->bin, c->run);
    c->run = 0;
}

INLINE void count(counter *c, uint bin, int component) {
    if (bin != c->bin)
        end_run(c);
    c->bin = bin;
    c->run++;
}
#elif GROUP > 1
typedef struct {
    local uint *counts;
    uint copies;
} counter;

INLINE void count(counter *c, uint bin, int component) {
    atomic_inc(c->counts + bin * c->copies);
}
#else
typedef struct {
    uint *counts;
    uint copies;
} counter;

INLINE void count(counter *c, uint bin, int component) {
    c->counts[bin * c->copies + (component & (c->copies - 1))]++;
}
#endif

INLINE ints guess_bins(words values, words keys, clf_histogram_frame frame) {
#if IS_FLOAT
    words first = (WORD)frame.first;
    reals origin = AS_REALS(select(-first, first ^ TOP_BIT, first));
    REAL unit = ldexp((REAL)1, frame.exponent);
    floats distance =
        JOIN(convert_float, COMPONENTS)((AS_REALS(values) * unit - origin * unit) * unit);
#else
    floats distance = JOIN(convert_float, COMPONENTS)(keys - (WORD)frame.first);
#endif
    floats bins = distance * frame.scale + frame.bias;
    bins = bins > 0 ? bins : 0;
    return JOIN(convert_int, COMPONENTS)(bins < frame.bins - 1 ? bins : frame.bins - 1);
}

/* The last bin that starts at or below the key. */
static int search(global const WORD *starts, int bins, WORD key, int guess) {
    int low = 0, high = bins - 1;
    for (int probe = key < starts[guess] ? guess - 1 : guess + 2; low < high;) {
        probe = clamp(probe, low + 1, high);
        bool is_past = key < starts[probe];
        low = is_past ? low : probe;
        high = is_past ? probe - 1 : high;
        probe = abs(probe - guess) <= 2 ? probe + (is_past ? -1 : 1) : (low + high + 1) / 2;
    }
    return low;
}

INLINE void count_row(counter *c, words values, words absent, global const WORD *starts,
                      clf_histogram_frame frame) {
#pragma unroll
    for (int shift = 0; shift < WORD_BITS; shift += BITS) {
        word_components keys = {keys_of(values) >> shift & ELEMENT_MASK},
                        is_out = {absent >> shift & 1};
        int_components guesses = {guess_bins(values, keys.all, frame)};
        if (BITS > 8)
            is_out.all |= AS_WORDS((keys.all < (WORD)frame.first) | (keys.all > (WORD)frame.last));
#pragma unroll
        for (int i = 0; i < COMPONENTS; i++) {
            WORD key = keys.component[i];
            int bin = BITS == 8 ? key : guesses.component[i];
            if (is_out.component[i])
                continue;
            /* The last start is followed by 0, so that one test does for both ends. */
            if (BITS > 8 && key - starts[bin] >= starts[bin + 1] - starts[bin])
                bin = search(starts, frame.bins, key, bin);
            count(c, bin, i);
        }
    }
}

/* `counts` starts as zeros. */
kernel void histogram(global const ELEMENT *src, long start, global const WORD *constants,
                      global uint *counts, clf_histogram_frame frame) {
    global const ELEMENT *data = src + start / sizeof(ELEMENT) + frame.stretch.offset;
    global const WORD *starts = constants + frame.table;
#if !CAPACITY
    counter own = {counts, 0, 0};
#else
    uint item = get_local_id(0), copies = frame.copies;
#if GROUP > 1
    local
#endif
        uint counters[CAPACITY];
    for (uint i = item; i < frame.bins * copies; i += GROUP)
        counters[i] = 0;
    counter own = {counters + (item & (copies - 1)), copies};
    if (GROUP > 1)
        barrier(CLK_LOCAL_MEM_FENCE);
#endif
    portion columns = own_portion(frame.stretch);
    for (uint number = columns.first; number < columns.end; number += columns.step) {
        column c = column_at(data, frame.stretch, number);
        EACH_ROW(c, count_row(&own, values, absent, starts, frame))
    }
#if !CAPACITY
    end_run(&own);
#else
    if (GROUP > 1)
        barrier(CLK_LOCAL_MEM_FENCE);
    for (uint bin = item; bin < frame.bins; bin += GROUP) {
        uint total = 0;
        for (uint copy = 0; copy < copies; copy++)
            total += counters[bin * copies + ((copy + item) & (copies - 1))];
        if (total)
            atomic_add(counts + bin, total);
    }
#endif
}
