/* Samples the source under any map. Each component of a vector is a place of the output, with
 * coordinates of its own. */
#if !BY_LINES

#if LINES <= (COMPONENTS > 1 ? 2 : 16)
#define EACH_LINE(line) UNROLLED for (int line = 0; line < LINES; line++)
#else
#define EACH_LINE(line) ROLLED for (int line = 0; line < LINES; line++)
#endif
#define EACH_CHANNEL(c) UNROLLED for (int c = 0; c < CHANNELS; c++)

/* The consecutive elements that one place weighs in each row of the source. */
#define RUN (TAPS(LAST) * CHANNELS)
#define RUN_BYTES (RUN * READ_BYTES)

/* A CPU loads for one component at a time, so it takes a whole run in each load, and more up to a
 * power of two. */
#if CLANG_ON_CPU && RUN > 1 && RUN_BYTES <= 64
#define LOADED (RUN <= 2 ? 2 : RUN <= 4 ? 4 : RUN <= 8 ? 8 : RUN <= 16 ? 16 : RUN <= 32 ? 32 : 64)
#if LOADED * READ_BYTES == 2
#define WORD ushort
#elif LOADED * READ_BYTES == 4
#define WORD uint
#elif LOADED * READ_BYTES == 8
#define WORD ulong
#endif

#ifdef WORD
INLINE void load_runs(global const READ *from, const INDEX *offsets, vec *columns) {
    /* Unless they are volatile, loads of 32 bits or more become gathers, which are slower. */
#if LOADED * READ_BYTES >= 4
    typedef volatile WORD loose_word __attribute__((aligned(1), may_alias));
#else
    typedef WORD loose_word __attribute__((aligned(1), may_alias));
#endif
    WIDE(WORD) words;
    EACH_COMPONENT(i) words[i] = *(global const loose_word *)(from + offsets[i]);
    const WIDE(uint) halves[] = {CONVERT(words, uint), CONVERT(CONVERT(words, ulong) >> 32, uint)};
    UNROLLED for (int k = 0; k < RUN; k++) {
        const WIDE(uint) bits = halves[k * READ_BYTES / 4] >> k * READ_BYTES % 4 * 8;
#if READ_BYTES == 4
        columns[k] = CONVERT(BITS_AS(bits, READ), REAL);
#else
        const int unused = 32 - 8 * READ_BYTES;
        columns[k] = CONVERT((READ)-1 < 0 ? BITS_AS(bits << unused, int) >> unused
                                          : BITS_AS(bits << unused >> unused, int),
                             REAL);
#endif
    }
}
#else
INLINE void load_runs(global const READ *from, const INDEX *offsets, vec *columns) {
    typedef READ loose_run __attribute__((ext_vector_type(LOADED), aligned(1), may_alias));
    WIDE(READ) found[RUN];
    EACH_COMPONENT(i) {
        const loose_run own = *(global const loose_run *)(from + offsets[i]);
        UNROLLED for (int k = 0; k < RUN; k++) found[k][i] = own[k];
    }
    UNROLLED for (int k = 0; k < RUN; k++) columns[k] = CONVERT(found[k], REAL);
}
#endif
#else
#define LOADED RUN

INLINE void load_runs(global const READ *from, const INDEX *offsets, vec *columns) {
    UNROLLED for (int k = 0; k < RUN; k++) columns[k] = gather(from + k, LOAD(offsets));
}
#endif

/* The places along an axis that are read for one of the output. */
#define READ_ALONG(a) ((a) == LAST ? (LOADED + CHANNELS - 1) / CHANNELS : TAPS(a))

/* All that is known of a vector before the source is read. */
typedef struct {
    taps axes[AXES];
    INDEX offsets[COMPONENTS]; /* Of the first taps. */
    ints is_constant;
    bool is_all_constant, is_at_edge;
} places;

