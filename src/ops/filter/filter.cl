/* What every stage's kernels share: their parameters, and the place of a row in a buffer.
 *
 * The host defines IN and OUT, the types in the buffers; VALUE, the type of what the stage works
 * out; REAL, that of arithmetic; and NUMBERS, the address space of the task's constants. */

#define STAGE_PARAMETERS                                                                           \
    global const IN *restrict src, long4 src_starts, global OUT *restrict dst, long4 dst_starts,   \
        NUMBERS char *constants, global REAL *restrict spare, volatile global int *counters,       \
        clf_frame frame

#define STAGE_ARGUMENTS src, src_starts, dst, dst_starts, constants, spare, counters, frame

/* PoCL makes machine code of a kernel three times over, but only once of a function that it calls.
 * So a CPU's kernel does its work in such a function, which must not ask for the work-item's id. */
#if CLANG_ON_CPU
#define OUT_OF_LINE static __attribute__((noinline))
#else
#define OUT_OF_LINE INLINE
#endif

/* A CPU has a work-item for each core, and each takes parts until none is left. PoCL hands its
 * threads large runs of work-groups, so with one for each part all would wait for the slowest. */
#define EACH_PART_TAKEN(index)                                                                     \
    for (int index; (index = atomic_inc(counters + frame.counter)) < frame.parts;)

/* A CPU's kernels start with this. The background compiler launches them with no parts. */
#define RETURN_IF_IDLE()                                                                           \
    if (!frame.parts)                                                                              \
    return

/* Applies the pointwise steps that follow the stage, and converts. The host writes it. */
INLINE WIDE(OUT) finish(WIDE(VALUE) value, NUMBERS char *constants);

/* The value of a constant border. Nearly always that is 0, which the compiler is then told. */
INLINE IN outside(const clf_frame *frame) {
    const union {
        int bits[2];
        IN value;
    } given = {{frame->outside[0], frame->outside[1]}};
    return HAS_OUTSIDE ? given.value : 0;
}

/* Rows [first, end) of the plane whose top row is `top`, and one strip across them. */
typedef struct {
    int strip;
    int top, first, end;
    int start; /* The multiple of the frame's anchor at or before `first`. */
} band;

/* The band with that index. It is empty where the pass has only part of a plane. */
INLINE band find_band(const clf_frame *frame, int index) {
    int down = index / frame->strips;
    int top = down / frame->bands * frame->height, first = max(frame->first - top, 0);
    int start = first - first % frame->anchor + down % frame->bands * frame->band_rows;
    int end = min(min(frame->end - top, frame->height), start + frame->band_rows);
    band found = {index % frame->strips, top, max(first, start), end, start};
    return found;
}

/* Likewise for any index. Past the last band it gives an empty one, where a row could overflow. */
INLINE band find_band_or_none(const clf_frame *frame, uint index) {
    return find_band(frame, min(index, (uint)frame->parts));
}

/* For the plain kernels, in which a work-item makes one vector of each of its band's rows: the
 * band, and in `*x` the vector's first element. A work-group may span many narrow bands. */
INLINE band find_own_band(const clf_frame *frame, int *x) {
    const uint id = get_global_id(0), items = frame->strip_width / COMPONENTS;
    const band b = find_band_or_none(frame, id / items);
    *x = b.strip * frame->strip_width + id % items * COMPONENTS;
    return b;
}

/* The index in the input at which a row starts. */
INLINE long find_row(const clf_frame *frame, long4 starts, int row) {
    long pitch = frame->width * frame->channels;
    if (row >= frame->piece_rows[2])
        return starts.s2 + (row - frame->piece_rows[2] + frame->piece_skips[2]) * pitch;
    if (row >= frame->piece_rows[1])
        return starts.s1 + (row - frame->piece_rows[1] + frame->piece_skips[1]) * pitch;
    return starts.s0 + (row - frame->piece_rows[0] + frame->piece_skips[0]) * pitch;
}

/* Likewise for row `y` of the band's plane, or -1 for a row of the constant. Kernels work in whole
 * blocks: rows that the band has no use for give a row that it has. */
INLINE long input_row(const clf_frame *frame, long4 starts, band b, int y) {
    y = min(max(y, b.first - frame->radius_y), b.end - 1 + frame->radius_y);
    y = apply_border(y, frame->height, frame->border_y);
    return y < 0 ? -1 : find_row(frame, starts, b.top + y);
}

