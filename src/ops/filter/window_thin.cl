/* Windows on a CPU, where rows are too short to fill its vectors. Each component of a vector then
 * works on a band of its own. COMPONENTS bands are transposed into a tile, which has one vector for
 * each of their elements, and the results are transposed back.
 *
 * Each element goes through the same arithmetic as in window_cpu.cl, so the bits are the same. */
#if SHAPE == SHAPE_CPU && IS_THIN

#define BORDER_COLUMNS ((SIZE_X - 1) * CHANNELS)
#define ROWS_ABOVE (HAS_ANY_HEIGHT ? frame->radius_y : BEFORE_Y)
#define ROWS_BELOW (HAS_ANY_HEIGHT ? frame->radius_y : SIZE_Y - 1 - BEFORE_Y)
#define LEAD (BEFORE_X * CHANNELS)

/* A separable operation needs the borders of only a few rows at a time. */
#define TILE_HAS_BORDERS (SIZE_X > 1 && !GOES_ALONG_FIRST && !GOES_DOWN_FIRST)

/* A core takes bands of about so many elements at once. */
#define PORTION 32768

DEFINE_TRANSPOSE(transpose_input, WORK)
DEFINE_TRANSPOSE(transpose_output, OUT)

/* The parts of the workspace, as thin_blocking.c counts them. */
typedef struct {
    int pitch, line;      /* The vectors in a row, and in one with its borders. */
    int span, tile_pitch; /* The rows of each plane of the tile, and the vectors in each. */
    work *tile, *gathered, *lines;
    WIDE(OUT) * made;
    int columns[BORDER_COLUMNS + 1]; /* What each of a row's border stands for, or -1. */
} workspace;

/* Elements [from, to) of a band's part of the tile are at `start` + their index in the array. */
typedef struct {
    long start;
    int from, to;
} stretch;

/* The COMPONENTS bands from `index` on. */
typedef struct {
    int index;
    band first;
    /* They are whole planes, so the tile has the sources of its borders already. */
    bool are_planes;
    /* The rows from each to the next, if they are whole planes, or lie within one plane with their
     * halos. Otherwise 0. */
    int stride;
    /* Bands follow each other in memory, but go through it in many short runs, which a CPU does not
     * foresee. So their output, and the next bundle's input, are prefetched from these addresses.
     */
    size_t output, next_input;
} bundle;

INLINE bundle find_bundle(const clf_frame *frame, int index) {
    const band b = find_band(frame, index);
    const int height = frame->height, rows = min(frame->band_rows, height);
    const int end = b.start + COMPONENTS * rows;
    const bool is_full = b.first == b.start && b.top + end <= frame->end;
    const bool are_planes = is_full && b.start == 0 && rows == height;
    const bool are_inside = is_full && b.start >= ROWS_ABOVE && end + ROWS_BELOW <= height;
    return (bundle){index, b, are_planes, are_planes || are_inside ? rows : 0};
}

INLINE band band_in(const clf_frame *frame, const bundle *own, int i) {
    band b = own->first;
    b.top += i * own->stride;
    return own->are_planes ? b : find_band_or_none(frame, own->index + i);
}

/* Whether the square at element `at` lies within the stretch. */
INLINE bool has_square(stretch own, int at) {
    return at >= own.from && at + COMPONENTS <= own.to;
}

/* The last square of a tile reaches back, so as not to pass its end. */
INLINE int square_start(int next, int count) {
    return max(min(next, count - COMPONENTS), 0);
}

INLINE void prefetch_square(size_t *address, int bytes) {
#pragma unroll
    for (int i = 0; i < COMPONENTS * COMPONENTS * bytes; i += 64)
        PREFETCH(*address + i);
    *address += COMPONENTS * COMPONENTS * bytes;
}

/* The elements from `at` on, counted from row `top` of the band's plane, with the borders. */
static __attribute__((noinline)) void load_bordered(const clf_frame *frame, global const IN *src,
                                                    long4 starts, const band *b, int dz, int top,
                                                    int at, IN *components) {
    const int pitch = frame->width * CHANNELS;
    for (int i = 0, y = top + at / pitch, x = at % pitch; i < COMPONENTS; y++, x = 0) {
        const long row = b->first < b->end ? input_row_in(frame, starts, *b, dz, y) : -1;
        for (; i < COMPONENTS && x < pitch; i++, x++)
            components[i] = row < 0 ? outside(frame) : src[row + x];
    }
}

INLINE stretch input_stretch(const clf_frame *frame, long4 starts, band b, int dz, int before) {
    const int pitch = frame->width * CHANNELS, top = b.start - before;
    const int first = max(b.first - before, 0), end = min(b.end + ROWS_BELOW, frame->height);
    const long row = b.first < b.end ? input_row_in(frame, starts, b, dz, first) : -1;
    return (stretch){row - (first - top) * pitch, (first - top) * pitch,
                     row < 0 ? 0 : (end - top) * pitch};
}

