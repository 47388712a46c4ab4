/* The product for CPUs where C has few columns or, if FEW_ROWS, few rows. One factor is then thin,
 * and the other long. Each element of the long one is used so few times that it is read where it
 * lies, along its lines, and only the thin one is copied.
 *
 * A work-item keeps ROWS x COLUMNS sums in registers, in one of three ways:
 * - Unless LONG_VECTORS, they are of ROWS lines of the long factor, by vectors of the thin one.
 * - Otherwise the vectors are of the long factor. If they lie along its lines, a few lines at a
 *   time are swept from end to end, and the sums wait in the cache between sweeps.
 * - If its lines run along its terms, squares of it are transposed in registers. That pays only
 *   where the thin factor is a vector. */

#define LONG_ALONG_TERMS (FEW_ROWS ? B_TRANSPOSED : !A_TRANSPOSED)
#define VECTORS (COLUMNS / COMPONENTS)
#define CACHE_LINE (64 / (int)sizeof(REAL))

/* The rows of A, or the columns of B, that a work-item needs, from a run's first term. */
typedef struct {
    const global REAL *first;
    long step, term_step; /* To the next row or column, and to the next term. */
    int count;
} factor;

/* A work-item's elements of C, and how a run's sums are added to them. */
typedef struct {
    global REAL *first;
    long thin_step, long_step;
    REAL alpha, beta;
    bool resumes;
} target;

INLINE factor open_factor(const global REAL *matrix, long2 at, bool along_terms, int first,
                          int count) {
    factor own = {matrix + at.x + element_at(at.y, !along_terms, first, 0), along_terms ? at.y : 1,
                  along_terms ? 1 : at.y, count};
    return own;
}

/* Like load_some, of elements that are `step` apart. */
INLINE vec gather(const global REAL *from, long step, int count) {
    if (step == 1)
        return load_some(from, count);
    REAL some[COMPONENTS];
    STORE((vec)0, some);
    for (int i = 0; i < min(count, COMPONENTS); i++)
        some[i] = from[i * step];
    return LOAD(some);
}

/* Adds a run's sums to the first `count` of a vector's elements of C. */
INLINE void add_sums(vec sums, const target *at, global REAL *to, long step, int count) {
    vec old = at->beta == 0 ? (vec)0 : at->beta * gather(to, step, count);
    vec total = multiply_add((vec)at->alpha, sums, old);
    if (step == 1) {
        store_some(total, to, count);
        return;
    }
    REAL some[COMPONENTS];
    STORE(total, some);
    for (int i = 0; i < min(count, COMPONENTS); i++)
        to[i * step] = some[i];
}

/* The copy of the thin factor is in strips of so many rows or columns, each with all its terms
 * together. The last is filled up with zeros. */
#define STRIP (LONG_VECTORS ? ROWS : COLUMNS)
#define MOST_THIN ((CLF_THIN_SIDE + STRIP - 1) / STRIP * STRIP)

INLINE void copy_thin(REAL *copy, factor from, int terms) {
    for (int first = 0; first < from.count; first += STRIP, copy += STRIP * CLF_RUN) {
        const global REAL *corner = from.first + first * from.step;
        int count = min(from.count - first, STRIP);
        if (count == STRIP && (STRIP == 1 || from.step == 1)) {
            for (int k = 0; k < terms; k++)
                for (int i = 0; i < STRIP; i += LONG_VECTORS ? 1 : COMPONENTS)
#if LONG_VECTORS
                    copy[k * STRIP + i] = corner[k * from.term_step + i];
#else
                    STORE(LOAD(corner + k * from.term_step + i), copy + k * STRIP + i);
#endif
            continue;
        }
        for (int i = 0; count < STRIP && i < terms * STRIP; i++)
            copy[i] = 0;
        for (int k = 0; k < terms; k += CACHE_LINE)
            for (int i = 0; i < count; i++)
                for (int j = k; j < min(k + CACHE_LINE, terms); j++)
                    copy[j * STRIP + i] = corner[i * from.step + j * from.term_step];
    }
}

#if LONG_VECTORS && LONG_ALONG_TERMS

/* The even or the odd elements of two vectors. From `.even` and `.odd`, Clang makes three shuffles
 * of half the width where one would do. */
INLINE vec take_alternate(vec low, vec high, int is_odd) {
#if CLANG_ON_CPU
    vec taken = low;
#pragma unroll
    for (int i = 0; i < COMPONENTS; i++)
        taken[i] = (i < COMPONENTS / 2 ? low : high)[(2 * i + is_odd) % COMPONENTS];
    return taken;
#else
    return is_odd ? (vec)(low.odd, high.odd) : (vec)(low.even, high.even);
#endif
}

