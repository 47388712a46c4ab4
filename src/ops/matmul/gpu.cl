/* The product for GPUs. A work-group of DOWN x ACROSS work-items makes a block of C, with ROWS x
 * COLUMNS sums in the registers of each. A and B pass through local memory in slices of SLICE
 * terms: while one is multiplied, the next is on its way. All of these are powers of two. */

#define GROUP (DOWN * ACROSS)
#define HEIGHT (DOWN * ROWS)
#define WIDTH (ACROSS * COLUMNS)

/* Everything moves as four neighbours. A work-item's own are a group's side of fours apart. */
typedef PASTE(REAL, 4) quad;
#define A_QUADS (HEIGHT * SLICE / 4 / GROUP)
#define B_QUADS (WIDTH * SLICE / 4 / GROUP)

/* A slice in local memory has a line for each term. The padding puts the lines in different banks,
 * for a matrix that is transposed on its way in. */
#define LINE(side) ((side) / 4 + 1)
#define SLICE_QUADS (SLICE * (LINE(HEIGHT) + LINE(WIDTH)))

/* The rows of A, or the columns of B, that a group needs. */
typedef struct {
    const global REAL *next; /* The work-item's first element of the next slice. */
    long pitch;
    int left;      /* The rows or columns from that element to the matrix's end. */
    int term;      /* That element's, in the slice. */
    bool is_whole; /* All of them exist, and every quad is aligned. */
} source;

/* The row or column, and the term, at which a slice's quad starts. Each bit of `index` goes to one
 * place, so the places of indices with no bit in common add up. */
INLINE int2 quad_place(int index, int side, bool along_terms) {
    return along_terms ? (int2)(index / 2 % side, 4 * (index % 2 + index / (2 * side) * 2))
                       : (int2)(index % (side / 4) * 4, index / (side / 4));
}

INLINE bool is_aligned(const global REAL *start, long pitch) {
    return ((size_t)start % sizeof(quad) | pitch % 4) == 0;
}

INLINE source open_source(const global REAL *start, long pitch, int first, int end, int term,
                          int side, bool along_terms) {
    int2 place = quad_place((int)(get_local_id(0) % GROUP), side, along_terms);
    source from = {start + element_at(pitch, !along_terms, first + place.x, term + place.y), pitch,
                   end - first - place.x, place.y, first + side <= end && is_aligned(start, pitch)};
    return from;
}

INLINE quad load_quad(const global REAL *from, int count) {
    return (quad)(count > 0 ? from[0] : 0, count > 1 ? from[1] : 0, count > 2 ? from[2] : 0,
                  count > 3 ? from[3] : 0);
}

/* What lies past the matrix, or past the `terms` that are left, is 0. */
INLINE void fetch(quad *quads, int count, source *from, int terms, bool is_whole, int side,
                  bool along_terms) {
    if (is_whole) {
#pragma unroll
        for (int i = 0; i < count; i++) {
            int2 place = quad_place(i * GROUP, side, along_terms);
            quads[i] = *(const global quad *)(from->next + element_at(from->pitch, !along_terms,
                                                                      place.x, place.y));
        }
    } else {
#pragma unroll
        for (int i = 0; i < count; i++) {
            int2 place = quad_place(i * GROUP, side, along_terms);
            int left = from->left - place.x, more = terms - from->term - place.y;
            quads[i] =
                load_quad(from->next + element_at(from->pitch, !along_terms, place.x, place.y),
                          min(left, more) <= 0 ? 0
                          : along_terms        ? more
                                               : left);
        }
    }
    from->next += along_terms ? SLICE : SLICE * from->pitch;
}

INLINE void stash(const quad *quads, int count, local quad *lines, int side, bool along_terms) {
    int2 own = quad_place((int)(get_local_id(0) % GROUP), side, along_terms);
    local REAL *first = (local REAL *)(lines + own.y * LINE(side)) + own.x;
#pragma unroll
    for (int i = 0; i < count; i++) {
        int2 place = quad_place(i * GROUP, side, along_terms);
        local REAL *to = first + 4 * place.y * LINE(side) + place.x;
        if (along_terms) {
            to[0] = quads[i].x;
            to[4 * LINE(side)] = quads[i].y;
            to[8 * LINE(side)] = quads[i].z;
            to[12 * LINE(side)] = quads[i].w;
        } else {
            *(local quad *)to = quads[i];
        }
    }
}

