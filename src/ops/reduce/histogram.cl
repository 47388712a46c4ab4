/* Counting into bins with any edges. A bin is guessed by arithmetic, and then checked against
 * `starts`, the least key of each bin, so rounding can't misplace an element. Bytes have a bin for
 * each key. */

typedef JOIN(float, COMPONENTS) floats;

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

/* For edges that arithmetic can't follow. There is no branch to mispredict, and the components'
 * loads are under way together. */
INLINE ints bisect(global const WORD *starts, int bins, words keys) {
    word_components each = {keys};
    int_components low = {(ints)0};
    for (int left = bins; left > 1; left -= left / 2) {
#pragma unroll
        for (int i = 0; i < COMPONENTS; i++) {
            const uint middle = low.component[i] + left / 2;
            /* Unless they are volatile, a CPU's loads become a gather, which is slower. */
            low.component[i] +=
                -(each.component[i] >= ((volatile global const WORD *)starts)[middle]) & left / 2;
        }
    }
    return low.all;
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
        int_components guesses = {BITS > 8 && frame.scale == 0
                                      ? bisect(starts, frame.bins, keys.all)
                                      : guess_bins(values, keys.all, frame)};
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
            count(c, bin, i, 1);
        }
    }
}

INLINE void count_column(counter *c, column own, global const WORD *starts,
                         clf_histogram_frame frame) {
    EACH_ROW(own, count_row(c, values, absent, starts, frame))
}
