/* Windows of any size on any device. Each work-item makes one run, straight from the input. */
#if SHAPE == SHAPE_PLAIN

INLINE work look_up(view v, int z, int y, int x) {
    const long row = input_row_in(v.frame, v.starts, v.b, z - BEFORE_Z, v.b.start + y - BEFORE_Y);
    const int column = input_column(v.frame, CHANNELS, v.x + (x - BEFORE_X) * CHANNELS);
    return row < 0 || column < 0 ? 0 : prepare(v.src[row + column]);
}

kernel void window(STAGE_PARAMETERS) {
    const band b = find_band(&frame, get_group_id(0));
    const view v = {&frame, src, src_starts, b, b.strip * frame.strip_width + get_local_id(0)};
    if (b.first >= b.end || v.x >= frame.width * CHANNELS)
        return;
    VALUE values[RUN];
    make_run(v, (NUMBERS REAL *)(constants + frame.numbers), values);
#pragma unroll
    for (int i = 0; i < RUN; i++)
        if (b.start + i >= b.first && b.start + i < b.end)
            dst[output_row(&frame, dst_starts, b, b.start + i) + v.x] =
                finish(values[i], constants);
}

#endif
