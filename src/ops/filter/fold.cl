/* Box, erode and dilate, which `fold` a window of one plane in any grouping. Sums depend on the
 * grouping, and that follows a row's place in its run, so runs are anchored to the plane. */

/* Folds TAP(base + first) to TAP(base + end - 1) into `result`. A sum of thousands would drift if
 * it took them one by one, so each batch is folded by itself first. */
#define BATCH 64
#define FOLD_TAPS(result, base, first, end, TAP)                                                   \
    for (int from = first; from < (end); from += BATCH) {                                          \
        work batch = TAP((base) + from);                                                           \
        UNROLL_SOME                                                                                \
        for (int at = from + 1;                                                                    \
             at <                                                                                  \
             ((end) - (first) > BATCH ? (from + BATCH < (end) ? from + BATCH : (end)) : (end));    \
             at++)                                                                                 \
            batch = fold(batch, TAP((base) + at));                                                 \
        result = fold(result, batch);                                                              \
    }

/* So many windows of that size have taps in common, which are folded once. */
#define MOST_SHARING(size) (size >= 16 ? 16 : size >= 8 ? 8 : size >= 4 ? 4 : size >= 2 ? 2 : 1)
#define SHARING(size) (RUN < MOST_SHARING(size) ? RUN : MOST_SHARING(size))

/* Folds RUN windows, each of which starts a tap after the last. NVIDIA's compiler keeps `results`
 * in registers only if the bounds are literal, so this is no function. */
#define UNROLL_ALL _Pragma("unroll")
#define FOLD_RUN(results, size, TAP)                                                               \
    UNROLL_ALL                                                                                     \
    for (int top = 0; top < RUN; top += SHARING(size)) {                                           \
        work upper = TAP(top + SHARING(size) - 1), lower;                                          \
        FOLD_TAPS(upper, top, SHARING(size), size, TAP)                                            \
        results[top + SHARING(size) - 1] = upper;                                                  \
        UNROLL_ALL                                                                                 \
        for (int i = SHARING(size) - 2; i >= 0; i--)                                               \
            results[top + i] = upper = fold(upper, TAP(top + i));                                  \
        UNROLL_ALL                                                                                 \
        for (int i = 1; i < SHARING(size); i++) {                                                  \
            const work next = TAP(top + size - 1 + i);                                             \
            lower = i == 1 ? next : fold(lower, next);                                             \
            results[top + i] = fold(results[top + i], lower);                                      \
        }                                                                                          \
    }

#if SHAPE == SHAPE_CPU
/* Folds `count` vectors, `stride` pixels apart. */
INLINE work fold_along(const WORK *first, int count, int stride) {
    work result = LOAD(first);
#pragma unroll 16
    for (int i = 1; i < count; i++)
        result = fold(result, LOAD(first + i * stride * PIXEL));
    return result;
}

/* A long window is made of pieces of PIECE pixels, each of which serves many windows. */
INLINE void make_line(const WORK *line, WORK *room, int width, WORK *results) {
    const int pieces = SIZE_X / PIECE, rest = SIZE_X % PIECE;
    for (int x = 0; PIECE > 1 && x < width + (pieces - 1) * PIECE * PIXEL; x += COMPONENTS)
        STORE(fold_along(line + x, PIECE, 1), room + x);
#pragma unroll 2
    for (int x = 0; x < width; x += COMPONENTS) {
        work result = fold_along((PIECE > 1 ? room : line) + x, pieces, PIECE);
        if (rest)
            result = fold(result, fold_along(line + x + pieces * PIECE * PIXEL, rest, 1));
        STORE(result, results + x);
    }
}

#define fold_row(v, y) AT(v, 0, y, 0)
#elif !FOLDS_APART
INLINE work fold_row(view v, int y) {
    work result = AT(v, 0, y, 0);
#define TAP(x) AT(v, 0, y, x)
    FOLD_TAPS(result, 0, 1, SIZE_X, TAP)
#undef TAP
    return result;
}
#endif

#if !FOLDS_APART
INLINE void make_run(view v, NUMBERS REAL *weights, WIDE(VALUE) results[RUN]) {
    work folded[RUN];
#define TAP(y) fold_row(v, y)
    FOLD_RUN(folded, SIZE_Y, TAP)
#undef TAP
#pragma unroll
    for (int i = 0; i < RUN; i++)
        results[i] = restore(folded[i]);
}
#endif
