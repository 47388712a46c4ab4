/* The Gaussian for CPUs, in one pass over memory. One build serves every sigma.
 *
 * A work-item takes a band of a strip, a row of squares at a time. It blurs each square down its
 * columns and transposes it, so that blurring along the rows is the same sum of aligned vectors,
 * and then transposes the result back. The input rows that are still needed wait in the cache, in
 * one ring for each column of squares. */
#if SHAPE == SHAPE_CPU

INLINE int ring_index(int i, int size) {
    return i < 0 ? i + size : i >= size ? i - size : i;
}

/* Makes RUN sums, `stride` apart both in `sums` and in the ring `values`, the first centred on
 * values[centre]. The two sides of the window slide apart in registers, so that each step takes two
 * loads for all the sums. */
INLINE void blur_run(const vec *values, int size, int centre, int stride, NUMBERS REAL *weights,
                     int radius, vec *sums) {
    vec sum[RUN], before[RUN], after[RUN];
    int low = centre, high = centre;
#pragma unroll
    for (int i = 0; i < RUN; i++) {
        high = ring_index(centre + i * stride, size);
        before[i] = after[i] = values[high];
        sum[i] = weights[0] * before[i];
    }
    /* Written out for each turn, so that the registers rotate by name and nothing is moved. */
#define STEP(turn)                                                                                 \
    if (++k > radius)                                                                              \
        break;                                                                                     \
    low = low < stride ? low - stride + size : low - stride;                                       \
    high = high + stride >= size ? high + stride - size : high + stride;                           \
    before[RUN - 1 - (turn)] = values[low];                                                        \
    after[turn] = values[high];                                                                    \
    add_pairs(sum, weights[k], before, after, turn)
    for (int k = 0;;) {
        STEP(0);
        STEP(1);
        STEP(2);
        STEP(3);
#if RUN == 8
        STEP(4);
        STEP(5);
        STEP(6);
        STEP(7);
#endif
    }
#undef STEP
#pragma unroll
    for (int i = 0; i < RUN; i++)
        sums[i * stride] = sum[i];
}

/* A work-item's strip, and its parts of the workspace. */
typedef struct {
    int left, width;
    int margin; /* Columns on each side of the strip. */
    int ring_rows;
    vec *rings;   /* The ring for column `at` starts at rings[at / COMPONENTS * ring_rows]. */
    vec *columns; /* Blurred downward: a vector for each column, margins included. */
    vec *sums;    /* COMPONENTS pixels of every channel. */
    lookahead next;
} strip;

/* Puts the COMPONENTS rows from `y` on into the rings at `newest`. If they complete a window, blurs
 * the rows a radius above them into `columns`. */
INLINE void blur_down(const clf_frame *frame, global const IN *src, long4 src_starts, band b,
                      strip *s, int y, int newest, NUMBERS REAL *weights) {
    long rows[COMPONENTS];
    bool has_constant_rows = false;
    for (int i = 0; i < COMPONENTS; i++) {
        rows[i] = input_row(frame, src_starts, b, y + i);
        has_constant_rows |= rows[i] < 0;
    }
    s->next = look_ahead(frame, src,
                         input_row(frame, src_starts, b, y + COMPONENTS) + s->left - s->margin,
                         s->width + 2 * s->margin, COMPONENTS);
    vec *ring = s->rings;
    for (int at = 0; at < s->width + 2 * s->margin; at += COMPONENTS, ring += s->ring_rows) {
        load_square(frame, src, rows, has_constant_rows, s->left - s->margin + at, HALF,
                    ring + newest);
        if (y - frame->radius_y < b.first)
            continue;
#pragma unroll 1
        for (int run = 0; run < COMPONENTS; run += RUN) {
            prefetch_some(&s->next);
            blur_run(ring, s->ring_rows, ring_index(newest - frame->radius_y + run, s->ring_rows),
                     1, weights, frame->radius_y, s->sums + run);
        }
        transpose(s->sums, s->columns + at);
    }
}

INLINE void blur_along(const clf_frame *frame, strip *s, NUMBERS REAL *weights, global OUT *out,
                       int rows, bool bypass, NUMBERS char *constants) {
    const int channels = frame->channels;
    for (int at = 0; at < s->width; at += COMPONENTS * channels) {
        for (int run = 0; run < COMPONENTS * channels; run += RUN * channels)
#pragma unroll 1
            for (int first = run; first < run + channels; first++) {
                prefetch_some(&s->next);
                blur_run(s->columns, INT_MAX, s->margin + at + first, channels, weights,
                         frame->radius_x, s->sums + first);
            }
        for (int x = at; x < min(at + COMPONENTS * channels, s->width); x += COMPONENTS)
            store_columns(out, frame->width * channels, rows, s->left + x, bypass, s->sums + x - at,
                          constants);
    }
}

INLINE void blur_band(const clf_frame *frame, global const IN *src, long4 src_starts,
                      global OUT *dst, long4 dst_starts, NUMBERS char *constants, band b,
                      vec *workspace) {
    const int pitch = frame->width * frame->channels;
    /* Strips start where the output is aligned, if every row is aligned alike. */
    const bool aligns = pitch % COMPONENTS == 0;
    const int shift = aligns ? (size_t)(dst + dst_starts.s0) / OUT_BYTES % COMPONENTS : 0;
    /* A square's rows are too many to have a part of a line waiting for each. */
    const bool bypass = CAN_BYPASS && OUT_BYTES * COMPONENTS == 64 && aligns && frame->bypass;
    NUMBERS REAL *weights = (NUMBERS REAL *)(constants + frame->numbers);

    strip s;
    s.left = b.strip * frame->strip_width - shift;
    s.width = min(frame->strip_width, pitch - s.left);
    s.margin = (frame->radius_x * frame->channels + COMPONENTS - 1) / COMPONENTS * COMPONENTS;
    s.ring_rows = (2 * frame->radius_y + COMPONENTS - 1) / COMPONENTS * COMPONENTS + COMPONENTS;
    s.sums = workspace;
    s.columns = s.sums + COMPONENTS * frame->channels;
    s.rings = s.columns + frame->strip_width + 2 * s.margin;
    if (b.first >= b.end || s.width <= 0)
        return;

    for (int y = b.first + COMPONENTS - s.ring_rows, newest = 0; y < b.end; y += COMPONENTS) {
        blur_down(frame, src, src_starts, b, &s, y + frame->radius_y, newest, weights);
        if (y >= b.first)
            blur_along(frame, &s, weights + frame->radius_y + 1,
                       dst + output_row(frame, dst_starts, b, y), b.end - y, bypass, constants);
        newest = ring_index(newest + COMPONENTS, s.ring_rows);
    }
}

OUT_OF_LINE void make_parts(STAGE_PARAMETERS) {
    vec workspace[WORKSPACE_BYTES / sizeof(vec)];
    EACH_PART_TAKEN(part) {
        blur_band(&frame, src, src_starts, dst, dst_starts, constants, find_band(&frame, part),
                  workspace);
    }
    END_BYPASS();
}

kernel __attribute__((reqd_work_group_size(1, 1, 1))) void gaussian(STAGE_PARAMETERS) {
    RETURN_IF_IDLE();
    make_parts(STAGE_ARGUMENTS);
}

#endif
