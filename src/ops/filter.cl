/* What every filter kernel shares: element types, borders, and the place of a row in a buffer.
 *
 * Build options give IN and OUT, the arrays' types; REAL, the type of sums; OUT_IS_INTEGER; and
 * LANES, the number of elements that a work-item takes at once. */

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

#define PASTE_(a, b) a##b
#define PASTE(a, b) PASTE_(a, b)
#define INLINE static inline __attribute__((always_inline))

#if LANES == 1
#define WIDE(name) name
#define LOAD(from) (*(from))
#define STORE(value, to) (*(to) = (value))
#else
#define WIDE(name) PASTE(name, LANES)
#define LOAD(from) WIDE(vload)(0, from)
#define STORE(value, to) WIDE(vstore)(value, 0, to)
#endif

typedef WIDE(REAL) vec;

/* Where Clang compiles straight to a CPU, its own operations stay single instructions. PoCL 3
 * leaves the OpenCL built-ins for wide vectors as calls. */
#if LANES > 1 && defined(__clang__) && (defined(__x86_64__) || defined(__aarch64__))
#define CLANG_ON_CPU 1
#define CONVERT(value, type) __builtin_convertvector(value, WIDE(type))
#else
#define CLANG_ON_CPU 0
#define CONVERT(value, type) PASTE(convert_, WIDE(type))(value)
#endif

enum {
    REFLECT,
    NEAREST,
    MIRROR,
    WRAP,
    CONSTANT
};

/* The index in [0, n) that stands for `i`, or -1 for a zero. `i` lies within n of that range, and
 * within n - 1 for MIRROR. */
INLINE int apply_border(int i, int n, int border) {
    if (i >= 0 && i < n)
        return i;
    switch (border) {
    case REFLECT:
        return i < 0 ? -1 - i : 2 * n - 1 - i;
    case NEAREST:
        return i < 0 ? 0 : n - 1;
    case MIRROR:
        return i < 0 ? -i : 2 * n - 2 - i;
    case WRAP:
        return i < 0 ? i + n : i - n;
    default:
        return -1;
    }
}

/* Rows [first, end) of the plane whose top row is `top`, and one strip across them. */
typedef struct {
    int strip;
    int top, first, end;
} band;

/* The band with that index. It is empty where the tile has only part of a plane. */
INLINE band find_band(const clf_frame *frame, int index) {
    int down = index / frame->strips;
    int top = down / frame->bands * frame->height;
    int first = max(frame->first - top, 0) + down % frame->bands * frame->band_rows;
    int end = min(min(frame->end - top, frame->height), first + frame->band_rows);
    band found = {index % frame->strips, top, first, end};
    return found;
}

/* The index in the input at which row `y` of the band's plane starts, or -1 for a row of zeros.
 * Kernels work in whole blocks: rows that the band has no use for give a row that it has. */
INLINE long input_row(const clf_frame *frame, long4 starts, band b, int y) {
    y = min(max(y, b.first - frame->radius_y), b.end - 1 + frame->radius_y);
    y = apply_border(y, frame->height, frame->border);
    if (y < 0)
        return -1;
    int row = b.top + y;
    long pitch = frame->width * frame->channels;
    if (row >= frame->piece_rows[2])
        return starts.s2 + (row - frame->piece_rows[2]) * pitch;
    if (row >= frame->piece_rows[1])
        return starts.s1 + (row - frame->piece_rows[1]) * pitch;
    return starts.s0 + (row - frame->piece_rows[0]) * pitch;
}

/* The element of a row that stands for element `x`, or -1 for a zero. */
INLINE int input_column(const clf_frame *frame, int channels, int x) {
    int pitch = frame->width * channels, reach = frame->radius_x * channels;
    if (x >= 0 && x < pitch)
        return x;
    if (x < -reach || x >= pitch + reach)
        return -1;
    int pixel = (x + reach) / channels - frame->radius_x;
    int source = apply_border(pixel, frame->width, frame->border);
    return source < 0 ? -1 : x + (source - pixel) * channels;
}

INLINE long output_row(const clf_frame *frame, long4 starts, band b, int y) {
    return starts.s0 + (long)(b.top + y - frame->first) * (frame->width * frame->channels);
}

/* The LANES elements from `x` on of the row that starts at index `row`, borders included. */
INLINE vec load_input(const clf_frame *frame, global const IN *src, long row, int x) {
    if (row < 0)
        return 0;
    if (x >= 0 && x + LANES <= frame->width * frame->channels)
        return CONVERT(LOAD(src + row + x), REAL);
    REAL lanes[LANES];
#pragma unroll 1
    for (int i = 0; i < LANES; i++) {
        int column = input_column(frame, frame->channels, x + i);
        lanes[i] = column < 0 ? 0 : (REAL)src[row + column];
    }
    return LOAD(lanes);
}

/* An integer is rounded to the nearest, ties to even, and saturated; NaN becomes 0. */
INLINE WIDE(OUT) to_output(vec value) {
#if !OUT_IS_INTEGER
    return CONVERT(value, OUT);
#elif CLANG_ON_CPU && OUT_BYTES <= 2
    const REAL span = 1 << (8 * OUT_BYTES), low = (OUT)-1 < 0 ? -span / 2 : 0;
    const vec high = low + span - 1;
    value = value == value ? value : (vec)0;
    value = value > low ? value : (vec)low;
    value = value < high ? value : high;
    /* Adding this leaves no bits below the units. */
    const REAL rounder = sizeof(REAL) == 4 ? 0x1.8p23f : 0x1.8p52f;
    return CONVERT(CONVERT(value + rounder - rounder, int), OUT);
#else
    return PASTE(PASTE(convert_, WIDE(OUT)), _sat_rte)(value == value ? value : (vec)0);
#endif
}

/* Stores those lanes, of the ones from element `x` on, that lie within a row. */
INLINE void store_output(global OUT *row, int pitch, int x, vec value) {
    WIDE(OUT) converted = to_output(value);
    if (x >= 0 && x + LANES <= pitch) {
        STORE(converted, row + x);
        return;
    }
    OUT lanes[LANES];
    STORE(converted, lanes);
#pragma unroll 1
    for (int i = max(-x, 0); i < min(LANES, pitch - x); i++)
        row[x + i] = lanes[i];
}