INLINE void find_places(const window *source, global const clf_mapping *mapping, doubles *at,
                        places *found) {
    ints is_constant = 0, is_outside = 0;
    EACH_AXIS(a) is_outside |= ~IS_TRUE((at[a] >= 0) & (at[a] <= source->last[a]));
    found->is_all_constant = found->is_at_edge = false;
    if (IS_ANY(is_outside)) {
        if (source->has_only_constant_outside) {
            is_constant = is_outside;
            EACH_AXIS(a) at[a] = CONVERT(is_outside, long) ? 0 : at[a];
        } else {
            EACH_AXIS(a) at[a] = folded(mapping, a, at[a], &is_constant);
        }
        if ((found->is_all_constant = !IS_ANY(~is_constant)))
            return;
    }
    ints is_at_edge = 0;
    indices offsets = 0;
    EACH_AXIS(a) {
        found->axes[a] = find_taps(at[a], IS_ALONG(a));
        const ints first = found->axes[a].first, within = WITHIN(source, a, first);
        is_at_edge |= meets_edge(source, a, first, within, READ_ALONG(a));
        offsets += CONVERT(within, INDEX) * (a == LAST ? CHANNELS : source->pitch[a]);
    }
    STORE(offsets & ~CONVERT(is_constant, INDEX), found->offsets);
    found->is_constant = is_constant;
    found->is_at_edge = IS_ANY(is_at_edge & ~is_constant);
}

/* Whether that coordinate needs no border, and its taps follow each other in the window. */
INLINE bool is_inner(const window *source, int a, double at) {
    const int before = IS_ALONG(a) ? ORDER / 2 : 0, rounded_up = IS_ALONG(a) && ORDER % 2 == 0;
    const int end = min(source->start[a] + source->count[a], source->length[a]);
    return at >= max(source->start[a] + before, 0) &&
           at <= min(end - READ_ALONG(a) + before - rounded_up, (int)source->last[a]);
}

INLINE void find_inner_places(const window *source, const doubles *at, places *found) {
    indices offsets = 0;
    EACH_AXIS(a) {
        const taps own = find_taps(at[a], IS_ALONG(a));
        UNROLLED for (int t = 0; t < TAPS(a); t++) found->axes[a].weights[t] = own.weights[t];
        offsets += CONVERT(own.first - source->start[a], INDEX) *
                   (a == LAST ? CHANNELS : source->pitch[a]);
    }
    STORE(offsets, found->offsets);
}

INLINE void weigh_within(global const READ *values, const window *source, const places *found,
                         vec *sums) {
    EACH_CHANNEL(c) sums[c] = 0;
    EACH_LINE(line) {
        global const READ *from = values;
        UNROLLED for (int a = 0; a < LAST; a++) from += tap_of_line(line, a) * source->pitch[a];
        vec columns[RUN];
        load_runs(from, found->offsets, columns);
        EACH_CHANNEL(c) {
            vec along = 0;
            UNROLLED for (int t = 0; t < TAPS(LAST); t++) along =
                add_term(along, t, found->axes[LAST].weights[t], columns[t * CHANNELS + c]);
            sums[c] = add_term(sums[c], line, weight_of_line(found->axes, line), along);
        }
    }
}

/* The same arithmetic, with each tap put through the border. */
static __attribute__((noinline)) void weigh_at_edge(global const READ *values, const window *source,
                                                    const taps *axes, REAL constant_value,
                                                    vec *sums) {
    int folded_taps[AXES][ORDER + 1][COMPONENTS];
    ROLLED for (int a = 0; a < AXES; a++) {
        int firsts[COMPONENTS];
        STORE(axes[a].first, firsts);
        ROLLED for (int i = 0; i < COMPONENTS * TAPS(a); i++)
            folded_taps[a][i / COMPONENTS][i % COMPONENTS] =
                place_of_tap(source, a, firsts[i % COMPONENTS] + i / COMPONENTS);
    }
    ROLLED for (int i = 0; i < LINES * CHANNELS; i++) {
        const int line = i / CHANNELS, c = i % CHANNELS;
        vec along = 0;
        ROLLED for (int t = 0; t < TAPS(LAST); t++) {
            indices offsets = c;
            ints is_constant = 0;
            EACH_AXIS(a) {
                const ints own = LOAD(folded_taps[a][a == LAST ? t : tap_of_line(line, a)]);
                is_constant |= own >> 31;
                offsets += CONVERT(own & ~(own >> 31), INDEX) * source->pitch[a];
            }
            along = add_term(along, t, axes[LAST].weights[t],
                             or_constant(gather(values, offsets), is_constant, constant_value));
        }
        sums[c] = add_term(sums[c], line, weight_of_line(axes, line), along);
    }
}

