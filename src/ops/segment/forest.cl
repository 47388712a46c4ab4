/* Sets of a band's nodes, which work-items join at the same time. A node holds an earlier node of
 * its set, or else it is the first and has IS_ROOT. Roots are then numbered in order: each has its
 * rank in its work-item's chunk, and running sums of the chunks' counts give the rest. */

#define IS_ROOT 0x80000000U
#define RANK_BITS 0x3fffffffU

/* The counts that one work-item sums. */
#define SCAN_RUN 256

typedef volatile global uint *forest;

/* It halves the path. Whichever of two such stores wins, the node is left with one of its set. */
INLINE uint find_root(forest nodes, uint node) {
    for (uint parent = nodes[node]; !(parent & IS_ROOT);) {
        const uint next = nodes[parent];
        if (!(next & IS_ROOT))
            nodes[node] = next;
        node = parent;
        parent = next;
    }
    return node;
}

INLINE void join(forest nodes, uint a, uint b) {
    do {
        a = find_root(nodes, a);
        b = find_root(nodes, b);
    } while (a != b && atomic_cmpxchg(nodes + max(a, b), IS_ROOT, min(a, b)) != IS_ROOT);
}

kernel void scan(global uint *counts, clf_scan_frame frame) {
    const int item = get_global_id(0), band = get_global_id(1);
    const int items = (frame.count + frame.run - 1) / frame.run;
    if (item >= items)
        return;
    global uint *own = counts + frame.from + band * frame.count;
    uint total = 0;
    for (int i = item * frame.run; i < min((item + 1) * frame.run, frame.count); i++) {
        const uint count = own[i];
        own[i] = total;
        total += count;
    }
    counts[frame.to + band * items + item] = total;
}
