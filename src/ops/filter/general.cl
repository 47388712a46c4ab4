/* The general kernel, for a window of any size. It stands in for window.cl, with the same macros,
 * which here read the frame. So an operation's `make_run` is mostly the very code of its
 * specialized kernels, and gives their bits.
 *
 * A work-group takes a band of a strip. It copies that and its halo to a tile in the spare buffer,
 * prepared and with the borders applied. If the operation IS_SEPARABLE, a first pass goes along one
 * axis, into a second tile. A CPU's work-group is one item, with long vectors. */

typedef WIDE(WORK) work;

typedef struct {
    const clf_general_frame *window;
    global const WORK *at;
    int plane; /* The elements from one plane of the tile to the next. */
    int x, y;  /* The element of the row, and the row, that are being made. */
} view;

#define SIZE_Z v.window->size[0]
#define SIZE_Y v.window->size[1]
#define SIZE_X v.window->size[2]
#define BEFORE_Y v.window->before[1]
#define BEFORE_X v.window->before[2]
#define CHANNELS v.window->frame.channels
#define AT(v, dz, dy, dx) LOAD((v).at + (dz) * (v).plane + (dy) * (v).window->line + (dx)*CHANNELS)
#define UNROLL _Pragma("unroll 1")
#define UNROLL_SOME _Pragma("unroll 1")

INLINE work prepare_for(view v, WIDE(IN) input);
INLINE void make_run(view v, NUMBERS REAL *weights, WIDE(VALUE) results[RUN]);

#if IS_SEPARABLE
/* The first pass, after which make_run sees a window of one row, or of one column. */
INLINE void make_columns(view v, NUMBERS REAL *weights, work results[RUN]);
#endif

#if !PREPARES_FROM_FRAME
INLINE work prepare(WIDE(IN) input);

INLINE work prepare_for(view v, WIDE(IN) input) {
    return prepare(input);
}
#endif

#if SHAPE == SHAPE_CPU
#define LANES 1
#define ITEM 0
#define EACH_OWN_PART EACH_PART_TAKEN
#define AWAIT_GROUP()
#else
#define LANES 32
#define ITEM ((int)get_local_id(0))
#define EACH_OWN_PART(index)                                                                       \
    for (int index = get_group_id(0); index < frame.parts; index += get_num_groups(0))
#define AWAIT_GROUP() barrier(CLK_GLOBAL_MEM_FENCE)
#endif

/* A work-item's share of the rows of a tile, and of the vectors of a row. */
#define EACH_ROW(y, rows)                                                                          \
    _Pragma("unroll 1") for (int y = ITEM / LANES; y < (rows); y += GROUP / LANES)
#define EACH_VECTOR(x, width)                                                                      \
    _Pragma("unroll 1") for (int x = ITEM % LANES * COMPONENTS; x < (width);                       \
                             x += LANES * COMPONENTS)

#define GENERAL_PARAMETERS                                                                         \
    global const IN *restrict src, long4 src_starts, global OUT *restrict dst, long4 dst_starts,   \
        NUMBERS char *constants, global WORK *spare, volatile global int *counters,                \
        clf_general_frame window

OUT_OF_LINE void make_parts(GENERAL_PARAMETERS, int group) {
    const clf_frame frame = window.frame;
    NUMBERS REAL *weights = (NUMBERS REAL *)(constants + frame.numbers);
    const int pitch = frame.width * frame.channels, line = window.line;
    const int halo = (window.size[2] - 1) * frame.channels;
    global WORK *tile = spare + (long)group * window.workspace;

    EACH_OWN_PART(part) {
        const band b = find_band(&frame, part);
        const int left = b.strip * frame.strip_width, width = min(frame.strip_width, pitch - left);
        const int rows = max(b.end - b.first, 0), span = rows ? rows + window.size[1] - 1 : 0;
        const int wide = (width + COMPONENTS - 1) / COMPONENTS * COMPONENTS + halo;
        view v = {&window, tile, span * line};

        EACH_ROW(i, window.size[0] * span) {
            const long row = input_row_in(&frame, src_starts, b, i / span - window.before[0],
                                          b.first - BEFORE_Y + i % span);
            EACH_VECTOR(x, wide) {
                const WIDE(IN) input = load_input(&frame, src, row, left - BEFORE_X * CHANNELS + x);
                STORE(prepare_for(v, input), tile + i * line + x);
            }
        }
        AWAIT_GROUP();

#if IS_SEPARABLE
        global WORK *last = tile + span * line;
        EACH_ROW(y, window.goes_down_first ? rows : span) {
            EACH_VECTOR(x, window.goes_down_first ? wide : width) {
                work results[RUN];
                v = (view){&window, tile + y * line + x, 0, left + x, b.first + y};
                make_columns(v, weights, results);
                STORE(results[0], last + y * line + x);
            }
        }
        AWAIT_GROUP();
#else
        global WORK *last = tile;
#endif

        EACH_ROW(y, rows) {
            global OUT *out = dst + output_row(&frame, dst_starts, b, b.first + y);
            EACH_VECTOR(x, width) {
                WIDE(VALUE) results[RUN];
                v = (view){&window, last + y * line + x, span * line, left + x, b.first + y};
                make_run(v, weights, results);
                store_output(out, pitch, left + x, finish(results[0], constants));
            }
        }
        AWAIT_GROUP();
    }
}

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void general(GENERAL_PARAMETERS) {
    make_parts(src, src_starts, dst, dst_starts, constants, spare, counters, window,
               get_group_id(0));
}
