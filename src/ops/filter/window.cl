/* A stage with a window of SIZE_Z by SIZE_Y by SIZE_X pixels, BEFORE_Z and so on of which come
 * before the centre. An operation defines the functions below. A driver for each shape of device
 * gives them a `view` of the input, in which AT(v, z, y, x) is a vector from that place in the
 * first of RUN windows, each a row below the last. */

typedef WIDE(WORK) work;

/* The rows that RUN windows cover. */
#define SPAN (RUN + SIZE_Y - 1)

#if UNROLLS || (FOLDS_APART && !IS_LONG && SIZE_X <= 64)
#define UNROLL _Pragma("unroll")
#define UNROLL_SOME _Pragma("unroll")
#else
#define UNROLL _Pragma("unroll 1")
#define UNROLL_SOME _Pragma("unroll 8")
#endif

#define IS_THIN (THIN_WORKSPACE > 0)

#ifndef LAYERS
#define LAYERS 0
#endif

/* Whether a footprint goes by its LAYERS (layers.h), and not one member at a time. */
#define FOLDS_LAYERS (LAYERS && (FOLDS_APART || (SHAPE == SHAPE_CPU && !IS_THIN)))

/* A SIZE_Y of 0 leaves the radius to the frame, so that one build serves all tall windows. */
#define HAS_ANY_HEIGHT (SIZE_Y == 0)

#if SHAPE == SHAPE_CPU && IS_THIN
/* From one pixel of a line to the next, in elements of WORK. */
#define PIXEL (CHANNELS * COMPONENTS)
typedef struct {
    const work *at;
    int row, plane; /* The vectors from one to the next. */
    int radius_y;
} view;
#define AT(v, z, y, x) (v).at[(z) * (v).plane + (y) * (v).row + (x)*CHANNELS]

#elif SHAPE == SHAPE_CPU
#define PIXEL CHANNELS
/* A row and its border, starting a whole number of vectors before the strip. */
#define MARGIN(pixels) (((pixels)*CHANNELS + COMPONENTS - 1) / COMPONENTS * COMPONENTS)
#define LEAD MARGIN(BEFORE_X)
#define LINE (LEAD + STRIP + MARGIN(SIZE_X - 1 - BEFORE_X) + COMPONENTS)
#define RING_LINE (GOES_ALONG_FIRST ? STRIP + COMPONENTS : LINE)
typedef struct {
    WORK *const *rows;
    int x;
} view;
#define AT(v, z, y, dx) LOAD((v).rows[y] + (z) * (SPAN * RING_LINE) + (v).x + (dx)*CHANNELS)

#elif SHAPE == SHAPE_GPU
#define DEPTH (ROWS + SIZE_Y - 1)
#define HALO ((SIZE_X - 1) * CHANNELS)
#define LINE (GROUP + HALO)
typedef local const WORK *view;
#define AT(v, z, y, x) (v)[((z)*DEPTH + (y)) * LINE + (x)*CHANNELS]

#else
typedef struct {
    const clf_frame *frame;
    global const IN *src;
    long4 starts;
    band b;
    int x;
    const long *rows; /* These are worked out beforehand, if the window is small. */
    const int *columns;
} view;
INLINE work look_up(view v, int z, int y, int x);
#define AT look_up
#endif

/* Turns input into what the operation works on. */
INLINE work prepare(WIDE(IN) input);

INLINE work prepare_outside(const clf_frame *frame) {
    return prepare((WIDE(IN))outside(frame));
}

#if COMPONENTS == 1
/* Outside the array it loads too, from anywhere: with no branch between them, loads are in flight
 * together. */
INLINE work load_tap(const clf_frame *frame, global const IN *src, long row, int column) {
    const work value = prepare(src[max(row, 0L) + max(column, 0)]), beside = prepare_outside(frame);
    return row < 0 || column < 0 ? beside : value;
}
#endif

INLINE void make_run(view v, NUMBERS REAL *weights, WIDE(VALUE) results[RUN]);

#if GOES_ALONG_FIRST && SHAPE == SHAPE_CPU
/* Does the work along one line, after which make_run sees a window one pixel wide. `room` is as
 * long as the line. */
INLINE void make_line(const WORK *line, WORK *room, int width, WORK *results);
#endif

#if FOLDS_LAYERS && SHAPE == SHAPE_CPU
/* Makes RUN lines of `results` from the SPAN `rows`, after which make_run sees a window of one
 * element. */
INLINE void make_layers(WORK *const *rows, NUMBERS REAL *weights, int width, WORK *results,
                        lookahead *ahead);
#endif

#if GOES_DOWN_FIRST
/* On a CPU, does the work down one vector of columns, after which make_run sees a window one row
 * high. */
INLINE void make_columns(view v, NUMBERS REAL *weights, work results[RUN]);
#endif