INLINE void interpolate(global const READ *values, const window *source, const places *found,
                        REAL constant_value, vec *sums) {
    EACH_CHANNEL(c) sums[c] = constant_value;
    if (found->is_all_constant)
        return;
    if (found->is_at_edge) {
        /* The call takes copies, so that the usual way keeps its own in registers. */
        const window same_source = *source;
        taps axes[AXES];
        vec made[CHANNELS];
        EACH_AXIS(a) axes[a] = found->axes[a];
        EACH_CHANNEL(c) made[c] = 0;
        weigh_at_edge(values, &same_source, axes, constant_value, made);
        EACH_CHANNEL(c) sums[c] = made[c];
    } else {
        weigh_within(values, source, found, sums);
    }
    EACH_CHANNEL(c) sums[c] = or_constant(sums[c], found->is_constant, constant_value);
}

/* Stores the channels side by side, from element `x` of the row up to `end`. */
INLINE void store_places(const vec *sums, global DST *row, int x, int end) {
    WIDE(DST) made[CHANNELS];
    EACH_CHANNEL(c) made[c] = finish(sums[c]);
    EACH_CHANNEL(part) {
        WIDE(DST) mixed;
        EACH_COMPONENT(i)
        COMPONENT(mixed, i) =
            COMPONENT(made[(part * COMPONENTS + i) % CHANNELS], (part * COMPONENTS + i) / CHANNELS);
        STORE_UP_TO(DST, mixed, row, x + part * COMPONENTS, end)
    }
}

INLINE doubles load_coordinates(global const COORDINATE *from, int x, int end) {
    WIDE(COORDINATE) given;
    if (x + COMPONENTS <= end)
        given = LOAD(from + x);
    else
        EACH_COMPONENT(i) COMPONENT(given, i) = from[min(x + i, end - 1)];
    return CONVERT(given, double);
}

/* A CPU finds the places of so many vectors before it reads any. Its loads then wait for nothing,
 * and many are under way at once. */
#define BATCH (COMPONENTS > 1 ? 64 / COMPONENTS : 1)

#define EACH_VECTOR(v, x)                                                                          \
    ROLLED for (int v = 0, x = first; v < BATCH && x < right; v++, x += COMPONENTS)

kernel void sample(PARAMETERS) {
    OPEN_SOURCE;
    const portion own = own_output(mapping, place);
    const int left = own.left / CHANNELS, right = own.right / CHANNELS;
    const int start = STRETCH(made, DST_AXES - 1).start;
    const double shift = mapping->shift[DST_AXES - 1];
    double slopes[AXES];
    EACH_AXIS(a) slopes[a] = mapping->matrix[a][DST_AXES - 1];
    coordinates += coordinate_panel.s0;
    for (int y = own.top; y < own.bottom; y++) {
        const output_row row = find_row(mapping, place, dst_panel, y);
        for (int first = left; first < right; first += BATCH * COMPONENTS) {
            const int last = min(first + BATCH * COMPONENTS, right) - 1;
            bool are_inner = !IS_MAPPED && BATCH > 1;
            EACH_AXIS(a)
            are_inner &= is_inner(&source, a, row.at[a] + (start + first + shift) * slopes[a]) &
                         is_inner(&source, a, row.at[a] + (start + last + shift) * slopes[a]);
            places batch[BATCH];
            EACH_VECTOR(v, x) {
                const doubles columns = CONVERT(count_up(x, last) + start, double) + shift;
                doubles at[AXES];
                EACH_AXIS(a)
                at[a] =
                    row.at[a] +
                    (IS_MAPPED ? load_coordinates(coordinates + a * coordinate_panel.s1, x, right)
                               : columns * slopes[a]);
                if (are_inner)
                    find_inner_places(&source, at, batch + v % BATCH);
                else
                    find_places(&source, mapping, at, batch + v % BATCH);
            }
            EACH_VECTOR(v, x) {
                vec sums[CHANNELS];
                if (are_inner)
                    weigh_within(values, &source, batch + v % BATCH, sums);
                else
                    interpolate(values, &source, batch + v % BATCH, constant_value, sums);
                store_places(sums, dst + row.start, x * CHANNELS, own.right);
            }
        }
    }
}
#endif
