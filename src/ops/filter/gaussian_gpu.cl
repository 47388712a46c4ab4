/* The Gaussian for GPUs, in one pass over global memory.
 *
 * A work-group makes ROWS rows of a strip. First each work-item blurs a column, in registers, into
 * local memory. Then each blurs RUN pixels of one channel along one row. A row has SEGMENTS such
 * runs, and PITCH is chosen so that they fall in different banks of local memory.
 *
 * If it ENDS_IN_SOBEL, that takes its windows straight from local memory, so the result is an EDGE
 * smaller on each side. The host asks for this only under borders that commute with the blur. */
#if SHAPE == SHAPE_GPU && !IS_LONG

#if ENDS_IN_SOBEL
#define EDGE 1
#define SIZE_Z 1
#define SIZE_Y 3
#define SIZE_X 3
typedef local const REAL *view;
INLINE vec shrink(vec value);
INLINE vec magnitude(view v, int top);
#define RESULT(block, row) magnitude(block, row)
#else
#define EDGE 0
#define shrink(value) (value)
#define RESULT(block, row) (block)[(row)*PITCH]
#endif

#define STRIP (SEGMENTS * RUN - 2 * EDGE * CHANNELS)
#define REACH (RADIUS_X * CHANNELS)
#define DEPTH (ROWS + 2 * RADIUS_Y)

/* Sets sums[0] to sums[count - 1], where AT(i) is the value that sums[i] is centred on.
 * Neighbouring sums share their loads, and their chains of additions run side by side. */
#define BLUR_RUN(sums, count, AT, weights, radius)                                                 \
    do {                                                                                           \
        _Pragma("unroll") for (int i_ = 0; i_ < (count); i_++)(sums)[i_] = (weights)[0] * AT(i_);  \
        _Pragma("unroll") for (int k_ = 1; k_ <= (radius); k_++) {                                 \
            _Pragma("unroll") for (int i_ = 0; i_ < (count); i_++) {                               \
                (sums)[i_] = add_pair((sums)[i_], (weights)[k_], AT(i_ - k_), AT(i_ + k_));        \
            }                                                                                      \
        }                                                                                          \
    } while (0)

/* `rows` has the start of each input row, or -1. A row of the constant is loaded too, from
 * anywhere: with no branch between them, the loads are all in flight at once. A column of a
 * constant other than 0 is blurred as any other, for the same rounding as in the other kernels. */
INLINE void blur_column(const clf_frame *frame, global const IN *src, local const long *rows,
                        bool regular, int pitch, int column, NUMBERS REAL *weights,
                        local REAL *result) {
    REAL values[DEPTH], sums[ROWS];
    const bool is_constant = HAS_OUTSIDE && column < 0;
    /* Worked out inside the choice below, this would bring the branches back. */
    const REAL constant_value = HALF * (REAL)outside(frame);
    src += max(column, 0);
    if (regular && !is_constant) {
        src += rows[0];
#pragma unroll
        for (int i = 0; i < DEPTH; i++, src += pitch)
            values[i] = HALF * (REAL)*src;
    } else {
#pragma unroll
        for (int i = 0; i < DEPTH; i++) {
            REAL value = HALF * (REAL)src[max(rows[i], 0L)];
            values[i] = rows[i] < 0 || is_constant ? constant_value : value;
        }
    }
#define AT(i) values[RADIUS_Y + (i)]
    BLUR_RUN(sums, ROWS, AT, weights, RADIUS_Y);
#undef AT
#pragma unroll
    for (int i = 0; i < ROWS; i++)
        result[i * PITCH] = column < 0 && !HAS_OUTSIDE ? 0 : sums[i];
}

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void gaussian(STAGE_PARAMETERS) {
    NUMBERS REAL *weights = (NUMBERS REAL *)(constants + frame.numbers);
    local long rows[DEPTH];
    local REAL block[ROWS * PITCH];
    const int item = get_local_id(0), pitch = frame.width * CHANNELS;
    const band b = find_band(&frame, get_group_id(0));
    const int left = b.strip * STRIP;

    /* An empty band blurs the constant: PoCL 3 miscompiles early returns in a kernel with barriers.
     */
    if (item < DEPTH)
        rows[item] = b.first < b.end
                         ? input_row(&frame, src_starts, b, b.first - EDGE - RADIUS_Y + item)
                         : -1;
    barrier(CLK_LOCAL_MEM_FENCE);

    blur_column(&frame, src, rows, is_regular(&frame, b, ROWS - 2 * EDGE), pitch,
                input_column(&frame, CHANNELS, left - EDGE * CHANNELS - REACH + item), weights,
                block + item);
    barrier(CLK_LOCAL_MEM_FENCE);

    /* Work-items past the last segment repeat it, and store nothing. */
    const int slot = item % (GROUP / ROWS), segment = min(slot, SEGMENTS - 1);
    local REAL *run = block + item / (GROUP / ROWS) * PITCH +
                      segment / CHANNELS * (RUN * CHANNELS) + segment % CHANNELS;
    REAL sums[RUN];
#define AT(i) run[REACH + (i)*CHANNELS]
    BLUR_RUN(sums, RUN, AT, weights + RADIUS_Y + 1, RADIUS_X);
#undef AT
    barrier(CLK_LOCAL_MEM_FENCE);

    /* The sums go back through local memory, so that neighbouring work-items store neighbours. */
    if (slot < SEGMENTS) {
#pragma unroll
        for (int i = 0; i < RUN; i++)
            run[i * CHANNELS] = shrink(sums[i]);
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    const int row_count = item < min(STRIP, pitch - left) ? b.end - b.first : 0;
    global OUT *out = dst + output_row(&frame, dst_starts, b, b.first) + left + item;
    OUT results[ROWS - 2 * EDGE];
#pragma unroll
    for (int i = 0; i < ROWS - 2 * EDGE; i++)
        results[i] = finish(RESULT(block + min(item, STRIP - 1), i), constants);
#pragma unroll
    for (int i = 0; i < ROWS - 2 * EDGE; i++, out += pitch)
        if (i < row_count)
            *out = results[i];
}

#define AT(v, z, y, x) (v)[(y)*PITCH + (x)*CHANNELS]

#endif