/* One term of a work-item's rows of A, and of its columns of B. */
typedef struct {
    quad down[ROWS / 4], across[COLUMNS / 4];
} factors;

/* NVIDIA's compiler folds a constant into an address only if it is the last thing added. */
INLINE void read_factors(factors *into, const local quad *slice, int term, int2 place) {
    const local quad *down = slice + place.y, *across = slice + place.x;
#pragma unroll
    for (int i = 0; i < ROWS / 4; i++)
        into->down[i] = down[term * LINE(HEIGHT) + i * DOWN];
#pragma unroll
    for (int j = 0; j < COLUMNS / 4; j++)
        into->across[j] = across[SLICE * LINE(HEIGHT) + term * LINE(WIDTH) + j * ACROSS];
}

INLINE quad multiply_add_quad(REAL a, quad b, quad c) {
    return (quad)(multiply_add(a, b.x, c.x), multiply_add(a, b.y, c.y), multiply_add(a, b.z, c.z),
                  multiply_add(a, b.w, c.w));
}

/* Sum i is in the work-item's row i / ROW_QUADS. */
#define ROW_QUADS (COLUMNS / 4)
#define SUMS (ROWS * ROW_QUADS)

INLINE REAL member(const quad *quads, int index) {
    quad four = quads[index / 4];
    return index % 4 == 0 ? four.x : index % 4 == 1 ? four.y : index % 4 == 2 ? four.z : four.w;
}

INLINE void set_member(quad *quads, int index, REAL value) {
    quad *four = quads + index / 4;
    if (index % 4 == 0)
        four->x = value;
    else if (index % 4 == 1)
        four->y = value;
    else if (index % 4 == 2)
        four->z = value;
    else
        four->w = value;
}

/* It goes down one column and up the next, so that every product shares a factor with the one
 * before, which then need not be read from the registers again. */
INLINE void add_term(quad *totals, const factors *term) {
#pragma unroll
    for (int i = 0; i < ROWS * COLUMNS; i++) {
        int column = i / ROWS, row = column % 2 ? ROWS - 1 - i % ROWS : i % ROWS;
        set_member(totals, row * COLUMNS + column,
                   multiply_add(member(term->down, row), member(term->across, column),
                                member(totals, row * COLUMNS + column)));
    }
}

/* A work-item's elements of C. */
typedef struct {
    global REAL *first;
    long pitch;
    int rows, columns; /* From there to the matrix's ends. */
    bool is_whole;
} target;

INLINE global REAL *find_sum(target at, int i, int *count) {
    int row = i / ROW_QUADS / 4 * 4 * DOWN + i / ROW_QUADS % 4, column = i % ROW_QUADS * 4 * ACROSS;
    *count = row < at.rows ? at.columns - column : 0;
    return at.first + row * at.pitch + column;
}

/* Nothing is stored until all is loaded, or each load would wait for the store before it. */
INLINE void blend(quad *totals, target at, REAL alpha, REAL beta) {
    int count;
    if (at.is_whole && beta != 0) {
#pragma unroll
        for (int i = 0; i < SUMS; i++)
            totals[i] = multiply_add_quad(alpha, totals[i],
                                          beta * *(const global quad *)find_sum(at, i, &count));
    } else {
#pragma unroll
        for (int i = 0; i < SUMS; i++) {
            const global REAL *from = find_sum(at, i, &count);
            totals[i] =
                multiply_add_quad(alpha, totals[i], beta * load_quad(from, beta == 0 ? 0 : count));
        }
    }
}

INLINE void store_sums(const quad *totals, target at) {
    int count;
    if (at.is_whole) {
#pragma unroll
        for (int i = 0; i < SUMS; i++)
            *(global quad *)find_sum(at, i, &count) = totals[i];
    } else {
#pragma unroll
        for (int i = 0; i < SUMS; i++) {
            global REAL *to = find_sum(at, i, &count);
            if (count > 0)
                to[0] = totals[i].x;
            if (count > 1)
                to[1] = totals[i].y;
            if (count > 2)
                to[2] = totals[i].z;
            if (count > 3)
                to[3] = totals[i].w;
        }
    }
}

