/* Samples the source on a CPU, under a map that keeps rows as rows, such as a zoom or a shift. A
 * row of the source is first resampled along itself, into a *line*. Rows of the output then weigh
 * lines, which are kept for the next. The arithmetic is that of sample.cl. */
#if BY_LINES

#define VECTORS (WIDTH / COMPONENTS)
#define NO_LINE LONG_MIN
#define CONSTANT_LINE (-1)

/* What a vector of a line takes of a row. If its taps lie within two vectors of the row, its start
 * is where those begin, and `places` count from there. Otherwise that is -1. */
typedef struct {
    ints places[ORDER + 1]; /* Below 0 for the constant. */
    vec weights[ORDER + 1];
} column_taps;

typedef struct {
    column_taps taps[VECTORS];
    int starts[VECTORS];
    int is_constant[WIDTH];
    bool has_constants;
} strip;

static void plan_strip(global const clf_mapping *mapping, clf_block_place place,
                       const window *source, portion own, strip *plan) {
    plan->has_constants = false;
    for (int v = 0; own.left + v * COMPONENTS < own.right; v++) {
        const ints elements = count_up(own.left + v * COMPONENTS, own.right - 1);
        const doubles at =
            mapping->offset[LAST] +
            (CONVERT(elements / CHANNELS + STRETCH(made, DST_AXES - 1).start, double) +
             mapping->shift[DST_AXES - 1]) *
                mapping->matrix[LAST][DST_AXES - 1];
        ints is_constant = 0;
        const taps found = find_taps(folded(mapping, LAST, at, &is_constant), IS_ALONG(LAST));
        STORE(is_constant, plan->is_constant + v * COMPONENTS);
        plan->has_constants |= IS_ANY(is_constant);
        const ints within = WITHIN(source, LAST, found.first);
        const bool is_at_edge = IS_ANY(meets_edge(source, LAST, found.first, within, TAPS(LAST)));
        column_taps *made = plan->taps + v;
        UNROLLED for (int t = 0; t < TAPS(LAST); t++) {
            ints places = within + t;
            ROLLED for (int i = 0; is_at_edge && i < COMPONENTS; i++) COMPONENT(places, i) =
                place_of_tap(source, LAST, COMPONENT(found.first, i) + t);
            made->places[t] = places * CHANNELS + elements % CHANNELS;
            made->weights[t] = found.weights[t];
        }
        /* The coordinates only rise or fall, unless a border has folded them. */
        const ints firsts = made->places[0];
        const int start =
            min(COMPONENT(firsts, 0), COMPONENT(firsts, COMPONENTS - 1)) / CHANNELS * CHANNELS;
        ints beyond = 0;
        UNROLLED for (int t = 0; t < TAPS(LAST); t++) beyond |=
            (made->places[t] - start) & -2 * COMPONENTS;
        const bool is_near = CLANG_ON_CPU && !IS_ANY(beyond) && start >= 0 &&
                             start + 2 * COMPONENTS <= source->count[LAST] * CHANNELS;
        plan->starts[v] = is_near ? start : -1;
        UNROLLED for (int t = 0; t < TAPS(LAST); t++) made->places[t] -= is_near ? start : 0;
    }
}

/* Picks among the components of two vectors, in a few instructions where a gather takes dozens. */
INLINE vec pick(vec low, vec high, ints places) {
#if CLANG_ON_CPU
    const WIDE(REAL_MASK) wide = CONVERT(places, REAL_MASK);
    return wide < COMPONENTS ? __builtin_shufflevector(low, wide)
                             : __builtin_shufflevector(high, wide);
#else
    return low;
#endif
}

/* `row` is NULL for one that is all the constant. */
static void make_line(global const READ *row, const strip *plan, int vectors, REAL constant_value,
                      REAL *line) {
    for (int v = 0; v < vectors; v++) {
        const column_taps *own = plan->taps + v;
        const int start = plan->starts[v];
        vec sum = 0;
        if (row && start >= 0) {
            const vec low = CONVERT(LOAD(row + start), REAL);
            const vec high = CONVERT(LOAD(row + start + COMPONENTS), REAL);
            UNROLLED for (int t = 0; t < TAPS(LAST); t++) sum =
                add_term(sum, t, own->weights[t], pick(low, high, own->places[t]));
        } else {
            UNROLLED for (int t = 0; t < TAPS(LAST); t++) {
                const ints is_constant = own->places[t] >> 31;
                const vec value = row ? gather(row, CONVERT(own->places[t] & ~is_constant, INDEX))
                                      : constant_value;
                sum = add_term(sum, t, own->weights[t],
                               or_constant(value, is_constant, constant_value));
            }
        }
        STORE(sum, line + v * COMPONENTS);
    }
}

/* The lines that a row of the output weighs. */
typedef struct {
    const REAL *lines[LINES];
    REAL weights[LINES];
} blend;

