/* Copies a box of elements between an array and a block, which is packed in scratch memory. It is
 * built for elements of each size. A work-group takes one segment of one run. */

#define DEFINE_MOVE(bytes, type)                                                                   \
    kernel void move_##bytes(global type *restrict array, long4 panel,                             \
                             global type *restrict block, global int *counters,                    \
                             clf_block_frame frame) {                                              \
        const place found = find_place(&frame, panel, counters);                                   \
        global type *from = frame.scatters ? block + found.in_block : array + found.in_array;      \
        global type *to = frame.scatters ? array + found.in_array : block + found.in_block;        \
        for (int x = get_local_id(0); x < found.count; x += GROUP)                                 \
            to[x] = from[x];                                                                       \
    }

typedef struct {
    long in_array, in_block;
    int count;
} place;

/* The first work-item also zeroes the counters that the block's stages share. */
static inline place find_place(const clf_block_frame *frame, long4 panel, global int *counters) {
    for (int i = 0; get_global_id(0) == 0 && i < frame->counter_count; i++)
        counters[i] = 0;
    const long segments = (frame->run + CLF_BLOCK_SEGMENT - 1) / CLF_BLOCK_SEGMENT;
    const long x = get_group_id(0) % segments * CLF_BLOCK_SEGMENT, run = get_group_id(0) / segments;
    const long y = run % frame->rows, layer = run / frame->rows % frame->layers;
    const long slice = run / frame->rows / frame->layers;
    place found = {frame->is_packed
                       ? run * frame->run + x
                       : panel.s0 + x + y * panel.s1 + layer * panel.s2 + slice * panel.s3,
                   frame->offset + x + y * frame->pitches[0] + layer * frame->pitches[1] +
                       slice * frame->pitches[2],
                   min(frame->run - x, (long)CLF_BLOCK_SEGMENT)};
    return found;
}

/* clang-format off */
DEFINE_MOVE(1, uchar)
DEFINE_MOVE(2, ushort)
DEFINE_MOVE(4, uint)
DEFINE_MOVE(8, ulong)
/* clang-format on */
