/* A footprint's layers on a CPU, from the rows of the ring. */
#if FOLDS_LAYERS && SHAPE == SHAPE_CPU

/* The elements of a line that the windows of `width` results cover. */
#define COVERED(width) (LEAD + (width) + (SIZE_X - 1 - BEFORE_X) * CHANNELS)

/* A short stretch of the lines of all the layers may fit the first cache. */
#define STRETCH (8 * COMPONENTS)
#define TILE_LINE (LINE - STRIP - COMPONENTS + STRETCH)

#if defined(ALL_LAYERS) && LAYERS * RUN * TILE_LINE * WORK_BYTES <= TILE_BYTES

/* As straight code, the layers go twice over each stretch: once to make all their lines, and once
 * to take those. The lines and then the results stay in registers, and RUN rows share their loads.
 */
INLINE void make_layers(WORK *const *rows, NUMBERS REAL *weights, int width, WORK *results,
                        lookahead *ahead) {
    WORK tile[LAYERS][RUN][TILE_LINE] __attribute__((aligned(64)));
#pragma unroll 1
    for (int from = 0; from < width; from += STRETCH) {
        const int count = min(width - from, STRETCH);
        work folded[RUN];
#pragma unroll 1
        for (int at = 0; at < COVERED(count); at += COMPONENTS) {
            const view v = {rows, from + at};
            int done = 0;
#define START_NEST() EACH(i, RUN) folded[i] = NEUTRAL
#define ADD_ROW(z, y) EACH(i, RUN) folded[i] = fold(folded[i], AT(v, z, y + i, 0))
#define SHARE_LINE()                                                                               \
    EACH(i, RUN) STORE(folded[i], tile[done][i] + at);                                             \
    done++
#define TAKE_COLUMN(x)
            ALL_LAYERS
#undef START_NEST
#undef ADD_ROW
#undef SHARE_LINE
#undef TAKE_COLUMN
        }
#pragma unroll 1
        for (int at = 0; at < count; at += COMPONENTS) {
            int own = -1;
            look_further(ahead, at, RUN);
            EACH(i, RUN) folded[i] = NEUTRAL;
#define START_NEST()
#define ADD_ROW(z, y)
#define SHARE_LINE() own++
#define TAKE_COLUMN(x)                                                                             \
    EACH(i, RUN)                                                                                   \
    folded[i] = fold(folded[i], LOAD(tile[own][i] + LEAD + at + (x - BEFORE_X) * CHANNELS))
            ALL_LAYERS
            EACH(i, RUN) STORE(folded[i], results + i * LINE + from + at);
        }
    }
}

#else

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

/* From the table, each layer goes along a whole line in turn. */
INLINE void make_layers(WORK *const *rows, NUMBERS REAL *weights, int width, WORK *results,
                        lookahead *ahead) {
    WORK lines[RUN][LINE] __attribute__((aligned(64)));
    NUMBERS layer *own = first_layer(weights);
#pragma unroll 1
    for (int done = 0; done < LAYERS; done++, own = next_layer(own)) {
#pragma unroll 1
        for (int i = 0; i < RUN; i++) {
            prefetch_some(ahead);
            fold_line(own, rows + i, 0, own->starts_nest, COVERED(width), lines[i]);
            fold_line(own, rows, lines[i] + LEAD - BEFORE_X * CHANNELS, !done, width,
                      results + i * LINE);
        }
    }
}

#endif

INLINE void make_run(view v, NUMBERS REAL *weights, WIDE(VALUE) results[RUN]) {
#pragma unroll
    for (int i = 0; i < RUN; i++)
        results[i] = restore(AT(v, 0, i, 0));
}

#endif