INLINE WIDE(DST)
    blend_at(const blend *own, const strip *plan, int x, REAL constant_value, bool has_constants) {
    vec sum = 0;
    UNROLLED for (int i = 0; i < LINES; i++) sum =
        add_term(sum, i, own->weights[i], LOAD(own->lines[i] + x));
    return finish(has_constants ? or_constant(sum, LOAD(plan->is_constant + x), constant_value)
                                : sum);
}

INLINE void store_row(const blend *own, const strip *plan, REAL constant_value, bool has_constants,
                      bool bypasses, global DST *row, int width) {
    int x = 0;
#if CLANG_ON_CPU && defined(__x86_64__) && DST_BYTES * COMPONENTS >= 32
    /* A store that bypasses the cache saves reading the line first, and must be aligned. */
    if (bypasses && width >= 2 * COMPONENTS) {
        x = -(size_t)row % sizeof(WIDE(DST)) / DST_BYTES;
        if (x)
            STORE(blend_at(own, plan, 0, constant_value, has_constants), row);
        for (; x + COMPONENTS <= width; x += COMPONENTS)
            __builtin_nontemporal_store(blend_at(own, plan, x, constant_value, has_constants),
                                        (global WIDE(DST) *)(row + x));
    }
#endif
    for (; x + COMPONENTS <= width; x += COMPONENTS)
        STORE(blend_at(own, plan, x, constant_value, has_constants), row + x);
    if (x < width) {
        x = max(width - COMPONENTS, 0);
        const WIDE(DST) made = blend_at(own, plan, x, constant_value, has_constants);
        STORE_UP_TO(DST, made, row, x, width)
    }
}

/* Sets the offset in the source of each row that the output's weighs, and the weights. Returns
 * false if it is all the constant. */
INLINE bool find_rows(global const clf_mapping *mapping, const window *source,
                      const output_row *row, long *offsets, blend *own) {
    taps all[AXES];
    ints is_constant = 0;
    UNROLLED for (int a = 0; a < LAST; a++) {
        doubles at = row->at[a];
        if (!(row->at[a] >= 0 && row->at[a] <= mapping->lengths[a] - 1))
            at = folded(mapping, a, at, &is_constant);
        all[a] = find_taps(at, IS_ALONG(a));
    }
    UNROLLED for (int i = 0; i < LINES; i++) {
        offsets[i] = 0;
        UNROLLED for (int a = 0; a < LAST; a++) {
            const int at =
                place_of_tap(source, a, FIRST_COMPONENT(all[a].first) + tap_of_line(i, a));
            offsets[i] =
                at < 0 || offsets[i] < 0 ? CONSTANT_LINE : offsets[i] + (long)at * source->pitch[a];
        }
        own->weights[i] = FIRST_COMPONENT(weight_of_line(all, i));
    }
    return !FIRST_COMPONENT(is_constant);
}

INLINE int find_among(const long *offsets, long offset) {
    int i = 0;
    while (i < LINES && offsets[i] != offset)
        i++;
    return i;
}

kernel void sample(PARAMETERS) {
    OPEN_SOURCE;
    const portion own = own_output(mapping, place);
    const int width = own.right - own.left, vectors = (width + COMPONENTS - 1) / COMPONENTS;
    strip plan;
    plan_strip(mapping, place, &source, own, &plan);
    vec lines[LINES][VECTORS];
    long held[LINES];
    for (int i = 0; i < LINES; i++)
        held[i] = NO_LINE;
    for (int y = own.top; y < own.bottom; y++) {
        const output_row row = find_row(mapping, place, dst_panel, y);
        global DST *to = dst + row.start + own.left;
        long offsets[LINES];
        blend mix;
        if (!find_rows(mapping, &source, &row, offsets, &mix)) {
            const WIDE(DST) made = finish(constant_value);
            for (int x = 0; x < width; x += COMPONENTS)
                STORE_UP_TO(DST, made, to, x, width)
            continue;
        }
        for (int i = 0; i < LINES; i++) {
            int slot = find_among(held, offsets[i]);
            if (slot == LINES) {
                for (slot = 0; find_among(offsets, held[slot]) < LINES; slot++)
                    ;
                held[slot] = offsets[i];
                make_line(offsets[i] < 0 ? 0 : values + offsets[i], &plan, vectors, constant_value,
                          (REAL *)lines[slot]);
            }
            mix.lines[i] = (const REAL *)lines[slot];
        }
        if (plan.has_constants)
            store_row(&mix, &plan, constant_value, true, place.bypasses, to, width);
        else
            store_row(&mix, &plan, constant_value, false, place.bypasses, to, width);
    }
#if CLANG_ON_CPU && defined(__x86_64__)
    __builtin_ia32_sfence();
#endif
}
#endif
