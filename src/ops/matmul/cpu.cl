/* The product for CPUs. B is first packed into strips of COLUMNS, each with all its terms together.
 * A work-item then copies a run of BAND rows of A, which stays in its core's second cache, and goes
 * down it with each strip, keeping ROWS x COLUMNS sums in registers. */

#define VECTORS (COLUMNS / COMPONENTS)
#define BAND (DOWN * ROWS)

/* Rows a power of two apart would compete for one set of the cache. */
#define COPY_PITCH (CLF_RUN + 64 / (int)sizeof(REAL))

/* Where a row's term is, among the ROWS that are used together. */
#if A_TRANSPOSED
#define IN_COPY(row, k) ((k)*ROWS + (row))
#else
#define IN_COPY(row, k) ((row)*COPY_PITCH + (k))
#endif

/* A work-item takes `frame.columns` x CLF_PACKED_TERMS, or the same with the sides changed if B is
 * transposed, so that it reads long stretches. */
kernel void pack(PARAMETERS) {
    int index = (int)get_global_id(0);
    int terms = B_TRANSPOSED ? CLF_RUN : CLF_PACKED_TERMS;
    int first = index / frame.across * terms, left = index % frame.across * frame.columns;
    int end = min(first + terms, frame.k);
    b += b_at.x;
    for (int column = left; column < min(left + frame.columns, frame.n); column += COLUMNS) {
        global REAL *strip = packed + (long)column * frame.k;
        for (int k = first; k < end; k += CLF_PACKED_TERMS) {
            int count = min(end - k, CLF_PACKED_TERMS);
#if B_TRANSPOSED
            for (int j = 0; j < COLUMNS; j++)
                for (int i = 0; i < count; i++)
                    strip[(long)(k + i) * COLUMNS + j] =
                        column + j < frame.n ? b[(column + j) * b_at.y + k + i] : 0;
#else
            for (int i = 0; i < count; i++)
                for (int j = 0; j < COLUMNS; j += COMPONENTS)
                    STORE(load_some(b + (k + i) * b_at.y + column + j, frame.n - column - j),
                          strip + (long)(k + i) * COLUMNS + j);
#endif
        }
    }
}

/* Rows past the last repeat it, and their sums are dropped. */
INLINE void copy_band(REAL *copy, const global REAL *a, long pitch, int rows, int terms) {
#if A_TRANSPOSED
    for (int k = 0; k < terms; k++, a += pitch) {
        for (int top = 0; top < rows; top += ROWS) {
            REAL *to = copy + top * COPY_PITCH + IN_COPY(0, k);
            if (top + ROWS <= rows) {
#pragma unroll
                for (int i = 0; i < ROWS; i++)
                    to[i] = a[top + i];
            } else {
                for (int i = 0; i < ROWS; i++)
                    to[i] = a[min(top + i, rows - 1)];
            }
        }
    }
#else
    for (int row = 0; row < (rows + ROWS - 1) / ROWS * ROWS; row++)
        for (int k = 0; k < terms; k += COMPONENTS)
            STORE(load_some(a + min(row, rows - 1) * pitch + k, terms - k), copy + IN_COPY(row, k));
#endif
}

/* Meanwhile `ahead` goes on by `stride` for each term, through the strip that comes next. Unrolled
 * further, LLVM moves loads ahead until it runs out of registers. */
INLINE void sum_run(vec *totals, const REAL *copy, const global REAL *strip, int terms,
                    const global REAL *ahead, int stride) {
#pragma unroll 2
    for (int k = 0; k < terms; k++, strip += COLUMNS, ahead += stride) {
        vec across[VECTORS];
        PREFETCH(ahead);
#pragma unroll
        for (int j = 0; j < VECTORS; j++)
            across[j] = LOAD(strip + j * COMPONENTS);
#pragma unroll
        for (int i = 0; i < ROWS * VECTORS; i++)
            totals[i] = multiply_add((vec)copy[IN_COPY(i / VECTORS, (long)k)], across[i % VECTORS],
                                     totals[i]);
    }
}

typedef struct {
    global REAL *to;
    int rows, columns; /* From here to the block's ends. */
} corner;

INLINE void start_sums(vec *sums, const block *own, corner at, bool resumes) {
    for (int i = 0; i < ROWS * VECTORS; i++) {
        int row = i / VECTORS, column = i % VECTORS * COMPONENTS;
        const global REAL *from = at.to + row * own->pitch + column;
        PREFETCH(from);
        sums[i] = resumes && row < at.rows ? load_some(from, at.columns - column) : (vec)0;
    }
}

INLINE void add_sums(const vec *sums, const block *own, corner at) {
    for (int row = 0; row < min(at.rows, ROWS); row++) {
        for (int j = 0; j < VECTORS; j++) {
            global REAL *to = at.to + row * own->pitch + j * COMPONENTS;
            int count = at.columns - j * COMPONENTS;
            store_some(multiply_add((vec)own->alpha, sums[row * VECTORS + j],
                                    scaled(to, count, own->beta)),
                       to, count);
        }
    }
}

/* The sums are indexed only by constants while they grow, which keeps them in registers. */
INLINE void make_corner(const block *own, corner at, bool resumes, const REAL *copy,
                        const global REAL *strip, int terms, const global REAL *ahead, int stride) {
    vec sums[ROWS * VECTORS], totals[ROWS * VECTORS];
    start_sums(sums, own, at, resumes);
#pragma unroll
    for (int i = 0; i < ROWS * VECTORS; i++)
        totals[i] = sums[i];
    sum_run(totals, copy, strip, terms, ahead, stride);
#pragma unroll
    for (int i = 0; i < ROWS * VECTORS; i++)
        sums[i] = totals[i];
    add_sums(sums, own, at);
}

kernel void multiply(PARAMETERS) {
    REAL copy[BAND * COPY_PITCH] __attribute__((aligned(64)));
    int band = frame.rows;
    block own = find_block((int)get_global_id(0), band, c, c_at, sums, alpha, beta, &frame);
    int rows = min(band, frame.m - own.row), right = min(own.column + frame.columns, frame.n);
    int sweeps = band / ROWS, stride = min((COLUMNS + sweeps - 1) / sweeps, COMPONENTS);
    for (int first = own.first; rows > 0 && first < own.end; first += CLF_RUN, own.beta = 1) {
        int terms = min(own.end - first, CLF_RUN);
        copy_band(copy, a + a_at.x + element_at(a_at.y, A_TRANSPOSED, own.row, first), a_at.y, rows,
                  terms);
        for (int column = own.column; column < right; column += COLUMNS) {
            const global REAL *strip = packed + (long)column * frame.k + (long)first * COLUMNS;
            const global REAL *ahead = strip + (long)COLUMNS * frame.k;
            for (int top = 0; top < rows; top += ROWS, ahead += terms * stride) {
                corner at = {own.to + (own.row + top) * own.pitch + column, rows - top,
                             right - column};
                make_corner(&own, at, frame.resumes, copy + top * COPY_PITCH, strip, terms, ahead,
                            stride);
            }
        }
    }
}
