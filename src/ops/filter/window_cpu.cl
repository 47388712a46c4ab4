/* Windows on a CPU, in one pass over memory. A work-item goes down a strip, and keeps the rows that
 * it still needs in a ring in the cache: prepared, aligned, and with their borders. */
#if SHAPE == SHAPE_CPU && !IS_THIN

/* Prefetches as much input as a loop that is at element `x` of so many rows has just passed. */
INLINE void look_further(lookahead *ahead, int x, int rows) {
    const int bytes = rows * sizeof(IN), each = 256;
    if (x * bytes % each < COMPONENTS * bytes) {
#pragma unroll
        for (int i = 0; i < COMPONENTS * bytes; i += each)
            prefetch_some(ahead);
    }
}

/* `borders` has the column that each element before a row stands for, and then each after it. */
#define BORDER_BEFORE (BEFORE_X * CHANNELS)
#define BORDER_ELEMENTS ((SIZE_X - 1) * CHANNELS)

INLINE void load_singly(const clf_frame *frame, const int *borders, int pitch, global const IN *row,
                        int from, int to, WORK *line) {
#pragma unroll 1
    for (int x = from; x < to; x++) {
        const int column = x < 0       ? borders[BORDER_BEFORE + x]
                           : x < pitch ? x
                                       : borders[BORDER_BEFORE + x - pitch];
        line[x] = FIRST_COMPONENT(prepare((WIDE(IN))(column < 0 ? outside(frame) : row[column])));
    }
}

/* Sets line[x] for all that the windows of elements [left, right) cover. */
INLINE void load_line(const clf_frame *frame, const int *borders, global const IN *src, long row,
                      int left, int right, WORK *line, lookahead *ahead) {
    if (row < 0) {
        for (int x = left - LEAD; x < right + (SIZE_X - 1 - BEFORE_X) * CHANNELS; x += COMPONENTS)
            STORE(prepare_outside(frame), line + x);
        return;
    }
    src += row;
    const int pitch = frame->width * CHANNELS;
    const int from = max(left, 0) - BEFORE_X * CHANNELS;
    const int to = right + (SIZE_X - 1 - BEFORE_X) * CHANNELS, end = min(to, pitch);
    if (pitch < COMPONENTS) {
        load_singly(frame, borders, pitch, src, from, to, line);
        return;
    }
    int x = left - LEAD;
    if (x < 0) {
        load_singly(frame, borders, pitch, src, from, 0, line);
        STORE(prepare(LOAD(src)), line);
        x += (COMPONENTS - 1 - x) / COMPONENTS * COMPONENTS;
    }
    const int stop = min(end, pitch - COMPONENTS + 1),
              stride = max(512 / (int)sizeof(IN), COMPONENTS);
    for (; x + stride <= stop; x += stride) {
        if (!GOES_DOWN_FIRST)
            prefetch_some(ahead);
#pragma unroll 16
        for (int i = 0; i < stride; i += COMPONENTS)
            STORE(prepare(LOAD(src + x + i)), line + x + i);
    }
#pragma unroll 1
    for (; x < stop; x += COMPONENTS)
        STORE(prepare(LOAD(src + x)), line + x);
    if (x < end)
        STORE(prepare(LOAD(src + pitch - COMPONENTS)), line + pitch - COMPONENTS);
    load_singly(frame, borders, pitch, src, pitch, to, line);
}

/* Each line has a vector to spare before it, into which the last of a row may reach back. */
typedef struct {
    WORK ring[COMPONENTS + SIZE_Z * SPAN * RING_LINE];
    WORK lines[GOES_ALONG_FIRST ? COMPONENTS + 2 * LINE : COMPONENTS];
    WORK columns[GOES_DOWN_FIRST || LAYERS ? RUN * LINE : COMPONENTS];
    WORK *rows[2 * SPAN]; /* Twice round the ring, so that any SPAN rows follow each other. */
    int borders[BORDER_ELEMENTS + 1];
} __attribute__((aligned(64))) workspace;

INLINE void take_in(const clf_frame *frame, global const IN *src, long4 starts, band b, int y,
                    int left, int right, workspace *space, WORK *line, lookahead *ahead) {
#if GOES_ALONG_FIRST
    WORK *loaded = SIZE_X > 1 ? space->lines + COMPONENTS + LEAD : line;
    load_line(frame, space->borders, src, input_row(frame, starts, b, y), left, right,
              loaded - left, ahead);
    if (SIZE_X > 1)
        make_line(loaded - BEFORE_X * CHANNELS, loaded - LEAD + LINE, right - left, line);
#else
#pragma unroll 1
    for (int z = 0; z < SIZE_Z; z++)
        load_line(frame, space->borders, src, input_row_in(frame, starts, b, z - BEFORE_Z, y), left,
                  right, line + z * (SPAN * RING_LINE) + LEAD - left, ahead);
#endif
}

/* Results wait until a row has a burst of them, since memory is slow to take rows in turns. */
#define BURST (256 / OUT_BYTES)

/* Copies made[x] to row[x], for x in [from, to). */
INLINE void send(const OUT *made, int from, int to, bool bypass, global OUT *row) {
    int x = from;
#if CLANG_ON_CPU
    typedef char bytes __attribute__((ext_vector_type(64)));
    typedef bytes loose __attribute__((aligned(1), may_alias));
    const int step = 64 / OUT_BYTES;
    if (bypass && to - from == BURST) {
#pragma unroll
        for (int i = 0; i < BURST; i += step) {
            /* Clang takes the store's alignment from the type of the value. */
            const bytes line = *(const loose *)(made + x + i);
            __builtin_nontemporal_store(line, (global bytes *)(row + x + i));
        }
        return;
    }
#pragma unroll 1
    for (; x + step <= to; x += step)
        *(global loose *)(row + x) = *(const loose *)(made + x);
#endif
    for (; x < to; x++)
        row[x] = made[x];
}

