/* For CPU kernels: moving squares of COMPONENTS by COMPONENTS elements, held as COMPONENTS vectors.
 */
#if SHAPE == SHAPE_CPU

DEFINE_TRANSPOSE(transpose, REAL)

/* Loads the square at element `x` of `rows`, which come from input_row, multiplied by `scale`. */
INLINE void load_square(const clf_frame *frame, global const IN *src, const long rows[COMPONENTS],
                        bool has_constant_rows, int x, REAL scale, vec *square) {
    if (has_constant_rows || x < 0 || x + COMPONENTS > frame->width * frame->channels) {
#pragma unroll 1
        for (int i = 0; i < COMPONENTS; i++)
            square[i] = scale * CONVERT(load_input(frame, src, rows[i], x), REAL);
        return;
    }
#pragma unroll
    for (int i = 0; i < COMPONENTS; i++)
        square[i] = scale * CONVERT(LOAD(src + rows[i] + x), REAL);
}

/* Stores the transpose of `columns` at element `x` of the first `rows` rows of `out`. */
INLINE void store_columns(global OUT *out, int pitch, int rows, int x, bool bypass, vec *columns,
                          NUMBERS char *constants) {
    if (rows < COMPONENTS || x < 0 || x + COMPONENTS > pitch) {
        transpose(columns, columns);
#pragma unroll 1
        for (int i = 0; i < min(rows, COMPONENTS); i++)
            store_output(out + (long)i * pitch, pitch, x, finish(columns[i], constants));
        return;
    }
    vec square[COMPONENTS];
    transpose(columns, square);
    if (bypass) {
#pragma unroll
        for (int i = 0; i < COMPONENTS; i++)
            STORE_BYPASSING(finish(square[i], constants), out + (long)i * pitch + x);
    } else {
#pragma unroll
        for (int i = 0; i < COMPONENTS; i++)
            STORE(finish(square[i], constants), out + (long)i * pitch + x);
    }
}

#endif
