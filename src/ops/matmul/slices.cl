/* What the thin kernel and the tensor cores' kernel share. A work-group of DOWN x ACROSS work-items
 * makes a block of C, with ROWS x COLUMNS sums in the registers of each. A and B pass through local
 * memory in slices of SLICE terms. DOWN, ACROSS and SLICE are powers of two.
 *
 * A slice keeps the lines that its matrix is stored in. Neighbouring work-items move neighbouring
 * elements, one at a time, so no size or alignment is slower than another. */

#define GROUP (DOWN * ACROSS)
#define HEIGHT (DOWN * ROWS)
#define WIDTH (ACROSS * COLUMNS)

/* These are constants. */
typedef struct {
    int side;         /* The slice's rows of A, or columns of B. */
    bool along_terms; /* A line is one of those. Otherwise it is one term of them all. */
} layout;

#define A_LAYOUT ((layout){HEIGHT, !A_TRANSPOSED})
#define B_LAYOUT ((layout){WIDTH, B_TRANSPOSED})

/* A slice's lines are padded to a power of two, which is at most GROUP. Their number is padded too,
 * until every work-item moves as many elements: its SHARE. */
#define PADDED(side)                                                                               \
    ((side) <= 4     ? 4                                                                           \
     : (side) <= 8   ? 8                                                                           \
     : (side) <= 16  ? 16                                                                          \
     : (side) <= 32  ? 32                                                                          \
     : (side) <= 64  ? 64                                                                          \
     : (side) <= 128 ? 128                                                                         \
                     : 256)
#define LINE_LENGTH(side, along_terms) ((along_terms) ? SLICE : PADDED(side))
#define SHARE(side, along_terms)                                                                   \
    ((((along_terms) ? (side) : PADDED(side)) * SLICE + GROUP - 1) / GROUP)

/* Loops over a share count to this. Clang would unroll them only in part if their ends were not yet
 * constants before their functions are inlined. */
#define MOST_SHARE SHARE(HEIGHT > WIDTH ? HEIGHT : WIDTH, false)

INLINE int own_index(void) {
    return (int)(get_local_id(0) % GROUP);
}

INLINE int line_length(layout slice) {
    return LINE_LENGTH(slice.side, slice.along_terms);
}

INLINE int share_of(layout slice) {
    return SHARE(slice.side, slice.along_terms);
}

/* The work-item's first element: its place in a line, and that line. */
INLINE int2 own_place(layout slice) {
    return (int2)(own_index() % line_length(slice), own_index() / line_length(slice));
}

/* The lines from each of a work-item's elements to the next. */
INLINE int line_step(layout slice) {
    return GROUP / line_length(slice);
}

typedef struct {
    const global REAL *next; /* The work-item's first element of the next slice. */
    long pitch;
    int2 left; /* From there to where the block or its run ends: elements of a line, and lines. */
} source;

/* `first` is the block's first row or column, and `end` the matrix's. */
INLINE source open_source(layout slice, const global REAL *matrix, long2 at, int first, int end,
                          const block *own) {
    int2 place = own_place(slice),
         size = (int2)(own->end - own->first, min(end - first, slice.side));
    matrix += at.x + element_at(at.y, !slice.along_terms, first, own->first);
    source from = {matrix + place.y * at.y + place.x, at.y,
                   (slice.along_terms ? size : size.yx) - place};
    return from;
}

/* The lines, from the work-item's first, that have an element for it. The others count as 0. */
INLINE int lines_left(const source *from) {
    return from->left.x > 0 ? from->left.y : 0;
}

INLINE void advance(layout slice, source *from) {
    from->next += slice.along_terms ? SLICE : SLICE * from->pitch;
    from->left -= slice.along_terms ? (int2)(SLICE, 0) : (int2)(0, SLICE);
}

/* The column and the row of a work-item's sum, from those of its first. Each kernel defines it. */
INLINE int2 place_of_sum(int index);

/* A work-item's elements of C. */
typedef struct {
    global REAL *first;
    long pitch;
    int2 left; /* The columns and rows from there to the matrix's ends. */
} target;

INLINE target find_target(const block *own, int2 place, const clf_product_frame *frame) {
    place += (int2)(own->column, own->row);
    target at = {own->to + place.y * own->pitch + place.x, own->pitch,
                 (int2)(frame->n, frame->m) - place};
    return at;
}

INLINE bool has_sum(target at, int index) {
    return place_of_sum(index).x < at.left.x && place_of_sum(index).y < at.left.y;
}

INLINE global REAL *find_sum(target at, int index) {
    return at.first + place_of_sum(index).y * at.pitch + place_of_sum(index).x;
}

INLINE void start_sums(REAL *totals, target at, bool resumes) {
#pragma unroll
    for (int i = 0; i < ROWS * COLUMNS; i++)
        totals[i] = resumes && has_sum(at, i) ? *find_sum(at, i) : 0;
}

/* A batch is all loaded before any of it is stored, or each load would wait for the store before
 * it. A larger batch would need more registers than the rest of the kernel. */
#define STORED_TOGETHER (ROWS % 2 ? COLUMNS : 2 * COLUMNS)

INLINE void store_sums(REAL *totals, target at, REAL alpha, REAL beta) {
#pragma unroll
    for (int first = 0; first < ROWS * COLUMNS; first += STORED_TOGETHER) {
#pragma unroll
        for (int i = first; i < first + STORED_TOGETHER; i++)
            totals[i] = multiply_add(alpha, totals[i],
                                     beta * (beta != 0 && has_sum(at, i) ? *find_sum(at, i) : 0));
#pragma unroll
        for (int i = first; i < first + STORED_TOGETHER; i++)
            if (has_sum(at, i))
                *find_sum(at, i) = totals[i];
    }
}
