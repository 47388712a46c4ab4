/* Box, erode and dilate, which `fold` a window of one plane in any grouping. Sums depend on the
 * grouping, and that follows a row's place in its run, so runs are anchored to the plane. */

/* Folds TAP(first) to TAP(end - 1) into `result`. A sum of thousands would drift if it took them
 * one by one, so each batch is folded by itself first. */
#define BATCH 64
#define FOLD_TAPS(result, first, end, TAP)                                                         \
    for (int from = first; from < (end); from += BATCH) {                                          \
        work batch = TAP(from);                                                                    \
        UNROLL_SOME                                                                                \
        for (int at = from + 1;                                                                    \
             at <                                                                                  \
             ((end) - (first) > BATCH ? (from + BATCH < (end) ? from + BATCH : (end)) : (end));    \
             at++)                                                                                 \
            batch = fold(batch, TAP(at));                                                          \
        result = fold(result, batch);                                                              \
    }

#if SHAPE == SHAPE_CPU
/* Folds `count` vectors, `stride` pixels apart. */
INLINE work fold_along(const WORK *first, int count, int stride) {
    work result = LOAD(first);
#pragma unroll 16
    for (int i = 1; i < count; i++)
        result = fold(result, LOAD(first + i * stride * CHANNELS));
    return result;
}

/* A long window is made of pieces of PIECE pixels, each of which serves many windows. */
INLINE void make_line(const WORK *line, WORK *room, int width, WORK *results) {
    const int pieces = SIZE_X / PIECE, rest = SIZE_X % PIECE;
    for (int x = 0; PIECE > 1 && x < width + (pieces - 1) * PIECE * CHANNELS; x += LANES)
        STORE(fold_along(line + x, PIECE, 1), room + x);
#pragma unroll 2
    for (int x = 0; x < width; x += LANES) {
        work result = fold_along((PIECE > 1 ? room : line) + x, pieces, PIECE);
        if (rest)
            result = fold(result, fold_along(line + x + pieces * PIECE * CHANNELS, rest, 1));
        STORE(result, results + x);
    }
}

#define fold_row(v, y) AT(v, 0, y, 0)
#else
INLINE work fold_row(view v, int y) {
    work result = AT(v, 0, y, 0);
#define TAP(x) AT(v, 0, y, x)
    FOLD_TAPS(result, 1, SIZE_X, TAP)
#undef TAP
    return result;
}
#endif

/* So many windows have rows in common, which are folded once. */
#define MOST_SHARING (SIZE_Y >= 16 ? 16 : SIZE_Y >= 8 ? 8 : SIZE_Y >= 4 ? 4 : SIZE_Y >= 2 ? 2 : 1)
#define SHARING (RUN < MOST_SHARING ? RUN : MOST_SHARING)

INLINE void make_run(view v, NUMBERS REAL *weights, WIDE(VALUE) results[RUN]) {
#pragma unroll
    for (int top = 0; top < RUN; top += SHARING) {
        work upper[SHARING], lower;
        upper[SHARING - 1] = fold_row(v, top + SHARING - 1);
#define TAP(y) fold_row(v, top + (y))
        FOLD_TAPS(upper[SHARING - 1], SHARING, SIZE_Y, TAP)
#undef TAP
#pragma unroll
        for (int i = SHARING - 2; i >= 0; i--)
            upper[i] = fold(upper[i + 1], fold_row(v, top + i));
        results[top] = restore(upper[0]);
#pragma unroll
        for (int i = 1; i < SHARING; i++) {
            const work row = fold_row(v, top + SIZE_Y - 1 + i);
            lower = i == 1 ? row : fold(lower, row);
            results[top + i] = restore(fold(upper[i], lower));
        }
    }
}
