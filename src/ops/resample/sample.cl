/* Samples the source under any map. Each component of a vector has coordinates of its own. */
#if !BY_LINES

#if LINES <= 16
#define EACH_LINE(line) UNROLLED for (int line = 0; line < LINES; line++)
#else
#define EACH_LINE(line) _Pragma("unroll 1") for (int line = 0; line < LINES; line++)
#endif

#if CLANG_ON_CPU && ORDER == 1 && CHANNELS == 1 && READ_BYTES <= 4 && IS_ALONG(LAST)
#if READ_BYTES == 1
#define PAIR ushort
#define HALF uchar
#elif READ_BYTES == 2
#define PAIR uint
#define HALF ushort
#else
#define PAIR ulong
#define HALF uint
#endif
typedef PAIR loose_pair __attribute__((aligned(1), may_alias));

/* A CPU loads one component at a time, so it takes both taps in each load. */
INLINE vec weigh_line(global const READ *from, indices offsets, const taps *own) {
    WIDE(PAIR) pairs;
    EACH_COMPONENT(i) pairs[i] = *(global const loose_pair *)(from + offsets[i]);
    const vec first = CONVERT(BITS_AS(CONVERT(pairs, HALF), READ), REAL);
    const vec second = CONVERT(BITS_AS(CONVERT(pairs >> 8 * READ_BYTES, HALF), READ), REAL);
    return multiply_add(own->weights[1], second, own->weights[0] * first);
}
#else
INLINE vec weigh_line(global const READ *from, indices offsets, const taps *own) {
    vec sum = 0;
    UNROLLED for (int t = 0; t < TAPS(LAST); t++) sum =
        add_term(sum, t, own->weights[t], gather(from + t * CHANNELS, offsets));
    return sum;
}
#endif

/* No tap is beyond an edge, and `offsets` has the first. */
INLINE vec weigh_within(global const READ *values, const window *source, const taps *all,
                        indices offsets) {
    vec sum = 0;
    EACH_LINE(line) {
        global const READ *from = values;
        UNROLLED for (int a = 0; a < LAST; a++) from += tap_of_line(line, a) * source->pitch[a];
        sum = add_term(sum, line, weight_of_line(all, line), weigh_line(from, offsets, all + LAST));
    }
    return sum;
}

/* The same arithmetic, with each tap put through the border. */
static __attribute__((noinline)) vec weigh_at_edge(global const READ *values, const window *source,
                                                   const taps *all, const ints *channels,
                                                   REAL constant_value) {
    int places[AXES][ORDER + 1][COMPONENTS];
    _Pragma("unroll 1") for (int a = 0; a < AXES; a++) {
        int firsts[COMPONENTS];
        STORE(all[a].first, firsts);
        _Pragma("unroll 1") for (int i = 0; i < COMPONENTS * TAPS(a); i++)
            places[a][i / COMPONENTS][i % COMPONENTS] =
                place_of_tap(source, a, firsts[i % COMPONENTS] + i / COMPONENTS);
    }
    vec sum = 0;
    _Pragma("unroll 1") for (int line = 0; line < LINES; line++) {
        vec along = 0;
        _Pragma("unroll 1") for (int t = 0; t < TAPS(LAST); t++) {
            indices offsets = CONVERT(*channels, INDEX);
            ints is_constant = 0;
            EACH_AXIS(a) {
                const ints own = LOAD(places[a][a == LAST ? t : tap_of_line(line, a)]);
                is_constant |= own >> 31;
                offsets += CONVERT(own & ~(own >> 31), INDEX) * source->pitch[a];
            }
            along = add_term(along, t, all[LAST].weights[t],
                             or_constant(gather(values, offsets), is_constant, constant_value));
        }
        sum = add_term(sum, line, weight_of_line(all, line), along);
    }
    return sum;
}

INLINE vec interpolate(global const READ *values, const window *source,
                       global const clf_mapping *mapping, doubles *at, ints channels,
                       REAL constant_value) {
    ints is_constant = 0, is_outside = 0;
    EACH_AXIS(a)
    is_outside |= ~IS_TRUE((at[a] >= 0) & (at[a] <= (double)(mapping->lengths[a] - 1)));
    if (IS_ANY(is_outside)) {
        EACH_AXIS(a) at[a] = folded(mapping, a, at[a], &is_constant);
        if (!IS_ANY(~is_constant))
            return constant_value;
    }
    taps all[AXES];
    ints is_at_edge = 0;
    indices offsets = CONVERT(channels, INDEX);
    EACH_AXIS(a) {
        all[a] = find_taps(at[a], IS_ALONG(a));
        const ints first = all[a].first;
        const ints within = WITHIN(source, a, first);
        is_at_edge |= meets_edge(source, a, first, within);
        offsets += CONVERT(within & ~is_constant, INDEX) * source->pitch[a];
    }
    vec sum;
    if (IS_ANY(is_at_edge & ~is_constant)) {
        /* Copies are passed, so that the usual way keeps its own in registers. */
        const window same_source = *source;
        taps same[AXES];
        EACH_AXIS(a) same[a] = all[a];
        sum = weigh_at_edge(values, &same_source, same, &channels, constant_value);
    } else {
        sum = weigh_within(values, source, all, offsets);
    }
    return or_constant(sum, is_constant, constant_value);
}

INLINE doubles load_coordinates(global const COORDINATE *from, int x, int end) {
    WIDE(COORDINATE) given;
    if (x + COMPONENTS <= end)
        given = LOAD(from + x);
    else
        EACH_COMPONENT(i) COMPONENT(given, i) = from[min(x + i, end - 1)];
    return CONVERT(given, double);
}

kernel void sample(PARAMETERS) {
    OPEN_SOURCE;
    const portion own = own_output(mapping, place);
    for (int y = own.top; y < own.bottom; y++) {
        const output_row row = find_row(mapping, place, dst_panel, y);
        for (int x = own.left; x < own.right; x += COMPONENTS) {
            const ints elements = count_up(x, own.right - 1);
            const doubles columns = find_columns(mapping, place, elements);
            doubles at[AXES];
            EACH_AXIS(a)
            at[a] = row.at[a] + (IS_MAPPED ? load_coordinates(coordinates + coordinate_panel.s0 +
                                                                  a * coordinate_panel.s1,
                                                              x, own.right)
                                           : columns * mapping->matrix[a][DST_AXES - 1]);
            const WIDE(DST) made = finish(
                interpolate(values, &source, mapping, at, elements % CHANNELS, constant_value));
            STORE_UP_TO(DST, made, dst + row.start, x, own.right)
        }
    }
}
#endif
