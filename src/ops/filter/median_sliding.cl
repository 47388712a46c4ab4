/* The value of some RANK in a large window, on a CPU, at a cost that follows the window's width and
 * not its area. A tile's elements are sorted once, so that each has a place in that order. The
 * window is then a flag for each place. As it slides by a pixel, only the ends of its chords
 * change, and the result moves a few flags from where it was. */

#define PADDED_X (TILE_X + SIZE_X - 1)
#define PADDED_Y (TILE_Y + SIZE_Y - 1)
#define ELEMENTS (SIZE_Z * PADDED_Y * PADDED_X)

/* The window slides along a box's longer side, and down a footprint. */
#ifdef CHORDS
#define SLIDES_DOWN 1
#define START(c) space->starts[c]
#define END(c) space->ends[c]
#else
#define SLIDES_DOWN (SIZE_Y >= SIZE_X)
#define IS_BOX 1
#define ACROSS (SLIDES_DOWN ? SIZE_X : SIZE_Y)
#define CHORDS (SIZE_Z * ACROSS)
#define START(c)                                                                                   \
    ((SIZE_Z > 1 ? (c) / ACROSS * (PADDED_Y * PADDED_X) : 0) +                                     \
     (SIZE_Z > 1 ? (c) % ACROSS : (c)) * (SLIDES_DOWN ? 1 : PADDED_X))
#define END(c) (START(c) + (SLIDES_DOWN ? SIZE_Y * PADDED_X : SIZE_X))
#endif
#define STEP (SLIDES_DOWN ? PADDED_X : 1)

/* The flags are bytes, and are counted a word at a time. */
#define EACH_BYTE 0x0101010101010101UL
#define COUNT_FLAGS(word) ((int)((word)*EACH_BYTE >> 56))

typedef struct {
    WORK values[2][ELEMENTS]; /* Sorting goes from one to the other, and back. */
    int indices[2][ELEMENTS]; /* Of each value in the tile. */
    int places[ELEMENTS];     /* Of each element of the tile, in the order. */
    union {
        uchar bytes[ELEMENTS + 8];
        ulong words[ELEMENTS / 8 + 1];
    } flags;
    int starts[CHORDS], ends[CHORDS]; /* Of a footprint's chords, as offsets in the tile. */
    int columns[PADDED_X];
} workspace;

INLINE int digit_of(WORK value, int byte) {
    return (ulong)((WORK)-1 < 0 ? value ^ WORK_TOP_BIT : value) >> 8 * byte & 255;
}

/* A radix sort. Returns which half of the workspace has the result. */
INLINE int sort(workspace *space, int count) {
    int starts[WORK_BYTES][256] = {{0}}, from = 0;
    for (int i = 0; i < count; i++) {
#pragma unroll
        for (int byte = 0; byte < WORK_BYTES; byte++)
            starts[byte][digit_of(space->values[0][i], byte)]++;
    }
#pragma unroll 1
    for (int byte = 0; byte < WORK_BYTES; byte++) {
        int *next = starts[byte];
        if (next[digit_of(space->values[from][0], byte)] == count)
            continue;
        for (int digit = 0, total = 0; digit < 256; digit++) {
            total += next[digit];
            next[digit] = total - next[digit];
        }
        for (int i = 0; i < count; i++) {
            const WORK value = space->values[from][i];
            const int to = next[digit_of(value, byte)]++;
            space->values[!from][to] = value;
            space->indices[!from][to] = space->indices[from][i];
        }
        from = !from;
    }
    return from;
}

/* Loads one channel of a tile with its halo, and gives each element its place. Returns the values,
 * in order. */
INLINE const WORK *order_tile(const clf_frame *frame, global const IN *src, long4 starts, band b,
                              int left, int width, workspace *space) {
    int count = 0;
    for (int x = 0; x < width + SIZE_X - 1; x++)
        space->columns[x] = input_column(frame, CHANNELS, left + (x - BEFORE_X) * CHANNELS);
    for (int z = 0; z < SIZE_Z; z++) {
        for (int y = 0; y < b.end - b.first + SIZE_Y - 1; y++) {
            const long row = input_row_in(frame, starts, b, z - BEFORE_Z, b.first - BEFORE_Y + y);
            for (int x = 0; x < width + SIZE_X - 1; x++, count++) {
                const int column = space->columns[x];
                space->values[0][count] =
                    prepare(row < 0 || column < 0 ? outside(frame) : src[row + column]);
                space->indices[0][count] = (z * PADDED_Y + y) * PADDED_X + x;
            }
        }
    }
    const int sorted = sort(space, count);
    for (int i = 0; i < count; i++)
        space->places[space->indices[sorted][i]] = i;
    return space->values[sorted];
}

