/* A work-item goes through a patch in order, and adds each run of one label to that label's record.
 * It starts another for a label that it has forgotten. */

DEFINE_KEY(label_key, LABEL, LABEL_KIND)
DEFINE_KEY(value_key, VALUE, VALUE_KIND)

#define IS_NARROW (VALUE_BYTES <= 2)
#define DIGITS (IS_NARROW ? 1 : CLF_SUM_DIGITS)
#define SQUARE_DIGITS (IS_NARROW ? 1 : CLF_SQUARE_DIGITS)

/* Runs are short, so a loop takes one vector at a time, and the last with a mask. */
#if CLANG_ON_CPU
#define IN_VECTORS                                                                                 \
    _Pragma("clang loop vectorize_width(8) interleave_count(1) vectorize_predicate(enable)")
#else
#define IN_VECTORS
#endif

typedef struct {
    clf_record head;
#if HAS_EXTREMES
    clf_record_extremes extremes;
#endif
#if HAS_SUM
    long sum[DIGITS];
#endif
#if HAS_MOMENTS
    long by_row[DIGITS], by_column[DIGITS];
#endif
#if HAS_SQUARES
    long squares[SQUARE_DIGITS];
#endif
} record;

/* The low 32 of the bits that start at bit `from` of a number, which may be any distance away. */
INLINE long digit_of(ulong number, int from) {
    const ulong moved = from < 0 ? number << -from : number >> from;
    return from > -CLF_DIGIT_BITS && from < 64 ? (uint)moved : 0;
}

#define DROP_DIGITS(digits, count, dropped)                                                        \
    for (int turn = min(dropped, count); turn; turn--) {                                           \
        _Pragma("unroll") for (int i = 0; i < count; i++) digits[i] =                              \
            i + 1 < count ? digits[i + 1] : 0;                                                     \
    }

#if HAS_SUM
INLINE void raise_top(record *own, int top) {
    const int rise = top - own->head.top_digit;
    own->head.top_digit = top;
    DROP_DIGITS(own->sum, DIGITS, rise)
#if HAS_MOMENTS
    DROP_DIGITS(own->by_row, DIGITS, rise)
    DROP_DIGITS(own->by_column, DIGITS, rise)
#endif
#if HAS_SQUARES
    DROP_DIGITS(own->squares, SQUARE_DIGITS, 2 * rise)
#endif
}

#if VALUE_KIND == 2
#define FRACTION_BITS (VALUE_BYTES == 4 ? 23 : 52)

/* The magnitude's bits, or 0 for an infinity or a NaN. */
INLINE VALUE finite_bits(VALUE bits) {
    return (bits & VALUE_BITS) < INFINITY_BITS(VALUE) ? bits & VALUE_BITS : 0;
}

/* The place of a magnitude's lowest bit, in least denormals. */
INLINE int place_of(VALUE magnitude) {
    const int exponent = magnitude >> FRACTION_BITS;
    return exponent ? exponent - 1 : 0;
}

/* Readies the record for some floats. Adding them then needs no branch. */
INLINE void make_room(record *own, global const VALUE *values, int from, int to) {
    VALUE largest = 0, specials = 0;
    IN_VECTORS for (int x = from; x < to; x++) {
        const VALUE bits = values[x], magnitude = bits & VALUE_BITS;
        largest = finite_bits(bits) > largest ? finite_bits(bits) : largest;
        specials |= magnitude < INFINITY_BITS(VALUE)   ? 0
                    : magnitude > INFINITY_BITS(VALUE) ? CLF_HAS_NAN
                    : bits & TOP_BIT(VALUE)            ? CLF_HAS_MINUS_INFINITY
                                                       : CLF_HAS_INFINITY;
    }
    own->head.specials |= specials;
    const int top = (place_of(largest) + FRACTION_BITS) / CLF_DIGIT_BITS;
    if (top > own->head.top_digit)
        raise_top(own, top);
}
#endif

INLINE ulong high_square(ulong number) {
#if CLANG_ON_CPU
    /* A CPU's vectors have no mul_hi. */
    const ulong low = (uint)number, high = number >> 32;
    return high * high + ((low * high + (low * low >> 33)) >> 31);
#else
    return mul_hi(number, number);
#endif
}

INLINE void add_value(record *own, VALUE bits, int y, int x) {
    const bool is_negative = VALUE_KIND && bits & TOP_BIT(VALUE);
#if VALUE_KIND == 2
    const int place = place_of(finite_bits(bits));
    const ulong magnitude = finite_bits(bits) - ((VALUE)place << FRACTION_BITS);
    const int from = (own->head.top_digit + 1 - DIGITS) * CLF_DIGIT_BITS - place;
#else
    const ulong magnitude = is_negative ? (VALUE)-bits : bits;
    const int from = 0;
#endif
#pragma unroll
    for (int i = 0; i < DIGITS; i++) {
        const long size = digit_of(magnitude, from + i * CLF_DIGIT_BITS);
        const long digit = is_negative ? -size : size;
        own->sum[i] += digit;
#if HAS_MOMENTS
        own->by_row[i] += digit * y;
        own->by_column[i] += digit * x;
#endif
    }
#if HAS_SQUARES
    const ulong low = magnitude * magnitude;
    const ulong high = VALUE_BYTES == 8 ? high_square(magnitude) : 0;
#pragma unroll
    for (int i = 0; i < SQUARE_DIGITS; i++) {
        const int bit = 2 * from + i * CLF_DIGIT_BITS;
        own->squares[i] += digit_of(low, bit) | digit_of(high, bit - 64);
    }
#endif
}
#endif

