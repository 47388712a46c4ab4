/* What the kernels share: a work-item's portion, the buffer that it reads, and the *taps*, which
 * are the places along an axis that one element of the output weighs. */

#define PARAMETERS                                                                                 \
    global const SRC *restrict src, long4 src_panel, global DST *restrict dst, long4 dst_panel,    \
        global const COORDINATE *restrict coordinates, long4 coordinate_panel,                     \
        global READ *restrict patch, global const clf_mapping *restrict mapping,                   \
        clf_block_place place

typedef WIDE(double) doubles;
typedef WIDE(int) ints; /* As a mask, each is 0 or -1. */
typedef WIDE(INDEX) indices;

#define UNROLLED _Pragma("unroll")
#define ROLLED _Pragma("unroll 1")
#define EACH_AXIS(a) UNROLLED for (int a = 0; a < AXES; a++)
#define EACH_COMPONENT(i) UNROLLED for (int i = 0; i < COMPONENTS; i++)
#define LAST (AXES - 1)
#define IS_ALONG(a) (ALONG >> (a)&1)
#define TAPS(a) (IS_ALONG(a) ? ORDER + 1 : 1)
#define STRETCH(kind, a) ((a) < CLF_CUT_AXES ? place.kind[(a) % CLF_CUT_AXES] : mapping->kind[a])
#define IS_TRUE(condition) CONVERT(MASK(condition), int)

#if CLANG_ON_CPU
#define COMPONENT(vector, i) (vector)[i]
#elif COMPONENTS > 1
#define COMPONENT(vector, i) ((private __typeof__((vector).s0) *)&(vector))[i]
#else
#define COMPONENT(vector, i) (vector)
#endif

#if CLANG_ON_CPU && __clang_major__ >= 14
#define FLOOR __builtin_elementwise_floor
#define TRUNCATE __builtin_elementwise_trunc
#define IS_ANY(mask) (__builtin_reduce_or(mask) != 0)
#else
#define FLOOR floor
#define TRUNCATE trunc
#define IS_ANY(mask) any((ints)(mask))
#endif
#if COMPONENTS == 1
#undef IS_ANY
#define IS_ANY(mask) ((mask) != 0)
#endif

/* From `first` on, but none past `last`. */
INLINE ints count_up(int first, int last) {
    ints steps;
    EACH_COMPONENT(i) COMPONENT(steps, i) = i;
    return steps + first < last ? steps + first : (ints)last;
}

/* Rows [top, bottom) of a block, counted through all its axes, and elements [left, right). */
typedef struct {
    int top, bottom, left, right;
} portion;

INLINE portion own_portion(uint rows, uint width) {
    const uint strips = (width + WIDTH - 1) / WIDTH, item = get_global_id(0);
    const uint top = min(item / strips * ROWS, rows), left = item % strips * WIDTH;
    return (portion){top, min(top + ROWS, rows), left, min(left + WIDTH, width)};
}

/* A buffer that has a stretch of each of the source's axes. */
typedef struct {
    int start[AXES], count[AXES];
    int length[AXES]; /* After so many places, a stretch goes on from the axis's start. */
    INDEX pitch[AXES];
    double last[AXES]; /* The coordinate of the source's last place. */
    int border;        /* For taps. */
    int short_axes;
    bool has_only_constant_outside;
} window;

/* The pitch of an axis before a panel's run. */
INLINE long level_pitch(long4 panel, int axes, int a) {
    const int level = min(axes, CLF_CUT_AXES) - 1 - a;
    return level == 1 ? panel.s1 : level == 2 ? panel.s2 : panel.s3;
}

INLINE window open_window(global const clf_mapping *mapping, clf_block_place place, long4 panel,
                          bool is_patch) {
    window own;
    own.border = mapping->ends_at_middles ? MIRROR : mapping->border;
    own.has_only_constant_outside = mapping->ends_at_middles && mapping->border == CONSTANT;
    own.short_axes = PREFILTERS ? mapping->short_axes : 0;
    INDEX pitch = CHANNELS;
    UNROLLED for (int a = LAST; a >= 0; a--) {
        const clf_stretch stretch = is_patch ? STRETCH(patch, a) : STRETCH(piece, a);
        const int pads = is_patch && PREFILTERS && IS_ALONG(a) ? 2 * mapping->pad : 0;
        own.start[a] = stretch.start;
        own.count[a] = stretch.count;
        own.last[a] = mapping->lengths[a] - 1;
        own.length[a] = mapping->lengths[a] + pads;
        own.pitch[a] =
            is_patch || a >= min(AXES, CLF_CUT_AXES) - 1 ? pitch : level_pitch(panel, AXES, a);
        pitch *= stretch.count;
    }
    return own;
}

