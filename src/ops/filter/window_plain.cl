/* Windows of any size on any device. Each work-item makes one column of a run, straight from the
 * input. */
#if SHAPE == SHAPE_PLAIN

/* Unrolled code that applied the border to each element would be slow to compile. */
#define IS_SMALL (SIZE_Z * SIZE_Y * SIZE_X <= 256)

INLINE long row_of(view v, int z, int y) {
    return input_row_in(v.frame, v.starts, v.b, z - BEFORE_Z, v.b.start + y - BEFORE_Y);
}

INLINE int column_of(view v, int x) {
    return input_column(v.frame, CHANNELS, v.x + (x - BEFORE_X) * CHANNELS);
}

INLINE work look_up(view v, int z, int y, int x) {
    return IS_SMALL ? load_tap(v.frame, v.src, v.rows[z * SPAN + y], v.columns[x])
                    : load_tap(v.frame, v.src, row_of(v, z, y), column_of(v, x));
}

kernel void window(STAGE_PARAMETERS) {
    RETURN_IF_IDLE();
    long rows[IS_SMALL ? SIZE_Z * SPAN : 1];
    int columns[IS_SMALL ? SIZE_X : 1];
    int x;
    const band b = find_own_band(&frame, &x);
    const view v = {&frame, src, src_starts, b, x, rows, columns};
    if (b.first >= b.end || v.x >= frame.width * CHANNELS)
        return;
#pragma unroll 1
    for (int i = 0; IS_SMALL && i < SIZE_Z * SPAN; i++)
        rows[i] = row_of(v, i / SPAN, i % SPAN);
#pragma unroll 1
    for (int i = 0; IS_SMALL && i < SIZE_X; i++)
        columns[i] = column_of(v, i);
    VALUE values[RUN];
    make_run(v, (NUMBERS REAL *)(constants + frame.numbers), values);
#pragma unroll
    for (int i = 0; i < RUN; i++)
        if (b.start + i >= b.first && b.start + i < b.end)
            dst[output_row(&frame, dst_starts, b, b.start + i) + x] = finish(values[i], constants);
}

#endif