/* Each round takes one bit from an element's place in its vector to its vector's index. */
INLINE void transpose(vec *square) {
#pragma unroll
    for (int round = 1; round < COMPONENTS; round *= 2) {
        vec next[COMPONENTS];
#pragma unroll
        for (int i = 0; i < COMPONENTS / 2; i++) {
            next[i] = take_alternate(square[2 * i], square[2 * i + 1], 0);
            next[i + COMPONENTS / 2] = take_alternate(square[2 * i], square[2 * i + 1], 1);
        }
#pragma unroll
        for (int i = 0; i < COMPONENTS; i++)
            square[i] = next[i];
    }
}

/* Adds `count` terms from the `first`. Lines past the last repeat it, and their sums are dropped.
 * Meanwhile the lines that come next are fetched. */
INLINE vec add_square(vec total, const REAL *copy, factor lines, int first, int count) {
    vec square[COMPONENTS];
#pragma unroll
    for (int i = 0; i < COMPONENTS; i++) {
        const global REAL *from = lines.first + min(i, lines.count - 1) * lines.step + first;
        PREFETCH(from + COMPONENTS * lines.step);
        square[i] = load_some(from, count);
    }
    transpose(square);
#pragma unroll
    for (int i = 0; i < COMPONENTS; i++)
        if (i < count)
            total = multiply_add((vec)copy[first + i], square[i], total);
    return total;
}

INLINE vec sum_lines(vec total, const REAL *copy, factor lines, int terms) {
    int k = 0;
    for (; k + COMPONENTS <= terms; k += COMPONENTS)
        total = add_square(total, copy, lines, k, COMPONENTS);
    return k < terms ? add_square(total, copy, lines, k, terms - k) : total;
}

INLINE void add_run(const target *at, const REAL *copy, int thin, factor lines, int terms) {
    for (global REAL *to = at->first; lines.count > 0; to += COMPONENTS * at->long_step) {
        vec start = at->resumes ? gather(to, at->long_step, lines.count) : (vec)0;
        add_sums(sum_lines(start, copy, lines, terms), at, to, at->long_step, lines.count);
        lines.first += COMPONENTS * lines.step;
        lines.count -= COMPONENTS;
    }
}

#elif LONG_VECTORS

/* A sweep reads so many lines of the long factor side by side. */
#define SWEPT_TERMS 16

/* The sums of the longest block, for each row or column of the thin factor. The padding keeps them
 * from competing for one set of the cache. */
#define SUMS_PITCH (CLF_SWEPT_BYTES / (int)sizeof(vec) + VECTORS)

INLINE void add_terms(vec *sums, const REAL *strip, const global REAL *from, long pitch, int terms,
                      int count) {
    vec totals[ROWS * VECTORS];
#pragma unroll
    for (int i = 0; i < ROWS * VECTORS; i++)
        totals[i] = sums[i / VECTORS * SUMS_PITCH + i % VECTORS];
#pragma unroll 2
    for (int k = 0; k < terms; k++, from += pitch, strip += ROWS) {
        vec across[VECTORS];
#pragma unroll
        for (int j = 0; j < COLUMNS; j += CACHE_LINE)
            PREFETCH(from + SWEPT_TERMS * pitch + j);
#pragma unroll
        for (int j = 0; j < VECTORS; j++)
            across[j] = load_some(from + j * COMPONENTS, count - j * COMPONENTS);
#pragma unroll
        for (int i = 0; i < ROWS * VECTORS; i++)
            totals[i] = multiply_add((vec)strip[i / VECTORS], across[i % VECTORS], totals[i]);
    }
#pragma unroll
    for (int i = 0; i < ROWS * VECTORS; i++)
        sums[i / VECTORS * SUMS_PITCH + i % VECTORS] = totals[i];
}

/* `count` is the constant COLUMNS but at the edge, which spares the other loads a test. */
INLINE void add_strips(vec *sums, const REAL *copy, int thin, const global REAL *from, long pitch,
                       int terms, int count) {
    for (int i = 0; i < thin; i += ROWS)
        add_terms(sums + i * SUMS_PITCH, copy + i * CLF_RUN, from, pitch, terms, count);
}

INLINE void add_run(const target *at, const REAL *copy, int thin, factor swept, int terms) {
    vec sums[MOST_THIN * SUMS_PITCH];
    for (int i = 0; i < (thin + ROWS - 1) / ROWS * ROWS; i++)
        for (int j = 0; j < (swept.count + COLUMNS - 1) / COLUMNS * COLUMNS; j += COMPONENTS)
            sums[i * SUMS_PITCH + j / COMPONENTS] =
                at->resumes && i < thin ? gather(at->first + i * at->thin_step + j * at->long_step,
                                                 at->long_step, swept.count - j)
                                        : (vec)0;
    for (int k = 0; k < terms; k += SWEPT_TERMS) {
        const global REAL *from = swept.first + k * swept.term_step;
        int count = min(terms - k, SWEPT_TERMS), j = 0;
        for (; j + COLUMNS <= swept.count; j += COLUMNS)
            add_strips(sums + j / COMPONENTS, copy + k * ROWS, thin, from + j, swept.term_step,
                       count, COLUMNS);
        if (j < swept.count)
            add_strips(sums + j / COMPONENTS, copy + k * ROWS, thin, from + j, swept.term_step,
                       count, swept.count - j);
    }
    for (int j = 0; j < swept.count; j += COMPONENTS)
        for (int i = 0; i < thin; i++)
            add_sums(sums[i * SUMS_PITCH + j / COMPONENTS], at,
                     at->first + i * at->thin_step + j * at->long_step, at->long_step,
                     swept.count - j);
}