/* Makes elements [left, right) of those of the RUN rows from `y` on that are the band's. */
INLINE void make_rows(const clf_frame *frame, WORK *const *rows, WORK *columns, band b, int y,
                      int left, int right, global OUT *restrict out, lookahead *ahead, bool bypass,
                      NUMBERS char *constants) {
    const long pitch = frame->width * CHANNELS;
    WORK *near[SPAN <= 16 ? SPAN : 1];
#pragma unroll
    for (int i = 0; SPAN <= 16 && i < SPAN; i++)
        near[i] = rows[i];
    view v = {SPAN <= 16 ? near : rows, GOES_ALONG_FIRST ? 0 : LEAD - BEFORE_X * CHANNELS};
#if GOES_DOWN_FIRST
#pragma unroll 1
    for (view down = {v.rows, 0}; down.x < LEAD + right - left + BEFORE_X * CHANNELS;
         down.x += COMPONENTS) {
        work sums[RUN];
        look_further(ahead, down.x, RUN);
        make_columns(down, (NUMBERS REAL *)(constants + frame->numbers), sums);
#pragma unroll
        for (int i = 0; i < RUN; i++)
            STORE(sums[i], columns + i * LINE + down.x);
    }
#elif FOLDS_LAYERS
    make_layers(rows, (NUMBERS REAL *)(constants + frame->numbers), right - left, columns, ahead);
    v.x = 0;
#endif
#if GOES_DOWN_FIRST || FOLDS_LAYERS
    WORK *lines[RUN];
#pragma unroll
    for (int i = 0; i < RUN; i++)
        lines[i] = columns + i * LINE;
    v.rows = lines;
#endif
    for (int from = left; from < right; from += BURST) {
        OUT made[RUN][BURST] __attribute__((aligned(64)));
        const int to = min(from + BURST, right);
#pragma unroll 1
        for (int x = 0; x < to - from; x += COMPONENTS, v.x += COMPONENTS) {
            look_further(ahead, x, RUN);
            WIDE(VALUE) values[RUN];
            make_run(v, (NUMBERS REAL *)(constants + frame->numbers), values);
#pragma unroll
            for (int i = 0; i < RUN; i++)
                STORE(finish(values[i], constants), made[i] + x);
        }
#pragma unroll 1
        for (int i = max(b.first - y, 0); i < min(RUN, b.end - y); i++)
            send(made[i] - from, max(from, 0), to, bypass, out + i * pitch);
    }
}

OUT_OF_LINE void make_parts(STAGE_PARAMETERS, int group) {
#ifdef SPARE_WORKSPACE
    /* It is too large for the stack. On a CPU all address spaces are one. */
    typedef char fails_to_build_if_it_has_no_room[sizeof(workspace) <= SPARE_WORKSPACE ? 1 : -1];
    workspace *space =
        (workspace *)(((size_t)spare + 63) / 64 * 64 + (size_t)group * SPARE_WORKSPACE);
#else
    workspace on_stack, *space = &on_stack;
#endif
    for (int i = 0; i < 2 * SPAN; i++)
        space->rows[i] = space->ring + COMPONENTS + i % SPAN * RING_LINE;
    const int pitch = frame.width * CHANNELS, line = max(64 / OUT_BYTES, COMPONENTS);
    for (int i = 0; i < BORDER_ELEMENTS; i++)
        space->borders[i] =
            input_column(&frame, CHANNELS, (i < BORDER_BEFORE ? i : i + pitch) - BORDER_BEFORE);
    /* Strips start where the output is aligned, if every row is aligned alike. */
    const bool aligns = pitch % line == 0 && frame.bypass;
    const int shift = aligns ? (size_t)(dst + dst_starts.s0) / OUT_BYTES % line : 0;

    EACH_PART_TAKEN(part) {
        const band b = find_band(&frame, part);
        const int left = b.strip * frame.strip_width - shift;
        const int right = min(left + frame.strip_width, pitch);
        int taken = b.start - BEFORE_Y, oldest = 0;
        for (int y = b.start; b.first < b.end && left < right && y < b.end; y += RUN) {
            const long next =
                input_row_in(&frame, src_starts, b, SIZE_Z - 1 - BEFORE_Z, y - BEFORE_Y + SPAN);
            lookahead ahead = look_ahead(&frame, src, next + left - LEAD,
                                         LEAD + right - left + BEFORE_X * CHANNELS, RUN);
#pragma unroll 1
            for (; taken < y - BEFORE_Y + SPAN; taken++)
                take_in(&frame, src, src_starts, b, taken, left, right, space,
                        space->rows[oldest + taken - (y - BEFORE_Y)], &ahead);
            make_rows(&frame, space->rows + oldest, space->columns, b, y, left, right,
                      dst + output_row(&frame, dst_starts, b, y), &ahead, CLANG_ON_X86 && aligns,
                      constants);
            oldest = (oldest + RUN) % SPAN;
        }
    }
    END_BYPASS();
}

kernel __attribute__((reqd_work_group_size(1, 1, 1))) void window(STAGE_PARAMETERS) {
    RETURN_IF_IDLE();
    make_parts(STAGE_ARGUMENTS, get_group_id(0));
}

#endif
