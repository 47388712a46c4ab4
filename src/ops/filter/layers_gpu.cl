/* A footprint's layers on a GPU. A work-group makes RUN rows of a strip. Each work-item keeps OWN
 * columns of their lines in registers, and folds rows into those straight from the input. The lines
 * go through local memory once for each layer, so that the results can take them shifted. Local
 * memory thus holds no rows of halo, and a footprint can be of any height. */
#if FOLDS_LAYERS && SHAPE == SHAPE_GPU

#define WIDTH (STRIP + HALO)
#define OWN (WIDTH / GROUP)
#define MADE ((STRIP + GROUP - 1) / GROUP)

/* A column of a small footprint fits the registers, and is then loaded once for all RUN rows. */
#if defined(ALL_LAYERS) && LAYERS <= 14 && OWN == 1 && SIZE_Z == 1 && SPAN <= 64 &&                \
    SPAN * WORK_BYTES <= 256
#define KEEPS_COLUMN 1
#else
#define KEEPS_COLUMN 0
#endif

/* Marks a plane of the constant, among the distances from the band's own plane to the others. */
#define NO_PLANE LONG_MIN

/* Loads `count` taps of a column, from row `y` of the window on. NVIDIA's compiler keeps them in
 * registers only if the bounds are literal, so this is no function. */
#define LOAD_TAPS(plane, column, y, count)                                                         \
    if (regular && column >= 0 && plane != NO_PLANE) {                                             \
        global const IN *at = src + rows[y] + plane + column;                                      \
        EACH(i, count) taps[i] = prepare(at[(long)i * pitch]);                                     \
    } else {                                                                                       \
        EACH(i, count) {                                                                           \
            const long row = rows[y + i];                                                          \
            taps[i] =                                                                              \
                load_tap(&frame, src, row < 0 || plane == NO_PLANE ? -1 : row + plane, column);    \
        }                                                                                          \
    }

#define START_NEST() EACH(c, OWN) EACH(i, RUN) lines[c][i] = NEUTRAL

#if KEEPS_COLUMN
#define ADD_ROW(z, y) EACH(i, RUN) lines[0][i] = fold(lines[0][i], taps[(y) + i])
#else
#define ADD_ROW(z, y)                                                                              \
    EACH(c, OWN) {                                                                                 \
        const long plane = SIZE_Z > 1 ? planes[z] : 0;                                             \
        LOAD_TAPS(plane, columns[c], y, RUN)                                                       \
        EACH(i, RUN) lines[c][i] = fold(lines[c][i], taps[i]);                                     \
    }
#endif

#define SHARE_LINE()                                                                               \
    barrier(CLK_LOCAL_MEM_FENCE);                                                                  \
    EACH(c, OWN) EACH(i, RUN) tile[i * WIDTH + c * GROUP + item] = lines[c][i];                    \
    barrier(CLK_LOCAL_MEM_FENCE)

/* Work-items past the strip repeat its last column, and store nothing. */
#define TAKE_COLUMN(x)                                                                             \
    EACH(c, MADE) {                                                                                \
        local const WORK *at = tile + min(c * GROUP + item, STRIP - 1) + (x)*CHANNELS;             \
        EACH(i, RUN) results[c][i] = fold(results[c][i], at[i * WIDTH]);                           \
    }

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void window(STAGE_PARAMETERS) {
    /* Otherwise the compiler would keep all of these in registers. */
    volatile local long rows[SPAN];
    local long planes[SIZE_Z];
    local WORK tile[RUN * WIDTH];
    const int item = get_local_id(0), pitch = frame.width * CHANNELS;
    const band b = find_band(&frame, get_group_id(0));
    const int left = b.strip * STRIP;
    const bool regular = is_regular(&frame, b, RUN);

    /* An empty band takes the constant: PoCL 3 miscompiles early returns in a kernel with barriers.
     */
    for (int i = item; i < SPAN; i += GROUP)
        rows[i] = b.first < b.end ? input_row(&frame, src_starts, b, b.start - BEFORE_Y + i) : -1;
    for (int z = item; SIZE_Z > 1 && z < SIZE_Z; z += GROUP) {
        const long row = input_row_in(&frame, src_starts, b, z - BEFORE_Z, b.first);
        planes[z] = row < 0 ? NO_PLANE : row - input_row(&frame, src_starts, b, b.first);
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    int columns[OWN];
    work lines[OWN][RUN], results[MADE][RUN], taps[KEEPS_COLUMN ? SPAN : RUN];
    EACH(c, OWN)
    columns[c] = input_column(&frame, CHANNELS, left - BEFORE_X * CHANNELS + c * GROUP + item);
    EACH(c, MADE) EACH(i, RUN) results[c][i] = NEUTRAL;
#if KEEPS_COLUMN
    const long plane = 0;
    LOAD_TAPS(plane, columns[0], 0, SPAN)
    ALL_LAYERS
#else
    NUMBERS layer *own = first_layer((NUMBERS REAL *)(constants + frame.numbers));
    START_NEST();
#pragma unroll 1
    for (int done = 0; done < LAYERS; done++, own = next_layer(own)) {
        EACH(c, OWN) EACH(i, RUN) lines[c][i] = own->starts_nest ? NEUTRAL : lines[c][i];
#pragma unroll 1
        for (NUMBERS int *place = rows_of(own); place < columns_of(own); place += 2)
            ADD_ROW(place[0], place[1]);
        SHARE_LINE();
#pragma unroll 1
        for (int k = 0; k < own->columns; k++)
            TAKE_COLUMN(columns_of(own)[k]);
    }
#endif

#if KEEPS_COLUMN
    /* If only the guarded stores below used the results, the compiler would put off every fold of
     * this straight code until then, and run out of registers for what it had loaded. */
    barrier(CLK_LOCAL_MEM_FENCE);
    EACH(i, RUN) tile[i * WIDTH + item] = results[0][i];
    barrier(CLK_LOCAL_MEM_FENCE);
    EACH(i, RUN) results[0][i] = tile[i * WIDTH + item];
#endif

    const int first = b.first - b.start;
    global OUT *out = dst + output_row(&frame, dst_starts, b, b.start) + left;
    EACH(c, MADE) {
        const int x = c * GROUP + item, end = x < STRIP && left + x < pitch ? b.end - b.start : 0;
        EACH(y, RUN) {
            if (y >= first && y < end)
                out[(long)y * pitch + x] = finish(restore(results[c][y]), constants);
        }
    }
}

#endif