/* How far into the window that place of the axis is. */
#define WITHIN(own, a, at)                                                                         \
    ((at) < (own)->start[a] ? (at) - (own)->start[a] + (own)->length[a] : (at) - (own)->start[a])

/* Likewise for any tap, or -1 for the constant. A prefiltered patch has its borders already, but
 * along a short axis. Given coordinates may lie outside a part of the source, and must not lead
 * outside its buffer. */
INLINE int place_of_tap(const window *own, int a, int tap) {
    if (!PREFILTERS && (tap = apply_border(tap, own->length[a], own->border)) < 0)
        return -1;
    if (PREFILTERS && own->short_axes >> a & 1)
        return apply_border(tap, own->count[a], own->border);
    return min((uint)WITHIN(own, a, tap), (uint)own->count[a] - 1);
}

/* Whether `count` taps from `first`, which is so far `within` the window, are not simply
 * consecutive there. */
INLINE ints meets_edge(const window *own, int a, ints first, ints within, int count) {
    const ints in_axis = PREFILTERS ? 0 : first | (own->length[a] - count - first);
    return (in_axis | within | (own->count[a] - count - within)) >> 31;
}

/* Brings coordinates to the array, as SciPy does, and marks those that give the constant. Where a
 * border turns them round, it turns the way in which a half is rounded too. */
static __attribute__((noinline)) void fold(global const clf_mapping *mapping, int a,
                                           doubles *coordinates, ints *is_constant) {
    const int border = mapping->border;
    const double length = mapping->lengths[a], last = length - 1, reach = mapping->reach;
    doubles at = *coordinates;
    if (border == NEAREST)
        at = at < -reach ? -reach : at > last + reach ? last + reach : at;
    const double beyond = border != CONSTANT ? CLF_FARTHEST : mapping->ends_at_middles ? 0 : reach;
    const double end = border != CONSTANT ? CLF_FARTHEST : last + beyond;
    *is_constant |= ~IS_TRUE((at >= -beyond) & (at <= end));
    *coordinates = at = (at >= -beyond) & (at <= end) ? at : 0;
    if (border == NEAREST || border == CONSTANT)
        return;
    if (border == WRAP && !mapping->ends_at_middles) {
        *coordinates = at - length * FLOOR(at / length);
        return;
    }
    const double period = border == WRAP ? last : border == MIRROR ? 2 * last : 2 * length;
    const doubles rest = at - period * TRUNCATE(at / period);
    if (last == 0) {
        *coordinates = 0;
    } else if (border == WRAP) {
        *coordinates = at < 0 ? rest + period : at > last ? rest : at;
    } else {
        const double gap = border == REFLECT;
        const doubles behind = border == MIRROR ? (rest <= -last ? rest + period : -rest)
                                                : (rest < -length ? rest + period : -rest - 1);
        *coordinates = rest < 0 ? behind : rest >= length ? period - rest - gap : rest;
    }
}

/* The call takes copies, so that the usual way keeps its own in registers. */
INLINE doubles folded(global const clf_mapping *mapping, int a, doubles at, ints *is_constant) {
    ints found = 0;
    fold(mapping, a, &at, &found);
    *is_constant |= found;
    return at;
}

typedef struct {
    ints first;
    vec weights[ORDER + 1];
} taps;

/* Each order's weights follow from those of the order before. */
INLINE taps find_taps(doubles at, bool is_along) {
    taps own;
    const doubles base = FLOOR(ORDER % 2 || !is_along ? at : at + 0.5);
    const vec part = CONVERT(ORDER % 2 ? at - base : at - base + 0.5, REAL);
    own.first = CONVERT(base, int) - (is_along ? ORDER / 2 : 0);
    own.weights[0] = 1;
    if (ORDER == 0 || !is_along)
        return own;
    /* These two add up to 1 exactly, so that a flat image stays so. */
    own.weights[0] = (REAL)1 - part;
    own.weights[ORDER > 0] = (REAL)1 - own.weights[0];
    UNROLLED for (int order = 2; order <= ORDER; order++) {
        const REAL scale = (REAL)1 / order;
        vec carried = 0;
        UNROLLED for (int i = 0; i < order; i++) {
            const vec weight = own.weights[i] * scale;
            own.weights[i] = multiply_add((REAL)(i + 1) - part, weight, carried);
            carried = (part + (REAL)(order - 1 - i)) * weight;
        }
        own.weights[order] = carried;
    }
    return own;
}

