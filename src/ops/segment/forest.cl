/* Sets of a band's nodes, which work-items follow and join at the same time. A node holds another
 * of its set, or else it has IS_ROOT. Roots are numbered in order: each has its rank in its
 * work-item's chunk, and running sums of the chunks' counts give the rest. */

#define IS_ROOT 0x80000000U
#define RANK_BITS 0x3fffffffU
#define SCAN_BATCH 16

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

/* The earlier root stays one. */
INLINE void join(forest nodes, uint a, uint b) {
    do {
        a = find_root(nodes, a);
        b = find_root(nodes, b);
    } while (a != b && atomic_cmpxchg(nodes + max(a, b), IS_ROOT, min(a, b)) != IS_ROOT);
}

/* A root's number in its band, with its CLF_IS_SEEDED. `root` is what that node holds. */
INLINE uint number_of(const clf_count_frame *frame, global const uint *counts, uint root,
                      uint chunk) {
    const uint band = get_global_id(1);
    return (root & ~IS_ROOT) + counts[band * frame->chunks + chunk] +
           counts[frame->levels[0] + band * frame->groups + chunk / CLF_GROUP_CHUNKS];
}

INLINE uint band_count(const clf_count_frame *frame, global const uint *counts) {
    return counts[frame->levels[1] + get_global_id(1)];
}

kernel void scan(global uint *counts, clf_scan_frame frame) {
    const int item = get_global_id(0), band = get_global_id(1);
    const int items = (frame.count + frame.run - 1) / frame.run;
    if (item >= items)
        return;
    global uint *own = counts + frame.from + band * frame.count;
    uint total = 0;
    int i = item * frame.run;
    const int end = min(i + frame.run, frame.count);
    /* A GPU waits for each load that follows a store, so it loads a batch first. */
    for (uint batch[SCAN_BATCH]; i + SCAN_BATCH <= end; i += SCAN_BATCH) {
#pragma unroll
        for (int j = 0; j < SCAN_BATCH; j++)
            batch[j] = own[i + j];
#pragma unroll
        for (int j = 0; j < SCAN_BATCH; j++) {
            own[i + j] = total;
            total += batch[j];
        }
    }
    for (; i < end; i++) {
        const uint count = own[i];
        own[i] = total;
        total += count;
    }
    counts[frame.to + band * items + item] = total;
}
