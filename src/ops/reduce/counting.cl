/* Counts a tile's elements. The file that follows this one says which counter each goes to.
 *
 * CAPACITY is the number of counters that a work-group keeps to itself. With none, it adds to
 * `counts` directly, a run of equal bins at a time. */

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

INLINE void count(counter *c, uint bin, int component, uint amount) {
    if (bin != c->bin)
        end_run(c);
    c->bin = bin;
    c->run += amount;
}
#elif GROUP > 1
typedef struct {
    local uint *counts;
    uint copies;
} counter;

INLINE void count(counter *c, uint bin, int component, uint amount) {
    if (amount == 1)
        atomic_inc(c->counts + bin * c->copies);
    else
        atomic_add(c->counts + bin * c->copies, amount);
}
#else
typedef struct {
    uint *counts;
    uint copies;
} counter;

INLINE void count(counter *c, uint bin, int component, uint amount) {
    c->counts[bin * c->copies + (component & (c->copies - 1))] += amount;
}
#endif

INLINE void count_column(counter *c, column own, global const WORD *table,
                         clf_histogram_frame frame);

/* `counts` starts as zeros. */
kernel void histogram(global const ELEMENT *src, long start, global const WORD *constants,
                      global uint *counts, clf_histogram_frame frame) {
    global const ELEMENT *data = src + start / sizeof(ELEMENT) + frame.stretch.offset;
    global const WORD *table = constants + frame.table;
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
    for (uint number = columns.first; number < columns.end; number += columns.step)
        count_column(&own, column_at(data, frame.stretch, number), table, frame);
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