/* The tap along axis `a` of one of the LINES rows that an element weighs. */
INLINE int tap_of_line(int line, int a) {
    UNROLLED for (int later = a + 1; later < LAST; later++) line /= TAPS(later);
    return line % TAPS(a);
}

INLINE vec weight_of_line(const taps *all, int line) {
    vec weight = 1;
    UNROLLED for (int a = 0; a < LAST; a++) weight *= all[a].weights[tap_of_line(line, a)];
    return weight;
}

/* A sum starts with a product, so that a single term is copied as it is. */
INLINE vec add_term(vec sum, int index, vec weight, vec value) {
    return index ? multiply_add(weight, value, sum) : weight * value;
}

INLINE vec gather(global const READ *from, indices offsets) {
    WIDE(READ) values;
    EACH_COMPONENT(i) COMPONENT(values, i) = from[COMPONENT(offsets, i)];
    return CONVERT(values, REAL);
}

INLINE vec or_constant(vec value, ints is_constant, REAL constant_value) {
    return CONVERT(is_constant, REAL_MASK) ? (vec)constant_value : value;
}

INLINE WIDE(DST) finish(vec value) {
#if DST_KIND == 2
    return CONVERT(value, DST);
#else
    const DST least = DST_KIND ? (DST)(1UL << (8 * DST_BYTES - 1)) : 0, most = ~least;
    /* The greatest number of 64 bits is no f64, and would round to one that does not convert. */
    const REAL top = DST_BYTES == 8 ? (REAL)(most - 2047) : (REAL)most;
    vec rounded = value + (DST_KIND ? (value < 0 ? (vec)-0.5f : (vec)0.5f) : (vec)0.5f);
    rounded = DST_KIND ? (rounded == rounded ? rounded : (vec)0) : rounded;
    rounded = rounded > (REAL)least ? rounded : (vec)least;
#if DST_BYTES == 8
    const WIDE(DST) whole = CONVERT(rounded < (REAL)most ? rounded : (vec)top, DST);
    return rounded < (REAL)most ? whole : (WIDE(DST))most;
#elif DST_BYTES == 4
    return CONVERT(rounded < top ? rounded : (vec)top, DST);
#else
    return CONVERT(CONVERT(rounded < top ? rounded : (vec)top, int), DST);
#endif
#endif
}

/* Stores the components from element `x` on, up to `end`. */
#define STORE_UP_TO(type, value, row, x, end)                                                      \
    if ((x) + COMPONENTS <= (end)) {                                                               \
        STORE(value, (row) + (x));                                                                 \
    } else {                                                                                       \
        type components[COMPONENTS];                                                               \
        STORE(value, components);                                                                  \
        ROLLED for (int i = 0; i < (end) - (x); i++)(row)[(x) + i] = components[i];                \
    }

/* A row of the output: where it is in its panel, and its coordinates but for the last axis's term.
 */
typedef struct {
    long start;
    double at[AXES];
} output_row;

INLINE portion own_output(global const clf_mapping *mapping, clf_block_place place) {
    uint rows = 1;
    UNROLLED for (int b = 0; b < DST_AXES - 1; b++) rows *= STRETCH(made, b).count;
    return own_portion(rows, STRETCH(made, DST_AXES - 1).count * CHANNELS);
}

INLINE output_row find_row(global const clf_mapping *mapping, clf_block_place place, long4 panel,
                           uint row) {
    output_row own = {panel.s0};
    int index[DST_AXES];
    long pitch = STRETCH(made, DST_AXES - 1).count * CHANNELS;
    UNROLLED for (int b = DST_AXES - 2; b >= 0; b--) {
        const uint count = STRETCH(made, b).count;
        index[b] = b ? row % count : row;
        row = b ? row / count : 0;
        own.start += index[b] * (b < CLF_CUT_AXES - 1 ? level_pitch(panel, DST_AXES, b) : pitch);
        pitch *= count;
    }
    EACH_AXIS(a) {
        own.at[a] = mapping->offset[a];
        UNROLLED for (int b = 0; b < DST_AXES - 1; b++) own.at[a] +=
            (STRETCH(made, b).start + index[b] + mapping->shift[b]) * mapping->matrix[a][b];
    }
    return own;
}

#define OPEN_SOURCE                                                                                \
    const bool is_patch = PREFILTERS || place.reads_patch;                                         \
    const window source = open_window(mapping, place, src_panel, is_patch);                        \
    global const READ *values = is_patch ? patch : (global const READ *)(src + src_panel.s0);      \
    const REAL constant_value = mapping->constant_value