#if HAS_EXTREMES
INLINE void compare_value(clf_record_extremes *own, VALUE bits, uint place) {
    const bool is_nan = IS_NAN(bits, VALUE, VALUE_KIND);
    const ulong low = is_nan ? 0 : value_key(bits), high = is_nan ? (VALUE)-1 : low;
    own->least_at = HAS_PLACES && low < own->least ? place : own->least_at;
    own->greatest_at = HAS_PLACES && high > own->greatest ? place : own->greatest_at;
    own->least = low < own->least ? low : own->least;
    own->greatest = high > own->greatest ? high : own->greatest;
}
#endif

INLINE void add_run(record *own, global const VALUE *values, int y, int from, int to) {
    clf_record *head = &own->head;
    head->area += to - from;
    head->last_row = y;
    head->first_column = min((int)head->first_column, from);
    head->last_column = max((int)head->last_column, to - 1);
    head->row_sum += y * (to - from);
    head->column_sum += (from + to - 1) * (to - from) / 2;
#if ON_CPU && HAS_SUM && VALUE_KIND == 2
    make_room(own, values, from, to);
    IN_VECTORS for (int x = from; x < to; x++) add_value(own, values[x], y, x);
#endif
#if !ON_CPU
#pragma unroll 4
#endif
    for (int x = from; x < to; x++) {
#if HAS_SUM && VALUE_KIND != 2
        add_value(own, values[x], y, x);
#elif HAS_SUM && !ON_CPU
        make_room(own, values, x, x + 1);
        add_value(own, values[x], y, x);
#endif
#if HAS_EXTREMES
        compare_value(&own->extremes, values[x], y << 16 | x);
#endif
    }
}

INLINE record start_record(ulong label, long corner, int y, int x) {
    record own = {{label, corner, 0, 0, 0, y, y, x, x, 0, 0}};
#if HAS_EXTREMES
    own.extremes = (clf_record_extremes){ULONG_MAX, 0, y << 16 | x, y << 16 | x};
#endif
    return own;
}

#if ON_CPU
INLINE int end_of_run(global const LABEL *row, int x, int width) {
    const int stride = 16;
    const LABEL label = row[x];
#if CLANG_ON_CPU
    for (LABEL differs = 0; x + stride <= width; x += stride) {
        for (int i = 0; i < stride; i++)
            differs |= row[x + i] ^ label;
        if (differs)
            break;
    }
#endif
    while (x < width && row[x] == label)
        x++;
    return x;
}
#else
/* A bit for the last element of each run. A GPU would wait for every load of a loop that may end at
 * any, so all of the row, of at most 64, is loaded first. */
INLINE ulong find_run_ends(global const LABEL *row, int width) {
    ulong ends = 1UL << (width - 1);
    LABEL before = row[0];
#pragma unroll
    for (int x = 1; x < PATCH_WIDTH; x++) {
        const LABEL label = row[min(x, width - 1)];
        ends |= (ulong)(label != before) << (x - 1);
        before = label;
    }
    return ends;
}
#endif

kernel void measure(global record *records, global const LABEL *labels, long4 label_starts,
                    global const VALUE *values, long4 value_starts, clf_measure_frame frame) {
    const clf_band band = own_band(&frame.tile);
    const patch area = own_patch(&band);
    const int width = band.extent[CLF_COLUMN], columns = area.columns;
    const long corner = band.start + area.corner;
    labels += label_starts.s0 + corner;
    values += value_starts.s0 + corner;

    uint slots[SLOTS];
    for (int i = 0; i < SLOTS; i++)
        slots[i] = 0;
    for (int y = 0; y < area.rows; y++, labels += width, values += width) {
#if !ON_CPU
        ulong ends = HAS_LABELS ? find_run_ends(labels, columns) : 1UL << (columns - 1);
#endif
        for (int x = 0, end; x < columns; x = end) {
#if ON_CPU
            end = HAS_LABELS ? end_of_run(labels, x, columns) : columns;
#else
            end = popcount(ends ^ (ends - 1));
            ends &= ends - 1;
#endif
            const LABEL bits = HAS_LABELS ? labels[x] : 1;
            if ((!HAS_BACKGROUND && !(bits & LABEL_BITS)) || IS_NAN(bits, LABEL, LABEL_KIND))
                continue;
            const ulong label = label_key(bits);
            uint *pair = slots_of(slots, label);
            uint index = pair[0] && records[pair[0]].head.label == label   ? pair[0]
                         : pair[1] && records[pair[1]].head.label == label ? pair[1]
                                                                           : 0;
            record own;
            if (index) {
                own = records[index];
            } else {
                index = new_entry(records);
                if (index > frame.most_records)
                    return;
                remember(pair, index);
                own = start_record(label, frame.tile.start + corner, y, x);
            }
            add_run(&own, values, y, x, end);
            records[index] = own;
        }
    }
}
