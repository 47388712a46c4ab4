/* The Gaussian for any radius, number of channels and device, in two passes.
 *
 * The first blurs down the columns into spare rows. These are `strips * strip_width` elements
 * long, and start with the border, so the second pass needs no test at the edges. A work-item makes
 * RUN vectors of COMPONENTS elements, one below the other.
 *
 * The border would be most of a thin row, so with NO_SPARE_BORDER the second pass applies it. */
#if SHAPE == SHAPE_PLAIN

#if NO_SPARE_BORDER
#define SPARE_BORDER 0
#else
#define SPARE_BORDER (frame.radius_x * frame.channels)
#endif

/* What the first pass would make of a column of the constant border. */
INLINE vec blur_outside(const clf_frame *frame, NUMBERS REAL *weights) {
    const vec value = HALF * (REAL)outside(frame);
    vec sum = weights[0] * value;
    for (int k = 1; k <= frame->radius_y; k++)
        sum = add_pair(sum, weights[k], value, value);
    return sum;
}

/* The vector from element `x` of a row on, where `x` may be in the border. */
INLINE vec load_spare(const clf_frame *frame, global const REAL *row, int x, vec beside) {
#if NO_SPARE_BORDER
    const int column = input_column(frame, frame->channels, x);
    const REAL value = row[max(column, 0)];
    return column < 0 ? beside : value;
#else
    return LOAD(row + x);
#endif
}

kernel void blur_down(STAGE_PARAMETERS) {
    RETURN_IF_IDLE();
    NUMBERS REAL *weights = (NUMBERS REAL *)(constants + frame.numbers);
    int at;
    const band b = find_own_band(&frame, &at);
    if (b.first >= b.end)
        return;
    const int x = at - SPARE_BORDER;
#define ROW(y)                                                                                     \
    (HALF * CONVERT(load_input(&frame, src, input_row(&frame, src_starts, b, y), x), REAL))

    /* The two sides of the window slide apart, each taking in one row at every step. */
    vec sums[RUN], above[RUN], below[RUN];
#pragma unroll 1
    for (int i = 0; i < RUN; i++)
        sums[i] = ROW(b.first + i);
#pragma unroll
    for (int i = 0; i < RUN; i++) {
        above[i] = below[i] = sums[i];
        sums[i] *= weights[0];
    }
    for (int k = 1; k <= frame.radius_y; k++) {
#pragma unroll
        for (int i = 1; i < RUN; i++) {
            above[RUN - i] = above[RUN - i - 1];
            below[i - 1] = below[i];
        }
        above[0] = ROW(b.first - k);
        below[RUN - 1] = ROW(b.first + RUN - 1 + k);
#pragma unroll
        for (int i = 0; i < RUN; i++)
            sums[i] = add_pair(sums[i], weights[k], above[i], below[i]);
    }
#undef ROW

    const long spare_pitch = frame.strips * frame.strip_width;
#pragma unroll
    for (int i = 0; i < RUN; i++)
        if (b.first + i < b.end)
            STORE(sums[i], spare + (b.top + b.first + i - frame.first) * spare_pitch + at);
}

kernel void blur_along(STAGE_PARAMETERS) {
    RETURN_IF_IDLE();
    NUMBERS REAL *weights = (NUMBERS REAL *)(constants + frame.numbers);
    int x;
    const band b = find_own_band(&frame, &x);
    const int pitch = frame.width * frame.channels;
    if (b.first >= b.end || x >= pitch)
        return;
    const long spare_pitch = frame.strips * frame.strip_width;
    const vec beside = HAS_OUTSIDE ? blur_outside(&frame, weights) : (vec)0;
    weights += frame.radius_y + 1;

    global const REAL *rows[RUN];
    vec sums[RUN];
#pragma unroll
    for (int i = 0; i < RUN; i++) {
        int row = b.top + min(b.first + i, b.end - 1) - frame.first;
        rows[i] = spare + row * spare_pitch + SPARE_BORDER;
        sums[i] = weights[0] * LOAD(rows[i] + x);
    }
    for (int k = 1; k <= frame.radius_x; k++) {
        const int reach = k * frame.channels;
#pragma unroll
        for (int i = 0; i < RUN; i++)
            sums[i] = add_pair(sums[i], weights[k], load_spare(&frame, rows[i], x - reach, beside),
                               load_spare(&frame, rows[i], x + reach, beside));
    }
#pragma unroll
    for (int i = 0; i < RUN; i++)
        if (b.first + i < b.end)
            store_output(dst + output_row(&frame, dst_starts, b, b.first + i), pitch, x,
                         finish(sums[i], constants));
}

#endif