/* Transposes `count` elements of each band, from so many rows before its start, into `to`. */
INLINE void gather(const clf_frame *frame, global const IN *src, long4 starts, bundle *from, int dz,
                   int before, int count, work *to) {
    const int pitch = frame->width * CHANNELS;
    const bool is_even = from->stride && !dz && count >= COMPONENTS;
    stretch own[COMPONENTS];
    band bands[COMPONENTS];
#pragma unroll 1
    for (int i = 0; i < (is_even ? 1 : COMPONENTS); i++)
        own[i] = input_stretch(frame, starts, bands[i] = band_in(frame, from, i), dz, before);
    from->next_input =
        (size_t)src +
        (own[0].start + COMPONENTS * min(frame->band_rows, frame->height) * pitch) * sizeof(IN);
#pragma unroll 1
    for (int next = 0; next < count; next += COMPONENTS) {
        const int at = square_start(next, count);
        work square[COMPONENTS];
        if (!dz)
            prefetch_square(&from->output, OUT_BYTES);
        if (is_even) {
#pragma unroll
            for (int i = 0; i < COMPONENTS; i++)
                square[i] = prepare(LOAD(src + own[0].start + at + i * from->stride * pitch));
            transpose_input(square, to + at);
            continue;
        }
#pragma unroll 1
        for (int i = 0; i < COMPONENTS; i++) {
            if (has_square(own[i], at)) {
                to[at + i] = prepare(LOAD(src + own[i].start + at));
                continue;
            }
            IN components[COMPONENTS];
            load_bordered(frame, src, starts, &bands[i], dz, bands[i].start - before, at,
                          components);
            to[at + i] = prepare(LOAD(components));
        }
        transpose_input(to + at, to + at);
    }
}

INLINE stretch output_stretch(const clf_frame *frame, long4 starts, band b) {
    const int pitch = frame->width * CHANNELS;
    return (stretch){output_row(frame, starts, b, b.start), (b.first - b.start) * pitch,
                     b.first < b.end ? (b.end - b.start) * pitch : 0};
}

INLINE void scatter(const clf_frame *frame, const WIDE(OUT) * made, bundle *to,
                    global OUT *restrict dst, long4 starts) {
    const int count = min(frame->band_rows, frame->height) * frame->width * CHANNELS;
    const bool is_even = to->stride && count >= COMPONENTS;
    stretch own[COMPONENTS];
#pragma unroll 1
    for (int i = 0; i < (is_even ? 1 : COMPONENTS); i++)
        own[i] = output_stretch(frame, starts, band_in(frame, to, i));
#pragma unroll 1
    for (int next = 0; next < count; next += COMPONENTS) {
        const int at = square_start(next, count);
        WIDE(OUT) square[COMPONENTS];
        prefetch_square(&to->next_input, IN_BYTES);
        transpose_output(made + at, square);
        if (is_even) {
#pragma unroll
            for (int i = 0; i < COMPONENTS; i++)
                STORE(square[i], dst + own[0].start + at + i * count);
            continue;
        }
#pragma unroll 1
        for (int i = 0; i < COMPONENTS; i++)
            store_output(dst + own[i].start + own[i].from, own[i].to - own[i].from,
                         at - own[i].from, square[i]);
    }
}

INLINE void copy_row(const work *from, int count, work *to) {
#pragma unroll 1
    for (int x = 0; x < count; x++)
        to[x] = from[x];
}

/* Makes a row of the tile that lies in a constant border, by the arithmetic of any other row. */
INLINE void fill_row(const clf_frame *frame, const workspace *space, work *row) {
    const bool is_folded = HAS_OUTSIDE && GOES_ALONG_FIRST && SIZE_X > 1;
#pragma unroll 1
    for (int x = 0; x < (is_folded ? space->line : space->tile_pitch); x++)
        (is_folded ? space->lines : row)[x] = prepare_outside(frame);
#if GOES_ALONG_FIRST
    if (is_folded)
        make_line((WORK *)space->lines, (WORK *)(space->lines + space->line),
                  space->pitch * COMPONENTS, (WORK *)row);
#endif
}

/* The line has its own columns already. */
INLINE void add_borders(const workspace *space, work constant_value, work *line) {
#pragma unroll 8
    for (int i = 0; i < BORDER_COLUMNS; i++)
        line[i < LEAD ? i : i + space->pitch] =
            space->columns[i] < 0 ? constant_value : line[LEAD + space->columns[i]];
}

