/* The value of some RANK in a window that has no sorting network and does not slide. It is the
 * greatest value that at most RANK elements lie below, and is found a bit at a time, from the top.
 */

#if IS_GENERAL
#define RANK v.window->of.footprint.rank
#endif

/* How many of one column of each window are below its bound. A column's count fits any type. */
INLINE void count_below(view v, int z, int x, int top, int end, const work bounds[RUN],
                        WIDE(COUNT) counts[RUN]) {
    work below[RUN], taps[RUN]; /* Each element is loaded once, and passed up the run. */
#pragma unroll
    for (int i = 0; i < RUN; i++) {
        below[i] = 0;
        taps[i] = i ? AT(v, z, top + i - 1, x) : (work)0;
    }
#if IS_GENERAL
#pragma unroll 1
#elif defined(CHORDS)
#pragma unroll 4
#else
#pragma unroll 16
#endif
    for (int y = top; y < end; y++) {
#pragma unroll
        for (int i = 0; i < RUN; i++) {
            taps[i] = i + 1 < RUN ? taps[(i + 1) % RUN] : AT(v, z, y + i, x);
            below[i] = taps[i] < bounds[i] ? below[i] + (WORK)1 : below[i];
        }
    }
#pragma unroll
    for (int i = 0; i < RUN; i++)
        counts[i] += CONVERT(below[i], COUNT);
}

INLINE void make_run(view v, NUMBERS REAL *weights, WIDE(VALUE) results[RUN]) {
    const int most = 127; /* Rows that are counted at once. */
    work found[RUN];
#pragma unroll
    for (int i = 0; i < RUN; i++)
        found[i] = (WORK)-1 < 0 ? WORK_TOP_BIT : (WORK)0;
#pragma unroll 1
    for (int bit = WORK_BITS - 1; bit >= 0; bit--) {
        work bounds[RUN];
        WIDE(COUNT) counts[RUN];
#pragma unroll
        for (int i = 0; i < RUN; i++) {
            bounds[i] = found[i] ^ (WORK)((ulong)1 << bit);
            counts[i] = 0;
        }
#ifdef CHORDS
#pragma unroll 1
        for (int c = 0; c < CHORDS; c++) {
            const chord own = find_chords(weights)[c];
            for (int top = own.top; top < own.end; top += most)
                count_below(v, own.z, own.x, top, min(top + most, own.end), bounds, counts);
        }
#else
#pragma unroll 1
        for (int z = 0; z < SIZE_Z; z++)
#pragma unroll 1
            for (int x = 0; x < SIZE_X; x++)
                for (int top = 0; top < SIZE_Y; top += most)
                    count_below(v, z, x, top, min(top + most, SIZE_Y), bounds, counts);
#endif
#pragma unroll
        for (int i = 0; i < RUN; i++)
            found[i] = CONVERT(MASK(counts[i] <= (COUNT)RANK), WORK) ? bounds[i] : found[i];
    }
#pragma unroll
    for (int i = 0; i < RUN; i++)
        results[i] = restore(found[i]);
}
