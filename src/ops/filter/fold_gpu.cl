/* Wide folds on a GPU. A work-group first folds RUN rows of a strip down each column, from the
 * input into local memory, and then along each row. Both ways, a work-item makes RUN windows that
 * share their middle, so the work hardly grows with the window. Strips are whole runs. */
#if FOLDS_APART && !IS_LONG

/* An odd number of words from one row to the next puts a column's elements in different banks. */
#define IN_WORD (WORK_BYTES < 4 ? 4 / WORK_BYTES : 1)
#define LINE (STRIP + (SIZE_X - 1) * CHANNELS)
#define TILE_PITCH (((LINE + IN_WORD - 1) / IN_WORD | 1) * IN_WORD)

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void window(STAGE_PARAMETERS) {
    /* Otherwise the compiler would keep all of these in registers, between rounds of columns. */
    volatile local long rows[SPAN];
    local WORK tile[RUN * TILE_PITCH];
    const int item = get_local_id(0), pitch = frame.width * CHANNELS;
    const band b = find_band(&frame, get_group_id(0));
    const int left = b.strip * STRIP;
    work folded[RUN];

    /* An empty band takes the constant: PoCL 3 miscompiles early returns in a kernel with barriers.
     */
    for (int i = item; i < SPAN; i += GROUP)
        rows[i] = b.first < b.end ? input_row(&frame, src_starts, b, b.start - BEFORE_Y + i) : -1;
    barrier(CLK_LOCAL_MEM_FENCE);

#pragma unroll 1
    for (int done = 0; done < LINE; done += GROUP) {
        const int x = done + item;
        if (x >= LINE)
            break;
        const int column = input_column(&frame, CHANNELS, left - BEFORE_X * CHANNELS + x);
        work taps[SPAN];
        if (is_regular(&frame, b, RUN) && column >= 0) {
            global const IN *at = src + rows[0] + column;
#pragma unroll
            for (int i = 0; i < SPAN; i++, at += pitch)
                taps[i] = prepare(*at);
        } else {
#pragma unroll
            for (int i = 0; i < SPAN; i++)
                taps[i] = load_tap(&frame, src, rows[i], column);
        }
#define TAP(y) taps[y]
        FOLD_RUN(folded, SIZE_Y, TAP)
#undef TAP
#pragma unroll
        for (int i = 0; i < RUN; i++)
            tile[i * TILE_PITCH + x] = folded[i];
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    /* Work-items past the strip repeat its last run, and store nothing. */
    const int run = min(item, STRIP - 1) / RUN;
    local WORK *line =
        tile + item % RUN * TILE_PITCH + run / CHANNELS * RUN * CHANNELS + run % CHANNELS;
#define TAP(x) line[(x)*CHANNELS]
    FOLD_RUN(folded, SIZE_X, TAP)
#undef TAP
    barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
    for (int i = 0; i < RUN; i++)
        if (item < STRIP)
            line[i * CHANNELS] = folded[i];
    barrier(CLK_LOCAL_MEM_FENCE);

    const int first = b.first - b.start;
    const int end = item < STRIP && left + item < pitch ? b.end - b.start : 0;
    global OUT *out = dst + output_row(&frame, dst_starts, b, b.start) + left + item;
#pragma unroll
    for (int y = 0; y < RUN; y++, out += pitch)
        if (y >= first && y < end)
            *out = finish(restore(tile[y * TILE_PITCH + item]), constants);
}

#endif