/* Fills plane `z` of the tile. */
INLINE void take_in(const clf_frame *frame, global const IN *src, long4 starts, bundle *from, int z,
                    const workspace *space) {
    const int pitch = space->pitch, skip = from->are_planes ? ROWS_ABOVE : 0;
    const int count = from->are_planes ? frame->height : space->span;
    work *plane = space->tile + z * space->span * space->tile_pitch;
    work *rows = TILE_HAS_BORDERS ? space->gathered : plane + skip * pitch;
    gather(frame, src, starts, from, z - BEFORE_Z, ROWS_ABOVE - skip, count * pitch, rows);
#pragma unroll 1
    for (int y = 0; SIZE_X > 1 && !GOES_DOWN_FIRST && y < count; y++) {
        work *line = TILE_HAS_BORDERS ? plane + (skip + y) * space->line : space->lines;
        copy_row(rows + y * pitch, pitch, line + LEAD);
        add_borders(space, prepare_outside(frame), line);
#if GOES_ALONG_FIRST
        make_line((WORK *)line, (WORK *)(line + space->line), pitch * COMPONENTS,
                  (WORK *)(rows + y * pitch));
#endif
    }
#pragma unroll 1
    for (int i = 0; i < space->span - count; i++) {
        const int y = i < skip ? i : i + count,
                  source = apply_border(y - skip, count, frame->border_y);
        work *row = plane + y * space->tile_pitch;
        if (source < 0)
            fill_row(frame, space, row);
        else
            copy_row(plane + (skip + source) * space->tile_pitch, space->tile_pitch, row);
    }
}

/* Makes the RUN rows from `y` on. */
INLINE void make_rows(const clf_frame *frame, const workspace *space, int y,
                      NUMBERS char *constants) {
    NUMBERS REAL *weights = (NUMBERS REAL *)(constants + frame->numbers);
    view v = {space->tile + y * space->tile_pitch, space->tile_pitch,
              space->span * space->tile_pitch, frame->radius_y};
#if GOES_DOWN_FIRST
#pragma unroll 1
    for (int x = 0; x < space->pitch; x++, v.at++) {
        work sums[RUN];
        make_columns(v, weights, sums);
#pragma unroll
        for (int i = 0; i < RUN; i++)
            space->lines[i * space->line + LEAD + x] = sums[i];
    }
    /* A column of the constant goes through the same arithmetic as any other. */
    const work column = prepare_outside(frame);
    work beside[RUN] = {0};
    if (HAS_OUTSIDE)
        make_columns((view){&column, 0, 0, frame->radius_y}, weights, beside);
#pragma unroll 1
    for (int i = 0; i < RUN; i++)
        add_borders(space, beside[0], space->lines + i * space->line);
    v.at = space->lines;
    v.row = space->line;
#endif
#pragma unroll 1
    for (int x = 0; x < space->pitch; x++, v.at++) {
        WIDE(VALUE) values[RUN];
        make_run(v, weights, values);
#pragma unroll
        for (int i = 0; i < RUN; i++)
            space->made[(y + i) * space->pitch + x] = finish(values[i], constants);
    }
}

INLINE void lay_out(const clf_frame *frame, WIDE(OUT) * memory, workspace *space) {
    const int pitch = space->pitch = frame->width * CHANNELS;
    space->line = pitch + BORDER_COLUMNS;
    space->span = ROWS_ABOVE + frame->band_rows + ROWS_BELOW;
    space->tile_pitch = TILE_HAS_BORDERS ? space->line : pitch;
    space->made = memory;
    /* Whole squares of the longest vectors leave the next part aligned. */
    const int longest = 64;
    space->lines = (work *)(memory + (frame->band_rows * pitch / longest + 1) * longest);
    space->gathered = space->lines + (RUN + 1) * space->line;
    space->tile = space->gathered + (TILE_HAS_BORDERS ? space->span * pitch + COMPONENTS : 0);
    for (int i = 0; i < BORDER_COLUMNS; i++)
        space->columns[i] = input_column(frame, CHANNELS, (i < LEAD ? i : i + pitch) - LEAD);
}

OUT_OF_LINE void make_parts(STAGE_PARAMETERS) {
    WIDE(OUT) memory[THIN_WORKSPACE / sizeof(WIDE(OUT))] __attribute__((aligned(128)));
    workspace space;
    lay_out(&frame, memory, &space);
    const int portion = (PORTION / (frame.band_rows * space.pitch * COMPONENTS) + 1) * COMPONENTS;
    for (int first; (first = atomic_add(counters + frame.counter, portion)) < frame.parts;) {
        for (int index = first; index < min(first + portion, frame.parts); index += COMPONENTS) {
            bundle bands = find_bundle(&frame, index);
            bands.output =
                (size_t)dst + output_stretch(&frame, dst_starts, bands.first).start * OUT_BYTES;
#pragma unroll 1
            for (int z = 0; z < SIZE_Z; z++)
                take_in(&frame, src, src_starts, &bands, z, &space);
#pragma unroll 1
            for (int y = 0; y < frame.band_rows; y += RUN)
                make_rows(&frame, &space, y, constants);
            scatter(&frame, space.made, &bands, dst, dst_starts);
        }
    }
}

kernel __attribute__((reqd_work_group_size(1, 1, 1))) void window(STAGE_PARAMETERS) {
    RETURN_IF_IDLE();
    make_parts(STAGE_ARGUMENTS);
}

#endif
