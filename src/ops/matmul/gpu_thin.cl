/* The product for GPUs where C has few rows or few columns, down to one. Reading the factors may
 * then take longer than the arithmetic, so a whole slice is on its way from global memory, into
 * registers, while the one before is multiplied. */

/* Local memory is read 16 bytes at a time. */
#define PIECE_OF_float 4
#define PIECE_OF_double 2
#define PIECE PASTE(PIECE_OF_, REAL)
typedef PASTE(REAL, PIECE) piece;

/* The padding puts the rows that work-items read at once in different banks. */
#define LINE_PITCH(side, along_terms) (LINE_LENGTH(side, along_terms) + ((along_terms) ? PIECE : 0))
#define PIECES(side, along_terms)                                                                  \
    (SHARE(side, along_terms) * GROUP / LINE_LENGTH(side, along_terms) *                           \
     LINE_PITCH(side, along_terms) / PIECE)

INLINE int line_pitch(layout slice) {
    return LINE_PITCH(slice.side, slice.along_terms);
}

INLINE void fetch(layout slice, source *from, REAL *share) {
    const global REAL *at = from->next;
    int lines = lines_left(from);
#pragma unroll
    for (int i = 0; i < MOST_SHARE; i++, at += line_step(slice) * from->pitch)
        if (i < share_of(slice))
            share[i] = i * line_step(slice) < lines ? *at : 0;
    advance(slice, from);
}

INLINE void stash(layout slice, const REAL *share, local REAL *to) {
    to += own_place(slice).y * line_pitch(slice) + own_place(slice).x;
#pragma unroll
    for (int i = 0; i < MOST_SHARE; i++)
        if (i < share_of(slice))
            to[i * line_step(slice) * line_pitch(slice)] = share[i];
}

/* How many of a work-item's `count` rows or columns are neighbours, and are read as one piece. */
INLINE int neighbours(layout slice, int count) {
    return slice.along_terms || count % PIECE ? 1 : PIECE;
}

/* The distance from the first of those rows or columns to another. */
INLINE int distance_to(layout slice, int count, int index) {
    int within = index % neighbours(slice, count);
    return (index - within) * (slice.side / count) + within;
}

INLINE int2 place_of_sum(int index) {
    return (int2)(distance_to(B_LAYOUT, COLUMNS, index % COLUMNS),
                  distance_to(A_LAYOUT, ROWS, index / COLUMNS));
}

INLINE void read_piece(const local REAL *from, REAL *to, int step) {
    piece read = *(const local piece *)from;
    to[0] = read.x;
    to[step] = read.y;
#if PIECE == 4
    to[2 * step] = read.z;
    to[3 * step] = read.w;
#endif
}

/* Reads PIECE terms of `count` rows or columns, of which `first` is the first. Each term's factors
 * are put together. */
INLINE void read_factors(layout slice, const local REAL *from, int first, int count, int term,
                         REAL *factors) {
    int pitch = line_pitch(slice);
    from += slice.along_terms ? first * pitch + term : term * pitch + first;
#pragma unroll
    for (int i = 0; i < count; i += neighbours(slice, count)) {
        int distance = distance_to(slice, count, i);
        if (slice.along_terms) {
            read_piece(from + distance * pitch, factors + i, count);
            continue;
        }
#pragma unroll
        for (int k = 0; k < PIECE; k++) {
            if (count % PIECE)
                factors[k * count + i] = from[k * pitch + distance];
            else
                read_piece(from + (k * pitch + distance), factors + k * count + i, 1);
        }
    }
}

INLINE void add_piece(REAL *totals, const local REAL *a, const local REAL *b, int2 place,
                      int term) {
    REAL down[PIECE * ROWS], across[PIECE * COLUMNS];
    read_factors(A_LAYOUT, a, place.y, ROWS, term, down);
    read_factors(B_LAYOUT, b, place.x, COLUMNS, term, across);
#pragma unroll
    for (int k = 0; k < PIECE; k++)
#pragma unroll
        for (int i = 0; i < ROWS * COLUMNS; i++)
            totals[i] = multiply_add(down[k * ROWS + i / COLUMNS],
                                     across[k * COLUMNS + i % COLUMNS], totals[i]);
}

/* Unrolled further, it is no faster, and takes more registers. */
INLINE void add_slice(REAL *totals, const local REAL *a, const local REAL *b, int2 place,
                      int terms) {
#pragma unroll 1
    for (int term = 0; term < terms; term += 2 * PIECE) {
        add_piece(totals, a, b, place, term);
        add_piece(totals, a, b, place, term + PIECE);
    }
}

/* A work-group sums one run. */
kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void multiply(PARAMETERS) {
    local piece a_slice[PIECES(HEIGHT, !A_TRANSPOSED)], b_slice[PIECES(WIDTH, B_TRANSPOSED)];
    block own = find_block((int)get_group_id(0), HEIGHT, c, c_at, sums, alpha, beta, &frame);
    source from_a = open_source(A_LAYOUT, a, a_at, own.row, frame.m, &own);
    source from_b = open_source(B_LAYOUT, b, b_at, own.column, frame.n, &own);
    int2 place = (int2)(own_index() % ACROSS * neighbours(B_LAYOUT, COLUMNS),
                        own_index() / ACROSS * neighbours(A_LAYOUT, ROWS));
    REAL a_share[SHARE(HEIGHT, !A_TRANSPOSED)], b_share[SHARE(WIDTH, B_TRANSPOSED)],
        totals[ROWS * COLUMNS];
    fetch(A_LAYOUT, &from_a, a_share);
    fetch(B_LAYOUT, &from_b, b_share);
    start_sums(totals, find_target(&own, place, &frame), frame.resumes);
#pragma unroll 1
    for (int left = own.end - own.first; left > 0; left -= SLICE) {
        stash(A_LAYOUT, a_share, (local REAL *)a_slice);
        stash(B_LAYOUT, b_share, (local REAL *)b_slice);
        fetch(A_LAYOUT, &from_a, a_share);
        fetch(B_LAYOUT, &from_b, b_share);
        barrier(CLK_LOCAL_MEM_FENCE);
        add_slice(totals, (const local REAL *)a_slice, (const local REAL *)b_slice, place,
                  min(left, SLICE));
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    store_sums(totals, find_target(&own, place, &frame), own.alpha, own.beta);
}
