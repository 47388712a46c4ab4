/* A tile's statistics, in two passes. `summarize` makes a record for each work-group, and `merge`
 * makes one of them all. The first knows an extreme only by its block, which the second searches.
 *
 * EXTREMES has a bit for the least, and one for the most. */

typedef struct {
    ulong rank, place;
} extreme;

#define NO_EXTREME ((extreme){ULONG_MAX, ULONG_MAX})

INLINE extreme better(extreme a, extreme b) {
    return b.rank < a.rank || (b.rank == a.rank && b.place < a.place) ? b : a;
}

/* `which` is 0 for the least, and 1 for the most. A NaN is best, unless it is absent. */
INLINE words ranks_of(words values, words absent, int which) {
    words keys = keys_of(values);
    return (which ? ~keys : keys) & (SKIP ? ~(words)0 : ~are_nan(values)) | absent;
}

/* A narrow element is moved to the top of its word, where what follows it can't change the order.
 */
INLINE void take_ranks(words *best, words ranks) {
#pragma unroll
    for (int shift = 0; shift < WORD_BITS; shift += BITS)
        *best = min(*best, ranks << shift);
}

INLINE ulong best_component(words ranks) {
    word_components each = {ranks};
    WORD best = each.component[0];
    for (int i = 1; i < COMPONENTS; i++)
        best = min(best, each.component[i]);
    return best >> (WORD_BITS - BITS);
}

INLINE void summarize_columns(global const ELEMENT *data, clf_stretch stretch, record r,
                              extreme *found) {
    portion own = own_portion(stretch);
    for (uint number = own.first; number < own.end; number += own.step) {
        column c = column_at(data, stretch, number);
        words least = ~(words)0, most = least;
        sums s = {0};
        EACH_ROW(c, {
            absent |= are_skipped(values);
            take_ranks(&least, ranks_of(values, absent, 0));
            take_ranks(&most, ranks_of(values, absent, 1));
            take_sums(&s, values, absent);
        })
        if (EXTREMES & 1)
            found[0] = better(found[0], (extreme){best_component(least), number / COLUMNS});
        if (EXTREMES & 2)
            found[1] = better(found[1], (extreme){best_component(most), number / COLUMNS});
        record_sums(r, c, &s);
    }
}

/* Every work-item of the group calls this, and gets the same result. */
INLINE extreme best_in_group(extreme own, local extreme *shared) {
#if GROUP > 1
    uint item = get_local_id(0);
    barrier(CLK_LOCAL_MEM_FENCE);
    shared[item] = own;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint i = item + 16; item < 16 && i < GROUP; i += 16)
        own = better(own, shared[i]);
    if (item < 16)
        shared[item] = own;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint i = 0; i < 16; i++)
        own = better(own, shared[i]);
#endif
    return own;
}

/* `records` holds each word of all the records together. */
kernel void summarize(global const ELEMENT *src, long start, global long *records,
                      clf_summary_frame frame) {
    global const ELEMENT *data = src + start / sizeof(ELEMENT) + frame.stretch.offset;
    extreme found[] = {NO_EXTREME, NO_EXTREME};
    uint number = get_group_id(0), item = get_local_id(0);
    global long *own = records + number;
#if GROUP > 1
    local uint copies[2 * RECORD_WORDS * COPIES];
    local extreme shared[GROUP];
    for (uint i = item; i < 2 * RECORD_WORDS * COPIES; i += GROUP)
        copies[i] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    summarize_columns(data, frame.stretch, copies + item % COPIES, found);
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint word = CLF_WORD_COUNT + item; word < RECORD_WORDS; word += GROUP)
        own[word * frame.records] = total_of_copies(copies, word);
    if (EXTREMES & 1)
        found[0] = best_in_group(found[0], shared);
    if (EXTREMES & 2)
        found[1] = best_in_group(found[1], shared);
#else
    long totals[RECORD_WORDS] = {0};
    summarize_columns(data, frame.stretch, totals, found);
    for (uint word = CLF_WORD_COUNT; word < RECORD_WORDS; word++)
        own[word * frame.records] = totals[word];
#endif
    for (int which = 0; item == 0 && which < 2; which++) {
        own[2 * which * frame.records] = found[which].rank;
        own[(2 * which + 1) * frame.records] = found[which].place;
    }
}

/* The first element with that rank, of those in the block that this work-item looks at. */
INLINE extreme search(global const ELEMENT *data, clf_stretch stretch, extreme block, int which) {
    long first = block.place * BLOCK_ELEMENTS, end = min(first + BLOCK_ELEMENTS, stretch.count);
    ulong place = ULONG_MAX;
    for (long at = first + get_local_id(0); at < end; at += GROUP) {
        words value = data[at];
        if ((ranks_of(value, are_skipped(value), which).s0 & ELEMENT_MASK) == block.rank)
            place = min(place, (ulong)(stretch.index + at));
        if (GROUP == 1 && place != ULONG_MAX)
            break;
    }
    return (extreme){block.rank, place};
}

/* Every work-item of the group calls this, and the first gets the result. */
INLINE long total_in_group(long own, local extreme *shared) {
#if GROUP > 1
    uint item = get_local_id(0);
    barrier(CLK_LOCAL_MEM_FENCE);
    shared[item].rank = own;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint i = item + 16; item < 16 && i < GROUP; i += 16)
        own += shared[i].rank;
    if (item < 16)
        shared[item].rank = own;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint i = 1; item == 0 && i < 16; i++)
        own += shared[i].rank;
#endif
    return own;
}

/* The first two work-groups take the extremes, and each other a word. All meet the same barriers,
 * since PoCL miscompiles some branches around them. */
kernel void merge(global const ELEMENT *src, long start, global const long *records,
                  global long *merged, clf_summary_frame frame) {
    local extreme shared[GROUP];
    uint group = get_group_id(0), item = get_local_id(0), word = group < 2 ? 2 * group : group + 2;
    global const long *column = records + word * frame.records;
    extreme found = NO_EXTREME;
    long total = 0;
#pragma unroll 4
    for (uint i = item; i < frame.records; i += GROUP) {
        total += (ulong)column[i];
        if (EXTREMES && group < 2)
            found = better(found, (extreme){column[i], column[frame.records + i]});
    }
    total = total_in_group(total, shared);
#if EXTREMES
    found = best_in_group(found, shared);
    if (group < 2 && frame.locates >> group & 1)
        found = search(src + start / sizeof(ELEMENT) + frame.stretch.offset, frame.stretch, found,
                       group);
    found = best_in_group(found, shared);
#endif
    if (item == 0 && frame.continues) {
        total += (ulong)merged[word];
        if (group < 2)
            found = better(found, (extreme){merged[word], merged[word + 1]});
    }
    if (item == 0)
        merged[word] = group < 2 ? found.rank : total;
    if (item == 0 && group < 2)
        merged[word + 1] = found.place;
}
