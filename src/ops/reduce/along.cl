/* Reduces spans of an axis. The data is [outer, length, inner], and a *line* is the `inner` results
 * of one span. Each result takes its elements in an order that only the shape decides.
 *
 * The options are the types IN, OUT, TOTAL and ALSO; WHICH, a clf_statistic; WIDTH, the results
 * that a work-item makes together; and STRANDS. If that is not 1, `inner` is 1, and a span is dealt
 * out to so many strands, which fill a CPU's vectors. With SHORT_ROWS, `inner` is 1 too, and each
 * row is one span that is too short for that. The vectors then go across rows.
 *
 * CHANNELS is the length of such a row, or else `inner`, if that is so small that a CPU gains from
 * knowing it. Otherwise it is 0. */

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif
#pragma OPENCL FP_CONTRACT OFF

#define INLINE static inline __attribute__((always_inline))
#define SLOTS (STRANDS > 1 ? STRANDS : WIDTH)

#define SEEKS_LEAST (WHICH & (CLF_MIN | CLF_ARGMIN))
#define LOCATES (WHICH & (CLF_ARGMIN | CLF_ARGMAX))
#define COMPARES (LOCATES || WHICH & (CLF_MIN | CLF_MAX))

/* From an element to its like in the next result or strand. */
#define STEP (SHORT_ROWS ? count : 1)

/* Vectors are shuffled out of rows of a known length, and otherwise copied together. So are those
 * of pairs, which Clang would gather. */
#define IS_COPIED (SHORT_ROWS && CHANNELS <= 2)

/* A CPU's own prefetching stops at the end of each page, and can't foresee the next row. */
INLINE void prefetch_ahead(global const IN *row, long pitch, int width) {
#if ON_CPU && !SHORT_ROWS && defined(__clang__)
    const long ahead = STRANDS > 1 || pitch == width ? 4096 : 4 * pitch * sizeof(IN);
    for (int at = 0; at < (STRANDS > 1 ? STRANDS : width) * (int)sizeof(IN); at += 64)
        __builtin_prefetch((const void *)((size_t)row + ahead + at));
#endif
}

/* Unless the loads are volatile they become gathers, which are slower. */
INLINE void copy_together(volatile global const IN *first, long step, int width, IN *copies) {
#pragma unroll 8
    for (long j = 0; j < width; j++)
        copies[j] = first[j * step];
}

/* Takes the span's elements a row at a time. Only the last row of strands may be short. */
#define EACH_ELEMENT(k, j, statement)                                                              \
    for (int k = 0; k < count / STRANDS; k++) {                                                    \
        IN copies[IS_COPIED ? WIDTH : 1];                                                          \
        if (IS_COPIED)                                                                             \
            copy_together(first + k, count, width, copies);                                        \
        prefetch_ahead(first + k * pitch, pitch, width);                                           \
        for (int j = 0; j < (STRANDS > 1 ? STRANDS : width); j++) {                                \
            const IN value = IS_COPIED ? copies[j] : first[k * pitch + j * STEP];                  \
            statement                                                                              \
        }                                                                                          \
    }                                                                                              \
    for (int k = count / STRANDS, j = 0; j < count % STRANDS; j++) {                               \
        const IN value = first[k * pitch + j];                                                     \
        statement                                                                                  \
    }

#if COMPARES
/* A NaN wins. */
INLINE bool beats(IN value, IN best) {
    return (SEEKS_LEAST ? value < best : value > best) | (value != value & best == best);
}

INLINE void reduce(global const IN *first, long pitch, int count, int width, long start,
                   global OUT *dst, global ALSO *also) {
    IN best[SLOTS];
    int at[SLOTS];
    for (int j = 0; j < (STRANDS > 1 ? STRANDS : width); j++) {
        best[j] = first[STRANDS > 1 ? 0 : j * STEP];
        at[j] = 0;
    }
    EACH_ELEMENT(k, j, {
        const bool wins = beats(value, best[j]);
        if (LOCATES)
            at[j] = wins ? (STRANDS > 1 ? k * STRANDS + j : k) : at[j];
        best[j] = wins ? value : best[j];
    })
    for (int j = 1; j < STRANDS; j++) {
        const bool wins = beats(best[j], best[0]) | (!beats(best[0], best[j]) & at[j] < at[0]);
        at[0] = wins ? at[j] : at[0];
        best[0] = wins ? best[j] : best[0];
    }
    for (int j = 0; j < width; j++) {
#if LOCATES
        dst[j] = start + at[j];
        if (also)
            also[j] = best[j];
#else
        dst[j] = best[j];
#endif
    }
}
#else
/* A sum of floats keeps its rounding errors apart, by Knuth's two-sum. */
INLINE void add(TOTAL *sum, TOTAL *error, TOTAL value) {
    const TOTAL next = *sum + value, part = next - *sum;
    if (TOTAL_IS_FLOAT)
        *error += (*sum - (next - part)) + (value - part);
    *sum = next;
}

