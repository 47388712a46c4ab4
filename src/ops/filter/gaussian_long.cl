/* The Gaussian for GPUs along one axis, with any radius. A work-item makes RUN neighbouring sums,
 * whose windows slide apart in registers, so that each step takes two loads for all of them. */
#if SHAPE == SHAPE_GPU && IS_LONG

#define EACH_OF_RUN(i) _Pragma("unroll") for (int i = 0; i < RUN; i++)

/* Takes steps `done` + 1 to `done` + RUN, as far as the radius. Step `done` + 1 + turn takes in
 * lows[turn] and highs[turn]. */
INLINE void slide(REAL sums[RUN], REAL before[RUN], REAL after[RUN], const REAL lows[RUN],
                  const REAL highs[RUN], NUMBERS REAL *weights, int done, int radius) {
    EACH_OF_RUN(turn) {
        before[RUN - 1 - turn] = lows[turn];
        after[turn] = highs[turn];
        if (done + turn < radius)
            add_pairs(sums, weights[done + 1 + turn], before, after, turn);
    }
}

#if GOES_DOWN
/* A work-group is a few bands of one narrow strip, so that they share their rows in the cache. */
kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void gaussian(STAGE_PARAMETERS) {
    NUMBERS REAL *weights = (NUMBERS REAL *)(constants + frame.numbers);
    const int pitch = frame.width * frame.channels, radius = frame.radius_y;
    band b = find_band(&frame, get_group_id(0));
    const int x = b.strip * LANES + get_local_id(0) % LANES;
    b.first += get_local_id(0) / LANES * RUN;
    b.end = min(b.end, b.first + RUN);
    if (b.first >= b.end || x >= pitch)
        return;
    global const IN *column = src + x;
    const bool regular = is_regular(&frame, b, RUN);
    global const IN *top = column + find_row(&frame, src_starts, b.top + b.first);
    global const IN *bottom = top + (long)(RUN - 1) * pitch;
    REAL sums[RUN], before[RUN], after[RUN], lows[RUN], highs[RUN];
#define LOAD_ANY(to, y)                                                                            \
    do {                                                                                           \
        const long row = input_row(&frame, src_starts, b, y);                                      \
        const IN value = column[max(row, 0L)];                                                     \
        to = HALF * (REAL)(row < 0 ? outside(&frame) : value);                                     \
    } while (0)
    if (regular) {
        EACH_OF_RUN(i) before[i] = HALF * (REAL)top[(long)i * pitch];
    } else {
        EACH_OF_RUN(i) LOAD_ANY(before[i], b.first + i);
    }
    EACH_OF_RUN(i) {
        after[i] = before[i];
        sums[i] = weights[0] * before[i];
    }
#pragma unroll 1
    for (int done = 0; done < radius; done += RUN) {
        if (regular) {
            /* Steps past the radius load its rows again. */
            EACH_OF_RUN(turn) {
                const long reach = (long)min(done + 1 + turn, radius) * pitch;
                lows[turn] = HALF * (REAL)top[-reach];
                highs[turn] = HALF * (REAL)bottom[reach];
            }
        } else {
            EACH_OF_RUN(turn) {
                LOAD_ANY(lows[turn], b.first - 1 - done - turn);
                LOAD_ANY(highs[turn], b.first + RUN + done + turn);
            }
        }
        slide(sums, before, after, lows, highs, weights, done, radius);
    }
    global OUT *out = dst + output_row(&frame, dst_starts, b, b.first) + x;
    EACH_OF_RUN(i) {
        if (b.first + i < b.end)
            out[(long)i * pitch] = finish(weights[radius + 1] * sums[i], constants);
    }
}

#else
/* A work-group has LANES items for each row of its band. It takes STEPS steps at a time, from two
 * lines in local memory for each row: one for the low side of the windows, and one for the high.
 * RUN is odd, which puts the items' runs in different banks. */
#define SEGMENTS (LANES / CHANNELS * CHANNELS)
#define STRIP (SEGMENTS * RUN)
#define LINE (STRIP + STEPS * CHANNELS)

INLINE void load_line(const clf_frame *frame, global const IN *src, long row, int from, int lane,
                      REAL weight, local REAL *line) {
#pragma unroll 4
    for (int i = lane; i < LINE; i += LANES) {
        const int column = input_column(frame, CHANNELS, from + i);
        const IN value = src[row + max(column, 0)];
        line[i] = weight * (HALF * (REAL)(column < 0 ? outside(frame) : value));
    }
}

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void gaussian(STAGE_PARAMETERS) {
    NUMBERS REAL *weights = (NUMBERS REAL *)(constants + frame.numbers);
    local REAL lines[GROUP / LANES][2][LINE];
    const int lane = get_local_id(0) % LANES, own = get_local_id(0) / LANES;
    const int pitch = frame.width * CHANNELS, radius = frame.radius_x;
    const band b = find_band(&frame, get_group_id(0));
    const int left = b.strip * STRIP, y = b.first + own;
    /* Items with no row work on any, and store nothing: PoCL 3 miscompiles early returns in a
     * kernel with barriers. */
    const long row = find_row(&frame, src_starts, y < b.end ? b.top + y : frame.first);
    const int segment = min(lane, SEGMENTS - 1);
    const int start = segment / CHANNELS * (RUN * CHANNELS) + segment % CHANNELS;
    local REAL *low = lines[own][0], *high = lines[own][1];
    const REAL down = *weights++;
    REAL sums[RUN], before[RUN], after[RUN], lows[RUN], highs[RUN];

    load_line(&frame, src, row, left, lane, down, high);
    barrier(CLK_LOCAL_MEM_FENCE);
    EACH_OF_RUN(i) {
        before[i] = after[i] = high[start + i * CHANNELS];
        sums[i] = weights[0] * before[i];
    }
#pragma unroll 1
    for (int first = 0; first < radius; first += STEPS) {
        barrier(CLK_LOCAL_MEM_FENCE);
        load_line(&frame, src, row, left - (first + STEPS) * CHANNELS, lane, down, low);
        load_line(&frame, src, row, left + first * CHANNELS, lane, down, high);
        barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll 1
        for (int done = 0; done < min(STEPS, radius - first); done += RUN) {
            EACH_OF_RUN(turn) {
                lows[turn] = low[start + (STEPS - 1 - done - turn) * CHANNELS];
                highs[turn] = high[start + (RUN + done + turn) * CHANNELS];
            }
            slide(sums, before, after, lows, highs, weights, first + done, radius);
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    /* The sums go back through local memory, so that neighbouring work-items store neighbours. */
    EACH_OF_RUN(i) {
        if (lane < SEGMENTS)
            low[start + i * CHANNELS] = sums[i];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    global OUT *out = dst + output_row(&frame, dst_starts, b, y) + left;
    const int end = y < b.end ? min(STRIP, pitch - left) : 0;
#pragma unroll 1
    for (int x = lane; x < end; x += LANES)
        out[x] = finish(low[x], constants);
}
#endif

#endif