#else

/* Lines past the last repeat it, and their sums are dropped. Meanwhile the lines that come next are
 * fetched. */
INLINE void sum_lines(vec *sums, const REAL *strip, factor lines, int terms) {
    const global REAL *starts[ROWS];
    vec totals[ROWS * VECTORS];
#pragma unroll
    for (int i = 0; i < ROWS; i++)
        starts[i] = lines.first + min(i, lines.count - 1) * lines.step;
#pragma unroll
    for (int i = 0; i < ROWS * VECTORS; i++)
        totals[i] = sums[i];
    for (long first = 0; first < terms; first += CACHE_LINE) {
#pragma unroll
        for (int i = 0; i < ROWS; i++)
            PREFETCH(starts[i] + (ROWS * lines.step + first));
        long end = first + CACHE_LINE < terms ? first + CACHE_LINE : terms;
#pragma unroll 2
        for (long k = first; k < end; k++) {
            vec across[VECTORS];
#pragma unroll
            for (int j = 0; j < VECTORS; j++)
                across[j] = LOAD(strip + k * COLUMNS + j * COMPONENTS);
#pragma unroll
            for (int i = 0; i < ROWS * VECTORS; i++)
                totals[i] = multiply_add((vec)starts[i / VECTORS][k * lines.term_step],
                                         across[i % VECTORS], totals[i]);
        }
    }
#pragma unroll
    for (int i = 0; i < ROWS * VECTORS; i++)
        sums[i] = totals[i];
}

/* `corner` is the element of C for the first of the lines and the first of the strip's `count`. */
INLINE void add_strip(const target *at, global REAL *corner, const REAL *strip, int count,
                      factor lines, int terms) {
    vec sums[ROWS * VECTORS];
    for (int i = 0; i < ROWS; i++)
        for (int j = 0; j < COLUMNS; j += COMPONENTS)
            sums[i * VECTORS + j / COMPONENTS] =
                at->resumes && i < lines.count
                    ? gather(corner + i * at->long_step + j * at->thin_step, at->thin_step,
                             count - j)
                    : (vec)0;
    sum_lines(sums, strip, lines, terms);
    for (int i = 0; i < min(lines.count, ROWS); i++)
        for (int j = 0; j < COLUMNS; j += COMPONENTS)
            add_sums(sums[i * VECTORS + j / COMPONENTS], at,
                     corner + i * at->long_step + j * at->thin_step, at->thin_step, count - j);
}

INLINE void add_run(const target *at, const REAL *copy, int thin, factor lines, int terms) {
    for (global REAL *to = at->first; lines.count > 0; to += ROWS * at->long_step) {
        for (int i = 0; i < thin; i += COLUMNS)
            add_strip(at, to + i * at->thin_step, copy + i * CLF_RUN, thin - i, lines, terms);
        lines.first += ROWS * lines.step;
        lines.count -= ROWS;
    }
}

#endif

INLINE factor from_term(factor whole, int term) {
    whole.first += term * whole.term_step;
    return whole;
}

kernel void multiply(PARAMETERS) {
    REAL copy[MOST_THIN * CLF_RUN] __attribute__((aligned(64)));
    block own = find_block((int)get_global_id(0), frame.rows, c, c_at, sums, alpha, beta, &frame);
    factor rows = open_factor(a, a_at, !A_TRANSPOSED, own.row, min(frame.rows, frame.m - own.row));
    factor columns =
        open_factor(b, b_at, B_TRANSPOSED, own.column, min(frame.columns, frame.n - own.column));
    factor thin_factor = FEW_ROWS ? rows : columns, long_factor = FEW_ROWS ? columns : rows;
    target at = {own.to + own.row * own.pitch + own.column,
                 FEW_ROWS ? own.pitch : 1,
                 FEW_ROWS ? 1 : own.pitch,
                 own.alpha,
                 own.beta,
                 frame.resumes};
    for (int first = own.first; first < own.end; first += CLF_RUN, at.beta = 1) {
        int terms = min(own.end - first, CLF_RUN);
        copy_thin(copy, from_term(thin_factor, first), terms);
        add_run(&at, copy, thin_factor.count, from_term(long_factor, first), terms);
    }
}