/* Likewise, in the plane that is `dz` on from the band's. */
INLINE long input_row_in(const clf_frame *frame, long4 starts, band b, int dz, int y) {
    if (dz) {
        const int z = (frame->plane + b.top / frame->height) / frame->layers % frame->depth;
        const int source = apply_border(z + dz, frame->depth, frame->border_z);
        if (source < 0)
            return -1;
        b.top += (source - z) * frame->layers * frame->height;
    }
    return input_row(frame, starts, b, y);
}

/* Whether the band has so many rows, and its input rows simply follow one another. PoCL 5
 * miscompiles a branch on this, so a CPU, which runs a GPU's kernels only in tests, never takes it.
 */
INLINE bool is_regular(const clf_frame *frame, band b, int rows) {
#if defined(__x86_64__) || defined(__aarch64__)
    return false;
#else
    return b.end == b.first + rows && b.first >= frame->radius_y &&
           b.end + frame->radius_y <= frame->height;
#endif
}

/* The element of a row that stands for element `x`, or -1 for the constant. */
INLINE int input_column(const clf_frame *frame, int channels, int x) {
    int pitch = frame->width * channels, reach = frame->radius_x * channels;
    if (x >= 0 && x < pitch)
        return x;
    if (x < -reach || x >= pitch + reach)
        return -1;
    int pixel = (x + reach) / channels - frame->radius_x;
    int source = apply_border(pixel, frame->width, frame->border_x);
    return source < 0 ? -1 : x + (source - pixel) * channels;
}

/* The COMPONENTS elements from `x` on of the row that starts at index `row`, borders included. */
INLINE WIDE(IN) load_input(const clf_frame *frame, global const IN *src, long row, int x) {
    if (row < 0)
        return outside(frame);
    if (x >= 0 && x + COMPONENTS <= frame->width * frame->channels)
        return LOAD(src + row + x);
    IN components[COMPONENTS];
#pragma unroll 1
    for (int i = 0; i < COMPONENTS; i++) {
        int column = input_column(frame, frame->channels, x + i);
        components[i] = column < 0 ? outside(frame) : src[row + column];
    }
    return LOAD(components);
}

INLINE long output_row(const clf_frame *frame, long4 starts, band b, int y) {
    return starts.s0 +
           (long)(b.top + y - frame->first + frame->output_skip) * (frame->width * frame->channels);
}

/* Rows to be prefetched a little at a time, so that memory works while a CPU's core computes. It
 * goes along each row in turn, which suits memory best. */
typedef struct {
    size_t row; /* An address. Near a border it may be outside the input, which does no harm. */
    long pitch;
    int at, width, rows;
} lookahead;

INLINE lookahead look_ahead(const clf_frame *frame, global const IN *src, long start, int width,
                            int rows) {
    lookahead next = {(size_t)src + start * sizeof(IN),
                      (long)frame->width * frame->channels * sizeof(IN), 0, width * sizeof(IN),
                      rows};
    return next;
}

INLINE void prefetch_some(lookahead *next) {
    const int lines = 4, line = 64;
    if (!next->rows)
        return;
#pragma unroll
    for (int i = 0; i < lines; i++)
        PREFETCH(next->row + next->at + i * line);
    next->at += lines * line;
    if (next->at >= next->width) {
        next->at = 0;
        next->row += next->pitch;
        next->rows--;
    }
}

/* A store that bypasses the cache saves reading the line first, but only if the line fills soon. */
#if CLANG_ON_CPU && defined(__x86_64__)
#define CLANG_ON_X86 1
#define END_BYPASS() __builtin_ia32_sfence()
#else
#define CLANG_ON_X86 0
#define END_BYPASS()
#endif
#if CLANG_ON_X86 && OUT_BYTES * COMPONENTS >= 32
#define CAN_BYPASS 1
#define STORE_BYPASSING(value, to) __builtin_nontemporal_store(value, (global WIDE(OUT) *)(to))
#else
#define CAN_BYPASS 0
#define STORE_BYPASSING(value, to) STORE(value, to)
#endif

/* Stores those components, of the ones from element `x` on, that lie within a row. */
INLINE void store_output(global OUT *row, int pitch, int x, WIDE(OUT) value) {
    if (x >= 0 && x + COMPONENTS <= pitch) {
        STORE(value, row + x);
        return;
    }
    OUT components[COMPONENTS];
    STORE(value, components);
#pragma unroll 1
    for (int i = max(-x, 0); i < min(COMPONENTS, pitch - x); i++)
        row[x + i] = components[i];
}
