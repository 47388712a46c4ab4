/* Folds on a GPU along one axis, for windows too long for the other kernels' tiles. A work-item
 * makes RUN windows that share their middle. A work-group has LANES items across its strip. */
#if IS_LONG

#if SIZE_X == 1
/* The taps come straight from the input. A work-group is a few runs, one below the other, so that
 * they share their rows in the cache. */
kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void window(STAGE_PARAMETERS) {
    const int pitch = frame.width * CHANNELS;
    band b = find_band(&frame, get_group_id(0));
    const int x = b.strip * LANES + get_local_id(0) % LANES;
    b.start += get_local_id(0) / LANES * RUN;
    b.first = max(b.first, b.start);
    b.end = min(b.end, b.start + RUN);
    if (b.first >= b.end || x >= pitch)
        return;
    work folded[RUN];
    if (is_regular(&frame, b, RUN)) {
        global const IN *first = src + input_row(&frame, src_starts, b, b.start - BEFORE_Y) + x;
#define TAP(y) prepare(first[(long)(y)*pitch])
        FOLD_RUN(folded, SIZE_Y, TAP)
#undef TAP
    } else {
#define TAP(y) load_tap(&frame, src, input_row(&frame, src_starts, b, b.start - BEFORE_Y + (y)), x)
        FOLD_RUN(folded, SIZE_Y, TAP)
#undef TAP
    }
    global OUT *out = dst + output_row(&frame, dst_starts, b, b.start) + x;
#pragma unroll
    for (int y = 0; y < RUN; y++, out += pitch)
        if (b.start + y >= b.first && b.start + y < b.end)
            *out = finish(restore(folded[y]), constants);
}

#else
/* Each row of the band has a line in local memory. A gap after every 32 elements puts the items'
 * runs in different banks. */
#define SEGMENTS (STRIP / RUN)
#define SPREAD(i) ((i) + ((i) >> 5))

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void window(STAGE_PARAMETERS) {
    local WORK lines[GROUP / LANES][SPREAD(STRIP + HALO)];
    const int lane = get_local_id(0) % LANES, pitch = frame.width * CHANNELS;
    const band b = find_band(&frame, get_group_id(0));
    const int left = b.strip * STRIP, y = b.first + get_local_id(0) / LANES;
    local WORK *line = lines[get_local_id(0) / LANES];

    /* Items with no row take the constant, and store nothing: PoCL 3 miscompiles early returns in a
     * kernel with barriers. */
    const long row = y < b.end ? input_row(&frame, src_starts, b, y) : -1;
#pragma unroll 4
    for (int i = lane; i < STRIP + HALO; i += LANES)
        line[SPREAD(i)] = load_tap(&frame, src, row,
                                   input_column(&frame, CHANNELS, left - BEFORE_X * CHANNELS + i));
    barrier(CLK_LOCAL_MEM_FENCE);

    const int segment = min(lane, SEGMENTS - 1);
    const int start = segment / CHANNELS * (RUN * CHANNELS) + segment % CHANNELS;
    work folded[RUN];
#define TAP(x) line[SPREAD(start + (x)*CHANNELS)]
    FOLD_RUN(folded, SIZE_X, TAP)
    barrier(CLK_LOCAL_MEM_FENCE);

    /* The results go back through local memory, so that neighbouring work-items store neighbours.
     */
#pragma unroll
    for (int i = 0; i < RUN; i++)
        if (lane < SEGMENTS)
            TAP(i) = folded[i];
#undef TAP
    barrier(CLK_LOCAL_MEM_FENCE);
    global OUT *out = dst + output_row(&frame, dst_starts, b, y) + left;
    const int end = y < b.end ? min(STRIP, pitch - left) : 0;
#pragma unroll 1
    for (int x = lane; x < end; x += LANES)
        out[x] = finish(restore(line[SPREAD(x)]), constants);
}
#endif

#endif
