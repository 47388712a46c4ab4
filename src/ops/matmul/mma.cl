/* The product in f64 on NVIDIA's tensor cores. One `mma` adds four terms to 16 x 8 sums that the 32
 * work-items of a warp hold, as four fused multiply-adds in order, so it gives the same bits as the
 * other kernels. A warp is 8 work-items down and 4 across. ROWS and COLUMNS are powers of two.
 *
 * Without HAS_PTX, plain OpenCL C stands in for the instructions, so that a CPU can test the rest.
 */

#define MMA_TERMS 4

/* A slice of A, and then one of B. */
#define STAGE ((HEIGHT + WIDTH) * SLICE)

/* Where an element is in a slice in local memory: `own` on from its start, and then the constant
 * `more`. Fours of elements change places within each 16, differently in each of four lines, so
 * that the 4 x 4 which half a warp reads at once are in different banks. */
INLINE int locate(layout slice, int2 own, int2 more) {
    int length = line_length(slice), swizzle = (own.y + more.y % 4) % 4 * 4;
    return own.y * length + ((own.x + more.x % 16) ^ swizzle) +
           (more.y * length + more.x / 16 * 16);
}

/* The copy passes through no register. Unless `exists`, nothing is read, and it writes 0. */
INLINE void start_copy(local REAL *to, const global REAL *from, bool exists) {
#if HAS_PTX
    __asm__ volatile("cp.async.ca.shared.global [%0], [%1], 8, %2;"
                     :
                     : "r"((uint)(size_t)to), "l"((ulong)from), "r"(exists ? 8 : 0)
                     : "memory");
#else
    *to = exists ? *from : 0;
#endif
}

INLINE void finish_copies(void) {
#if HAS_PTX
    __asm__ volatile("cp.async.wait_all;" : : : "memory");
#endif
    barrier(CLK_LOCAL_MEM_FENCE);
}

INLINE void start_slice(layout slice, source *from, local REAL *to) {
#pragma unroll
    for (int i = 0; i < MOST_SHARE; i++) {
        int line = i * line_step(slice);
        if (i < share_of(slice))
            start_copy(to + locate(slice, own_place(slice), (int2)(0, line)),
                       from->next + line * from->pitch, line < lines_left(from));
    }
    advance(slice, from);
}

INLINE void start_stage(source *a, source *b, local REAL *stage) {
    start_slice(A_LAYOUT, a, stage);
    start_slice(B_LAYOUT, b, stage + HEIGHT * SLICE);
}

/* `own` and the constant `more` add up to a term, and a row of A or a column of B. */
INLINE REAL read_factor(layout slice, const local REAL *from, int2 own, int2 more) {
    return from[slice.along_terms ? locate(slice, own, more) : locate(slice, own.yx, more.yx)];
}

/* The first column and row of the work-item's warp, in the block. */
INLINE int2 place_of_warp(void) {
    int warp = own_index() / 32;
    return (int2)(warp % (ACROSS / 4) * 4 * COLUMNS, warp / (ACROSS / 4) * 8 * ROWS);
}

INLINE int2 place_in_warp(void) {
    return (int2)(own_index() % 4, own_index() % 32 / 4);
}

/* In each 8 x 8 of a warp's sums, a work-item has two neighbours in one row. */
INLINE int2 place_of_first_sum(void) {
    return place_of_warp() + place_in_warp() * (int2)(2, 1);
}

INLINE int2 place_of_sum(int index) {
    return (int2)(index % COLUMNS / 2 * 8 + index % 2, index / COLUMNS * 8);
}

#if HAS_PTX
/* A work-item at (x, y) in its warp supplies term x of row y in each 8 rows, and of column y in
 * each 8 columns. */
INLINE void add_terms(REAL *totals, const local REAL *a, const local REAL *b, int term) {
    int2 own_a = place_in_warp() + (int2)(0, place_of_warp().y);
    int2 own_b = place_in_warp() + (int2)(0, place_of_warp().x);
    REAL down[ROWS], across[COLUMNS / 2];
#pragma unroll
    for (int i = 0; i < ROWS; i++)
        down[i] = read_factor(A_LAYOUT, a, own_a, (int2)(term, 8 * i));
#pragma unroll
    for (int j = 0; j < COLUMNS / 2; j++)
        across[j] = read_factor(B_LAYOUT, b, own_b, (int2)(term, 8 * j));
#pragma unroll
    for (int i = 0; i < ROWS; i += 2) {
#pragma unroll
        for (int j = 0; j < COLUMNS / 2; j++) {
            REAL *upper = totals + i * COLUMNS + 2 * j, *lower = upper + COLUMNS;
            __asm__ volatile("mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 "
                             "{%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
                             : "+d"(upper[0]), "+d"(upper[1]), "+d"(lower[0]), "+d"(lower[1])
                             : "d"(down[i]), "d"(down[i + 1]), "d"(across[j]));
        }
    }
}
#else
INLINE void add_terms(REAL *totals, const local REAL *a, const local REAL *b, int term) {
    for (int i = 0; i < ROWS * COLUMNS; i++) {
        int2 own = place_of_first_sum(), more = place_of_sum(i);
        for (int k = 0; k < MMA_TERMS; k++)
            totals[i] = multiply_add(
                read_factor(A_LAYOUT, a, (int2)(k, own.y), (int2)(term, more.y)),
                read_factor(B_LAYOUT, b, (int2)(k, own.x), (int2)(term, more.x)), totals[i]);
    }
}
#endif

/* A work-group sums one run. While one stage is multiplied, the other is filled. */
kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void multiply(PARAMETERS) {
    local REAL stages[2 * STAGE];
    block own = find_block((int)get_group_id(0), HEIGHT, c, c_at, sums, alpha, beta, &frame);
    source from_a = open_source(A_LAYOUT, a, a_at, own.row, frame.m, &own);
    source from_b = open_source(B_LAYOUT, b, b_at, own.column, frame.n, &own);
    start_stage(&from_a, &from_b, stages);
    REAL totals[ROWS * COLUMNS];
    start_sums(totals, find_target(&own, place_of_first_sum(), &frame), frame.resumes);
    finish_copies();
    int current = 0;
    for (int left = own.end - own.first; left > 0; left -= SLICE, current = STAGE - current) {
        start_stage(&from_a, &from_b, stages + (STAGE - current));
#pragma unroll
        for (int term = 0; term < SLICE; term += MMA_TERMS)
            add_terms(totals, stages + current, stages + current + HEIGHT * SLICE, term);
        finish_copies();
    }
    store_sums(totals, find_target(&own, place_of_first_sum(), &frame), own.alpha, own.beta);
}