/* Each 32 work-items are 4 down and 8 across, so that they read few different quads at once. */
INLINE int2 place_in_group(void) {
    int index = (int)(get_local_id(0) % GROUP), patch = index / 32;
    return (int2)(patch % (ACROSS / 8) * 8 + index % 8, patch / (ACROSS / 8) * 4 + index / 8 % 4);
}

INLINE target find_target(const block *own, int2 place, const clf_product_frame *frame) {
    int row = own->row + 4 * place.y, column = own->column + 4 * place.x;
    target at = {own->to + row * own->pitch + column, own->pitch, frame->m - row, frame->n - column,
                 own->row + HEIGHT <= frame->m && own->column + WIDTH <= frame->n &&
                     is_aligned(own->to, own->pitch)};
    return at;
}

/* The next slice, as it comes from global memory. */
typedef struct {
    source a, b;
    quad from_a[A_QUADS], from_b[B_QUADS];
} supply;

INLINE void fetch_slice(supply *next, int terms, bool is_whole) {
    fetch(next->from_a, A_QUADS, &next->a, terms, is_whole, HEIGHT, !A_TRANSPOSED);
    fetch(next->from_b, B_QUADS, &next->b, terms, is_whole, WIDTH, B_TRANSPOSED);
}

INLINE void stash_slice(const supply *next, local quad *slice) {
    stash(next->from_a, A_QUADS, slice, HEIGHT, !A_TRANSPOSED);
    stash(next->from_b, B_QUADS, slice + SLICE * LINE(HEIGHT), WIDTH, B_TRANSPOSED);
}

/* Each term's factors are read while the one before is added. The first's have been read already,
 * and so have those of the next slice's first afterwards. */
INLINE void add_slice(quad *totals, factors *terms, const local quad *slice, const supply *next,
                      local quad *spare, int2 place) {
#pragma unroll
    for (int i = 0; i < SLICE - 1; i++) {
        read_factors(&terms[(i + 1) % 2], slice, i + 1, place);
        add_term(totals, &terms[i % 2]);
    }
    stash_slice(next, spare);
    barrier(CLK_LOCAL_MEM_FENCE);
    read_factors(&terms[0], spare, 0, place);
    add_term(totals, &terms[1]);
}

/* A work-group sums one run. A loop over runs would take registers from the sums. */
kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void multiply(PARAMETERS) {
    local quad slices[2 * SLICE_QUADS];
    block own = find_block((int)get_group_id(0), HEIGHT, c, c_at, sums, alpha, beta, &frame);
    int2 place = place_in_group();
    int left = own.end - own.first, current = 0;
    supply next;
    next.a = open_source(a + a_at.x, a_at.y, own.row, frame.m, own.first, HEIGHT, !A_TRANSPOSED);
    next.b = open_source(b + b_at.x, b_at.y, own.column, frame.n, own.first, WIDTH, B_TRANSPOSED);
    fetch_slice(&next, left, false);
    stash_slice(&next, slices);
    barrier(CLK_LOCAL_MEM_FENCE);

    quad totals[SUMS];
#pragma unroll
    for (int i = 0; i < SUMS; i++)
        totals[i] = 0;
    if (frame.resumes)
        blend(totals, find_target(&own, place, &frame), 0, 1);
    factors terms[2];
    read_factors(&terms[0], slices, 0, place);
    /* Edges have a loop of their own, so that this one has no branch. */
    for (; next.a.is_whole && next.b.is_whole && left >= 2 * SLICE; left -= SLICE) {
        fetch_slice(&next, SLICE, true);
        add_slice(totals, terms, slices + current, &next, slices + (SLICE_QUADS - current), place);
        current = SLICE_QUADS - current;
    }
    for (; left > 0; left -= SLICE) {
        fetch_slice(&next, left - SLICE, false);
        add_slice(totals, terms, slices + current, &next, slices + (SLICE_QUADS - current), place);
        current = SLICE_QUADS - current;
    }
    target at = find_target(&own, place, &frame);
    blend(totals, at, own.alpha, own.beta);
    store_sums(totals, at);
}
