/* Windows on a CPU, in one pass over memory. A work-item goes down a strip, and keeps the rows that
 * it still needs in a ring in the cache: prepared, aligned, and with their borders. */
#if SHAPE == SHAPE_CPU

INLINE void load_singly(const clf_frame *frame, global const IN *row, int from, int to,
                        WORK *line) {
#pragma unroll 1
    for (int x = from; x < to; x++) {
        const int column = input_column(frame, CHANNELS, x);
        line[x] = column < 0 ? 0 : FIRST_LANE(prepare((WIDE(IN))row[column]));
    }
}

/* Sets line[x] for all that the windows of elements [left, right) cover. */
INLINE void load_line(const clf_frame *frame, global const IN *src, long row, int left, int right,
                      WORK *line) {
    if (row < 0) {
        for (int x = left - LEAD; x < right + (SIZE_X - 1 - BEFORE_X) * CHANNELS; x += LANES)
            STORE((work)0, line + x);
        return;
    }
    src += row;
    const int pitch = frame->width * CHANNELS;
    const int from = max(left, 0) - BEFORE_X * CHANNELS;
    const int to = right + (SIZE_X - 1 - BEFORE_X) * CHANNELS, end = min(to, pitch);
    if (pitch < LANES) {
        load_singly(frame, src, from, to, line);
        return;
    }
    int x = left - LEAD;
    if (x < 0) {
        load_singly(frame, src, from, 0, line);
        STORE(prepare(LOAD(src)), line);
        x += (LANES - 1 - x) / LANES * LANES;
    }
#pragma unroll 4
    for (const int stop = min(end, pitch - LANES + 1); x < stop; x += LANES)
        STORE(prepare(LOAD(src + x)), line + x);
    if (x < end)
        STORE(prepare(LOAD(src + pitch - LANES)), line + pitch - LANES);
    load_singly(frame, src, pitch, to, line);
}

/* Each line has a vector to spare before it, into which the last of a row may reach back. */
typedef struct {
    WORK ring[LANES + SIZE_Z * SPAN * RING_LINE];
    WORK lines[IS_SEPARABLE ? LANES + 2 * LINE : LANES];
    WORK *rows[2 * SPAN]; /* Twice round the ring, so that any SPAN rows follow each other. */
} __attribute__((aligned(64))) workspace;

INLINE void take_in(const clf_frame *frame, global const IN *src, long4 starts, band b, int y,
                    int left, int right, workspace *space, WORK *line) {
#if IS_SEPARABLE
    WORK *loaded = SIZE_X > 1 ? space->lines + LANES + LEAD : line;
    load_line(frame, src, input_row(frame, starts, b, y), left, right, loaded - left);
    if (SIZE_X > 1)
        make_line(loaded - BEFORE_X * CHANNELS, loaded - LEAD + LINE, right - left, line);
#else
#pragma unroll 1
    for (int z = 0; z < SIZE_Z; z++)
        load_line(frame, src, input_row_in(frame, starts, b, z - BEFORE_Z, y), left, right,
                  line + z * (SPAN * RING_LINE) + LEAD - left);
#endif
}

/* Makes elements [left, right) of those of the RUN rows from `y` on that are the band's. `next` is
 * where the input that comes after starts: memory fetches it while the core computes. */
INLINE void make_rows(const clf_frame *frame, WORK *const *rows, band b, int y, int left, int right,
                      global OUT *restrict out, size_t next, bool bypass, NUMBERS char *constants) {
    const long pitch = frame->width * CHANNELS;
    const bool is_whole = y >= b.first && y + RUN <= b.end;
    WORK *near[SPAN <= 16 ? SPAN : 1];
#pragma unroll
    for (int i = 0; SPAN <= 16 && i < SPAN; i++)
        near[i] = rows[i];
    view v = {SPAN <= 16 ? near : rows, IS_SEPARABLE ? 0 : LEAD - BEFORE_X * CHANNELS};
    for (int x = left; x < right; x += LANES, v.x += LANES) {
        if ((x - left) * sizeof(IN) % 64 == 0) {
#pragma unroll
            for (int i = 0; i < RUN; i++)
                PREFETCH(next + (i * pitch + x) * sizeof(IN));
        }
        WIDE(VALUE) values[RUN];
        WIDE(OUT) results[RUN];
        make_run(v, (NUMBERS REAL *)(constants + frame->numbers), values);
#pragma unroll
        for (int i = 0; i < RUN; i++)
            results[i] = finish(values[i], constants);
        if (!is_whole || x < 0 || x + LANES > pitch) {
            WIDE(OUT) kept[RUN];
#pragma unroll
            for (int i = 0; i < RUN; i++)
                kept[i] = results[i];
#pragma unroll 1
            for (int i = max(b.first - y, 0); i < min(RUN, b.end - y); i++)
                store_output(out + i * pitch, pitch, x, kept[i]);
        } else if (bypass) {
#pragma unroll
            for (int i = 0; i < RUN; i++)
                STORE_BYPASSING(results[i], out + i * pitch + x);
        } else {
#pragma unroll
            for (int i = 0; i < RUN; i++)
                STORE(results[i], out + i * pitch + x);
        }
    }
}

kernel __attribute__((reqd_work_group_size(1, 1, 1))) void window(STAGE_PARAMETERS) {
    workspace space;
    for (int i = 0; i < 2 * SPAN; i++)
        space.rows[i] = space.ring + LANES + i % SPAN * RING_LINE;
    /* Strips start where the output is aligned, if every row is aligned alike. */
    const int pitch = frame.width * CHANNELS, line = max(64 / OUT_BYTES, LANES);
    const bool aligns = pitch % line == 0 && frame.bypass;
    const int shift = aligns ? (size_t)(dst + dst_starts.s0) / OUT_BYTES % line : 0;

    EACH_PART_TAKEN(part) {
        const band b = find_band(&frame, part);
        int left = b.strip * frame.strip_width - shift;
        const int right = min(left + frame.strip_width, pitch);
        left += max(-left, 0) / LANES * LANES;
        int taken = b.start - BEFORE_Y, oldest = 0;
        for (int y = b.start; b.first < b.end && left < right && y < b.end; y += RUN) {
#pragma unroll 1
            for (; taken < y - BEFORE_Y + SPAN; taken++)
                take_in(&frame, src, src_starts, b, taken, left, right, &space,
                        space.rows[oldest + taken - (y - BEFORE_Y)]);
            const long next = input_row_in(&frame, src_starts, b, SIZE_Z - 1 - BEFORE_Z, taken);
            make_rows(&frame, space.rows + oldest, b, y, left, right,
                      dst + output_row(&frame, dst_starts, b, y), (size_t)src + next * sizeof(IN),
                      CAN_BYPASS && aligns, constants);
            oldest = (oldest + RUN) % SPAN;
        }
    }
    END_BYPASS();
}

#endif