/* Sets `sums` to those of the elements, or of their squared distances from `means`. */
INLINE void add_up(global const IN *first, long pitch, int count, int width, const TOTAL *means,
                   TOTAL *sums) {
    TOTAL errors[SLOTS];
    for (int j = 0; j < (STRANDS > 1 ? STRANDS : width); j++)
        sums[j] = errors[j] = 0;
    EACH_ELEMENT(k, j, {
        const TOTAL distance = means ? (TOTAL)value - means[STRANDS > 1 ? 0 : j] : 0;
        add(&sums[j], &errors[j], means ? distance * distance : (TOTAL)value);
    })
    for (int j = 1; j < STRANDS; j++) {
        add(&sums[0], &errors[0], sums[j]);
        errors[0] += errors[j];
    }
    /* The error of an infinite sum is NaN. */
    for (int j = 0; TOTAL_IS_FLOAT && j < width; j++)
        sums[j] += errors[j] == errors[j] ? errors[j] : 0;
}

INLINE void reduce(global const IN *first, long pitch, int count, int width, long start,
                   global OUT *dst, global ALSO *also) {
    TOTAL sums[SLOTS];
    add_up(first, pitch, count, width, 0, sums);
#if WHICH == CLF_STD
    TOTAL means[SLOTS];
    for (int j = 0; j < width; j++)
        means[j] = sums[j] / count;
    add_up(first, pitch, count, width, means, sums);
    for (int j = 0; j < width; j++) {
        dst[j] = sqrt(sums[j] / count);
        if (also)
            also[j] = means[j];
    }
#else
    for (int j = 0; j < width; j++)
        dst[j] = WHICH == CLF_SUM ? (OUT)sums[j]
                 : TOTAL_IS_FLOAT ? (OUT)(sums[j] / count)
                                  : (OUT)sums[j] / count;
#endif
}
#endif

/* A *piece* is up to WIDTH results of one line, or of short rows. A work-item makes `batch` pieces
 * in a row. */
kernel void along(global const IN *restrict src, long4 panel, global OUT *restrict dst,
                  long4 dst_starts, global ALSO *restrict also, long4 also_starts,
                  clf_along_frame frame) {
#if SHORT_ROWS
    const int count = CHANNELS ? CHANNELS : frame.span;
    const long first = get_global_id(0) * frame.batch * WIDTH;
    for (long row = first; row < min(first + frame.batch * WIDTH, frame.lines); row += WIDTH)
        reduce(src + panel.s0 + row * count, 1, count, min(frame.lines - row, (long)WIDTH), 0,
               dst + dst_starts.s0 + row, HAS_ALSO ? also + also_starts.s0 + row : 0);
#else
    const long pieces = (frame.width + WIDTH - 1) / WIDTH,
               spans = (frame.length + frame.span - 1) / frame.span;
    const long pitch = STRANDS > 1 ? STRANDS : frame.width < frame.inner ? panel.s1 : frame.inner;
    const long origin =
        frame.first_line / spans * frame.length + frame.first_line % spans * frame.span;
    long line = get_global_id(0) * frame.batch / pieces,
         x = get_global_id(0) * frame.batch % pieces * WIDTH;
    long outer = (frame.first_line + line) / spans,
         start = (frame.first_line + line) % spans * frame.span;
    for (long done = 0; done < frame.batch && line < frame.lines; done++) {
        const long made = line * frame.width + x;
        global const IN *first =
            src + panel.s0 + (outer * frame.length + start - origin) * frame.inner + x;
        const int count = min(frame.span, frame.length - start);
        global ALSO *second = HAS_ALSO ? also + also_starts.s0 + made : 0;
        if (CHANNELS && frame.width == CHANNELS)
            reduce(first, CHANNELS, count, CHANNELS, start, dst + dst_starts.s0 + made, second);
        else
            reduce(first, pitch, count, WIDTH > 1 ? min(frame.width - x, (long)WIDTH) : 1, start,
                   dst + dst_starts.s0 + made, second);
        x += WIDTH;
        if (x < frame.width)
            continue;
        x = 0;
        line++;
        start += frame.span;
        outer += start >= frame.length;
        start = start >= frame.length ? 0 : start;
    }
#endif
}
