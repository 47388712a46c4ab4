/* What the kernels for every shape of device share. A matrix comes with the element at which its
 * panel starts, and its pitch. */

#define PARAMETERS                                                                                 \
    const global REAL *a, long2 a_at, const global REAL *b, long2 b_at, global REAL *c,            \
        long2 c_at, global REAL *sums, global REAL *packed, REAL alpha, REAL beta,                 \
        clf_product_frame frame

/* The block of C that a work-group or a work-item makes, over the terms from `first` to `end`. */
typedef struct {
    int row, column, first, end;
    global REAL *to; /* The pass's first element of C, or of the sums that are left. */
    long pitch;
    REAL alpha, beta; /* A run's sum s makes an element c into alpha s + beta c. */
} block;

INLINE block find_block(int index, int rows, global REAL *c, long2 c_at, global REAL *sums,
                        REAL alpha, REAL beta, const clf_product_frame *frame) {
    int run = index / frame->across / frame->down;
    block own;
    own.row = index / frame->across % frame->down * rows;
    own.column = index % frame->across * frame->columns;
    own.first = run * CLF_RUN;
    own.end = frame->leaves ? min(own.first + CLF_RUN, frame->k) : frame->k;
    own.to = frame->leaves ? sums + (long)run * frame->m * frame->n : c + c_at.x;
    own.pitch = frame->leaves ? frame->n : c_at.y;
    own.alpha = frame->leaves ? 1 : alpha;
    own.beta = frame->leaves ? 0 : frame->is_first ? beta : 1;
    return own;
}

INLINE long element_at(long pitch, bool is_transposed, int row, int column) {
    return is_transposed ? column * pitch + row : row * pitch + column;
}

/* A vector that starts with the first `count` elements, and ends in zeros. */
INLINE vec load_some(const global REAL *from, int count) {
    if (count >= COMPONENTS)
        return LOAD(from);
    REAL some[COMPONENTS];
    for (int i = 0; i < COMPONENTS; i++)
        some[i] = i < count ? from[i] : 0;
    return LOAD(some);
}

INLINE void store_some(vec value, global REAL *to, int count) {
    if (count >= COMPONENTS) {
        STORE(value, to);
        return;
    }
    REAL some[COMPONENTS];
    STORE(value, some);
    for (int i = 0; i < count; i++)
        to[i] = some[i];
}

/* With a beta of 0, what is there may be NaN. */
INLINE vec scaled(const global REAL *from, int count, REAL beta) {
    return beta == 0 ? (vec)0 : beta * load_some(from, count);
}
