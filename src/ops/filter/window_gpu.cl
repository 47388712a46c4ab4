/* Windows on a GPU. A work-group puts ROWS rows of a strip in local memory, prepared and with their
 * halo, and each work-item then makes one column. */
#if SHAPE == SHAPE_GPU && !FOLDS_APART

#define LINES (SIZE_Z * DEPTH)

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void window(STAGE_PARAMETERS) {
    local long rows[LINES];
    local WORK tile[LINES * LINE];
    const int item = get_local_id(0), pitch = frame.width * CHANNELS;
    const band b = find_band(&frame, get_group_id(0));
    const int left = b.strip * GROUP, from = left - BEFORE_X * CHANNELS;

    /* An empty band takes the constant: PoCL 3 miscompiles early returns in a kernel with barriers.
     */
    for (int i = item; i < LINES; i += GROUP)
        rows[i] = b.first < b.end ? input_row_in(&frame, src_starts, b, i / DEPTH - BEFORE_Z,
                                                 b.start - BEFORE_Y + i % DEPTH)
                                  : -1;
    barrier(CLK_LOCAL_MEM_FENCE);

    const int column = input_column(&frame, CHANNELS, from + item);
    if (SIZE_Z == 1 && is_regular(&frame, b, ROWS) && column >= 0) {
        global const IN *at = src + rows[0] + column;
#pragma unroll 24
        for (int i = 0; i < LINES; i++, at += pitch)
            tile[i * LINE + item] = prepare(*at);
    } else {
#pragma unroll 8
        for (int i = 0; i < LINES; i++)
            tile[i * LINE + item] = load_tap(&frame, src, rows[i], column);
    }
#if HALO
    for (int i = item; i < LINES * HALO; i += GROUP) {
        const int x = GROUP + i % HALO;
        tile[i / HALO * LINE + x] =
            load_tap(&frame, src, rows[i / HALO], input_column(&frame, CHANNELS, from + x));
    }
#endif
    barrier(CLK_LOCAL_MEM_FENCE);

    const int first = b.first - b.start, end = left + item < pitch ? b.end - b.start : 0;
    global OUT *out = dst + output_row(&frame, dst_starts, b, b.start) + left + item;
#pragma unroll 1
    for (int y = 0; y < end; y += RUN) {
        VALUE values[RUN];
        make_run(tile + y * LINE + item, (NUMBERS REAL *)(constants + frame.numbers), values);
#pragma unroll
        for (int i = 0; i < RUN; i++, out += pitch)
            if (y + i >= first && y + i < end)
                *out = finish(values[i], constants);
    }
}

#endif
