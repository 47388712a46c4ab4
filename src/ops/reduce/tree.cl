/* The kernels that follow a user's operator, so every name at the top level has a prefix.
 *
 * A run of elements is combined in order, and runs by a binary tree over the whole array. A node of
 * that tree depends on nothing but its own elements, so no cut can change the result. The options
 * are CLF_PARTIAL_BYTES, and CLF_SHARES if work-items share a block. */

typedef char the_size_of_partial_must_be_that_of_dst[sizeof(partial) == CLF_PARTIAL_BYTES ? 1 : -1];

#define CLF_RUN (CLF_RUN_BYTES / (int)sizeof(element))
#define CLF_RUNS (CLF_BLOCK_BYTES / CLF_RUN_BYTES)
#define CLF_RUN_LEVELS 8

static inline partial clf_run(global const element *data, clf_stretch stretch, long run) {
    long at = run * CLF_RUN;
    partial result = identity();
    if (CLF_SHARES && at + CLF_RUN <= stretch.count && (size_t)data % 16 == 0) {
        union {
            uint4 vectors[CLF_RUN_BYTES / 16];
            element elements[CLF_RUN];
        } loaded;
        for (int i = 0; i < CLF_RUN_BYTES / 16; i++)
            loaded.vectors[i] = ((global const uint4 *)(data + at))[i];
        for (int i = 0; i < CLF_RUN; i++)
            result = combine(result, partial_of(loaded.elements[i], stretch.index + at + i));
    } else if (at + CLF_RUN <= stretch.count) {
        for (int i = 0; i < CLF_RUN; i++)
            result = combine(result, partial_of(data[at + i], stretch.index + at + i));
    } else {
        for (; at < stretch.count; at++)
            result = combine(result, partial_of(data[at], stretch.index + at));
    }
    return result;
}

/* Makes the node of each block, with a work-group for each. */
kernel void clf_blocks(global const element *src, long start, global partial *nodes,
                       clf_tree_frame frame) {
    global const element *data = src + start / sizeof(element) + frame.stretch.offset;
    long block = get_group_id(0);
#if CLF_SHARES
    local partial runs[CLF_RUNS];
    int item = get_local_id(0);
    runs[item] = clf_run(data, frame.stretch, block * CLF_RUNS + item);
    for (int span = 1; span < CLF_RUNS; span *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        int left = 2 * span * item;
        if (left < CLF_RUNS)
            runs[left] = combine(runs[left], runs[left + span]);
    }
    if (item == 0)
        nodes[block] = runs[0];
#else
    partial waiting[CLF_RUN_LEVELS + 1];
    for (int run = 0, depth = 0; run < CLF_RUNS; run++) {
        partial node = clf_run(data, frame.stretch, block * CLF_RUNS + run);
        for (int rest = run; rest & 1; rest /= 2)
            node = combine(waiting[--depth], node);
        waiting[depth++] = node;
    }
    nodes[block] = waiting[0];
#endif
}

/* Makes the nodes of a few more levels that lie wholly in the tile. Each replaces its left child.
 */
kernel void clf_climb(global partial *nodes, clf_tree_frame frame) {
    long width = CLF_CLIMB * frame.span;
    long begin = (frame.first / width + (long)get_global_id(0)) * width;
    for (long span = frame.span; span < width; span *= 2) {
        for (long left = begin; left < begin + width; left += 2 * span) {
            long at = left - frame.first;
            if (at >= 0 && left + 2 * span <= frame.end)
                nodes[at] = combine(nodes[at], nodes[at + span]);
        }
    }
}

/* Lists the largest nodes that make up the tile, in order. Those of a whole array are joined, from
 * the last to the first. */
kernel void clf_collect(global const partial *nodes, global partial *list, clf_tree_frame frame) {
    int count = 0;
    for (long at = frame.first, span; at < frame.end; at += span) {
        for (span = 1; !(at & span) && at + 2 * span <= frame.end;)
            span *= 2;
        list[count++] = nodes[at - frame.first];
    }
    for (; frame.is_all && count > 1; count--)
        list[count - 2] = combine(list[count - 2], list[count - 1]);
}

/* Joins nodes that came from several tiles, on a stack. They are followed by a byte for each: how
 * many it takes from the stack to its left. */
kernel void clf_join(global const partial *nodes, global partial *stack, int count) {
    global const uchar *joins = (global const uchar *)(nodes + count);
    if (!count)
        stack[0] = identity();
    for (int i = 0, depth = 0; i < count; i++) {
        partial node = nodes[i];
        for (int left = joins[i]; left; left--)
            node = combine(stack[--depth], node);
        stack[depth++] = node;
    }
}
