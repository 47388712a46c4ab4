/* Box, erode and dilate in the general kernel. Sums depend on their grouping, so the frame has that
 * of the device's specialized kernel: of FOLD_RUN or of make_line, in fold.cl. */

/* Folds `count` taps, `step` elements apart, one after another. */
INLINE work fold_in_turn(global const WORK *first, int count, int step) {
    work result = LOAD(first);
#pragma unroll 2
    for (int i = 1; i < count; i++)
        result = fold(result, LOAD(first + i * step));
    return result;
}

/* A window is the taps that it has in common with those that it is made with, then its taps before
 * those, from the last to the first, and then its taps after them. */
INLINE work fold_window(view v, bool goes_down) {
    const clf_fold_order order = goes_down ? v.window->of.folds.down : v.window->of.folds.along;
    const int size = goes_down ? SIZE_Y : SIZE_X, step = goes_down ? v.window->line : CHANNELS;
    const int after = order.sharing == 1 ? 0 : (goes_down ? v.y : v.x / CHANNELS) % order.sharing;
    const int before = order.sharing - 1 - after, end = size - after;
    work result = fold_in_turn(v.at + before * step, order.head, step);
#pragma unroll 1
    for (int from = before + order.head; from < end; from += order.batch)
        result = fold(result, fold_in_turn(v.at + from * step, min(order.batch, end - from), step));
#pragma unroll 1
    for (int i = before - 1; i >= 0; i--)
        result = fold(result, LOAD(v.at + i * step));
    return after ? fold(result, fold_in_turn(v.at + end * step, after, step)) : result;
}

#if PREPARES_FROM_FRAME
/* A number of the box's first or second mean. */
#define OF_MEAN(which, name) real_of(v.window->of.folds.means[which].name)
#define TAKE_MEAN(which, sum) mean_of(sum, OF_MEAN(which, divisor), OF_MEAN(which, inverse))

INLINE REAL real_of(const int bits[2]) {
    const union {
        int bits[2];
        REAL value;
    } given = {{bits[0], bits[1]}};
    return given.value;
}

INLINE work prepare_for(view v, WIDE(IN) input) {
    return CONVERT(input, REAL) * OF_MEAN(0, scale);
}

#define between_passes(sum)                                                                        \
    (v.window->of.folds.is_split ? TAKE_MEAN(0, sum) * OF_MEAN(1, scale) : sum)
#define restore(sum) TAKE_MEAN(1, sum)
#else
#define between_passes(value) (value)
#endif

INLINE void make_columns(view v, NUMBERS REAL *weights, work results[RUN]) {
    const work folded = fold_window(v, v.window->goes_down_first);
    results[0] = between_passes(folded);
}

INLINE void make_run(view v, NUMBERS REAL *weights, WIDE(VALUE) results[RUN]) {
    const work folded = fold_window(v, !v.window->goes_down_first);
    results[0] = restore(folded);
}
