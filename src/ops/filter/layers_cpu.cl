/* A footprint's layers on a CPU, along one line of the ring at a time. */
#if FOLDS_LAYERS && SHAPE == SHAPE_CPU

/* So many vectors share the cost of reading the table. */
#define BUNCH 4

/* Folds `count` vectors from element `x` on into `to`: of the layer's rows, or if there are no
 * `rows`, of the line as each of its columns sees it. */
INLINE void fold_bunch(NUMBERS layer *own, WORK *const *rows, const WORK *line, bool starts, int x,
                       int count, WORK *to) {
    work folded[BUNCH];
#pragma unroll
    for (int i = 0; i < count; i++)
        folded[i] = starts ? (work)NEUTRAL : LOAD(to + x + i * COMPONENTS);
    NUMBERS int *places = line ? columns_of(own) : rows_of(own);
#pragma unroll 1
    for (int left = line ? own->columns : own->rows; left; left--, places += line ? 1 : 2) {
        const WORK *from =
            line ? line + places[0] * CHANNELS : rows[places[1]] + places[0] * (SPAN * RING_LINE);
#pragma unroll
        for (int i = 0; i < count; i++)
            folded[i] = fold(folded[i], LOAD(from + x + i * COMPONENTS));
    }
#pragma unroll
    for (int i = 0; i < count; i++)
        STORE(folded[i], to + x + i * COMPONENTS);
}

INLINE void fold_line(NUMBERS layer *own, WORK *const *rows, const WORK *line, bool starts,
                      int width, WORK *to) {
    int x = 0;
#pragma unroll 1
    for (; x + (BUNCH - 1) * COMPONENTS < width; x += BUNCH * COMPONENTS)
        fold_bunch(own, rows, line, starts, x, BUNCH, to);
#pragma unroll 1
    for (; x < width; x += COMPONENTS)
        fold_bunch(own, rows, line, starts, x, 1, to);
}

INLINE void make_layers(WORK *const *rows, NUMBERS REAL *weights, int width, WORK *room,
                        WORK *results, lookahead *ahead) {
    NUMBERS layer *own = first_layer(weights);
#pragma unroll 1
    for (int done = 0; done < LAYERS; done++, own = next_layer(own)) {
        prefetch_some(ahead);
        fold_line(own, rows, 0, own->starts_nest, LEAD + width + (SIZE_X - 1 - BEFORE_X) * CHANNELS,
                  room);
        fold_line(own, rows, room + LEAD - BEFORE_X * CHANNELS, !done, width, results);
    }
}

INLINE void make_run(view v, NUMBERS REAL *weights, WIDE(VALUE) results[RUN]) {
#pragma unroll
    for (int i = 0; i < RUN; i++)
        results[i] = restore(AT(v, 0, i, 0));
}

#endif
