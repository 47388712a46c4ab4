/* Adds the sums that each run left to C, in order, where work-items share nothing. */
kernel void fold(PARAMETERS) {
    int across = (frame.n + COMPONENTS - 1) / COMPONENTS,
        first = (int)get_global_id(0) * CLF_FOLDS(COMPONENTS);
    for (int index = first; index < min(first + CLF_FOLDS(COMPONENTS), frame.m * across); index++) {
        int row = index / across, column = index % across * COMPONENTS, count = frame.n - column;
        global REAL *to = c + c_at.x + row * c_at.y + column;
        long at = (long)row * frame.n + column;
        vec total = scaled(to, count, frame.is_first ? beta : 1);
#pragma unroll 8
        for (int k = 0; k < frame.k; k += CLF_RUN, at += (long)frame.m * frame.n)
            total = multiply_add((vec)alpha, load_some(sums + at, count), total);
        store_some(total, to, count);
    }
}