/* A word of the flags, and how many are set before it. */
typedef struct {
    int word, below;
} cursor;

INLINE void mark_window(workspace *space, const int *places, cursor *at, const int is_set) {
#pragma unroll 1
    for (int c = 0; c < CHORDS; c++) {
        for (int i = START(c), end = END(c); i < end; i += STEP) {
            at->below += (is_set ? 1 : -1) * (places[i] < 8 * at->word);
            space->flags.bytes[places[i]] = is_set;
        }
    }
}

/* The count has a loop of its own, which a compiler makes vectors of. */
INLINE void slide(workspace *space, const int *places, cursor *at) {
    const int bound = 8 * at->word;
    for (int c = 0; c < CHORDS; c++)
        at->below += (places[END(c)] < bound) - (places[START(c)] < bound);
#pragma unroll 8
    for (int c = 0; c < CHORDS; c++) {
        space->flags.bytes[places[START(c)]] = 0;
        space->flags.bytes[places[END(c)]] = 1;
    }
}

/* The place of the flag that has RANK others before it. */
INLINE int find_place(const workspace *space, cursor *at) {
    const ulong *words = space->flags.words;
    while (at->below > RANK)
        at->below -= COUNT_FLAGS(words[--at->word]);
    while (at->below + COUNT_FLAGS(words[at->word]) <= RANK)
        at->below += COUNT_FLAGS(words[at->word++]);
    /* Each byte of the product counts the flags up to it, and its top bit then says if too few. */
    const ulong tops = EACH_BYTE << 7, counts = words[at->word] * EACH_BYTE;
    const ulong too_few = (((RANK - at->below) * EACH_BYTE | tops) - counts) & tops;
    return 8 * at->word + COUNT_FLAGS(too_few >> 7);
}

INLINE void list_chords(NUMBERS REAL *weights, workspace *space) {
#if !IS_BOX
    for (int c = 0; c < CHORDS; c++) {
        const chord own = find_chords(weights)[c];
        START(c) = (own.z * PADDED_Y + own.top) * PADDED_X + own.x;
        END(c) = START(c) + (own.end - own.top) * STEP;
    }
#endif
}

kernel __attribute__((reqd_work_group_size(1, 1, 1))) void window(STAGE_PARAMETERS) {
    RETURN_IF_IDLE();
    workspace space;
    list_chords((NUMBERS REAL *)(constants + frame.numbers), &space);
    for (int i = 0; i <= ELEMENTS / 8; i++)
        space.flags.words[i] = 0;
    const long pitch = frame.width * CHANNELS, out_step = SLIDES_DOWN ? pitch : CHANNELS;

    EACH_PART_TAKEN(part) {
        const band b = find_band(&frame, part);
        const int width = min(TILE_X, frame.width - b.strip * TILE_X), height = b.end - b.first;
        const int lines = SLIDES_DOWN ? width : height, length = SLIDES_DOWN ? height : width;
        for (int channel = 0; height > 0 && channel < CHANNELS; channel++) {
            const int left = b.strip * TILE_X * CHANNELS + channel;
            const WORK *values = order_tile(&frame, src, src_starts, b, left, width, &space);
            cursor at = {0, 0};
            for (int line = 0; line < lines; line++) {
                const int *places = space.places + line * (SLIDES_DOWN ? 1 : PADDED_X);
                global OUT *out = dst + output_row(&frame, dst_starts, b, b.first) + left +
                                  line * (SLIDES_DOWN ? CHANNELS : pitch);
                mark_window(&space, places, &at, 1);
                for (int i = 0; i < length; i++, out += out_step) {
                    if (i) {
                        slide(&space, places, &at);
                        places += STEP;
                    }
                    *out = finish(restore(values[find_place(&space, &at)]), constants);
                }
                mark_window(&space, places, &at, 0);
            }
        }
    }
}
