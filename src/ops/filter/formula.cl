/* A stage that is a formula. It takes its slices as one run of elements.
 *
 * The host writes `formula`, and EACH_SOURCE(DO), which is DO(number, type, levels, table, inner)
 * for each source. A source that is broadcast has a table in the constants, of a length and a
 * stride for each of its levels: the runs of axes that it has or lacks, innermost first. Any other
 * has no levels. If it has two, and the first is so short that a vector holds several, `inner` is
 * the length of that, and otherwise 0. */

/* The element of a broadcast source that serves the output's element `index`. */
INLINE long locate(global const long *table, int levels, long index) {
    long at = 0;
#pragma unroll
    for (int level = 0; level < levels - 1; level++) {
        at += index % table[2 * level] * table[2 * level + 1];
        index /= table[2 * level];
    }
    return at + index * table[2 * levels - 1];
}

/* Sets the element that each of `count` components takes. It divides only where two levels end. */
INLINE void locate_each(global const long *table, int levels, long index, int count, long *places) {
    long inner = table[0], outer = table[2], at = 0;
#pragma unroll 1
    for (int i = 0; i < count; i++, inner++, at += table[1]) {
        if (inner == table[0]) {
            inner = 0;
            at += table[3] - table[0] * table[1];
            if (++outer >= table[2]) {
                inner = (index + i) % table[0];
                outer = (index + i) / table[0] % table[2];
                at = locate(table, levels, index + i);
            }
        }
        places[i] = at;
    }
}

INLINE long start_of(long4 starts, const clf_formula_frame *frame, int port) {
    const int piece = frame->pieces >> 2 * port & 3;
    return (piece == 0 ? starts.s0 : piece == 1 ? starts.s1 : starts.s2) + frame->offsets[port];
}

#define PARAMETERS(n, type, levels, table, inner)                                                  \
    global const type *restrict src##n, long4 starts##n,
#define MOVE_TO_START(n, type, levels, table, inner) src##n += start_of(starts##n, &frame, n);
#define ARGUMENT(n, type, levels, table, inner) v##n,
#define EACH_COMPONENT _Pragma("unroll") for (int i = 0; i < COMPONENTS; i++)

/* Components past the end repeat the last element. */
#define LOAD_SOURCE(n, type, levels, table, inner)                                                 \
    WIDE(type) v##n;                                                                               \
    global const long *levels_of##n = (global const long *)constants + table;                      \
    if (!levels && count == COMPONENTS) {                                                          \
        v##n = LOAD(src##n + x);                                                                   \
    } else if (levels && count == COMPONENTS &&                                                    \
               (frame.first + x) % levels_of##n[0] + COMPONENTS <= levels_of##n[0]) {              \
        global const type *first = src##n + locate(levels_of##n, levels, frame.first + x);         \
        if (levels_of##n[1])                                                                       \
            v##n = LOAD(first);                                                                    \
        else                                                                                       \
            v##n = *first;                                                                         \
    } else if (inner && count == COMPONENTS && (frame.first + x) % max(inner, 1) == 0) {           \
        global const type *first = src##n + (frame.first + x) / max(inner, 1) * levels_of##n[3];   \
        type components[COMPONENTS];                                                               \
        if (levels_of##n[1])                                                                       \
            EACH_COMPONENT components[i] = first[i % max(inner, 1)];                               \
        else                                                                                       \
            EACH_COMPONENT components[i] = first[i / max(inner, 1)];                               \
        v##n = LOAD(components);                                                                   \
    } else {                                                                                       \
        long places[COMPONENTS];                                                                   \
        type components[COMPONENTS];                                                               \
        if (levels)                                                                                \
            locate_each(levels_of##n, levels, frame.first + x, count, places);                     \
        _Pragma("unroll 1") for (int i = 0; i < COMPONENTS; i++) components[i] =                   \
            src##n[levels ? places[min(i, count - 1)] : x + min(i, count - 1)];                    \
        v##n = LOAD(components);                                                                   \
    }

/* A part is `part_width` elements. A CPU's cores take parts until none is left. */
kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void
pointwise(EACH_SOURCE(PARAMETERS) global OUT *restrict dst, long4 dst_starts,
          global char *restrict constants, volatile global int *counters, clf_formula_frame frame) {
    EACH_SOURCE(MOVE_TO_START)
    dst += start_of(dst_starts, &frame, CLF_MAX_SOURCES);
    constants += frame.numbers;
#if SHAPE == SHAPE_CPU
    for (long part;
         (part = atomic_inc(counters + frame.counter)) * frame.part_width < frame.count;) {
#else
    {
        const long part = get_group_id(0);
#endif
        const long end = min((part + 1) * frame.part_width, frame.count);
        for (long x = part * frame.part_width + get_local_id(0) * COMPONENTS; x < end;
             x += GROUP * COMPONENTS) {
            const int count = COMPONENTS == 1 || end - x > COMPONENTS ? COMPONENTS : end - x;
            EACH_SOURCE(LOAD_SOURCE)
            const WIDE(OUT) result = formula(EACH_SOURCE(ARGUMENT) constants);
            if (count == COMPONENTS) {
                STORE(result, dst + x);
            } else {
                OUT components[COMPONENTS];
                STORE(result, components);
#pragma unroll 1
                for (int i = 0; i < count; i++)
                    dst[x + i] = components[i];
            }
        }
    }
}
