/* A stage with no window. It takes its rows as one run of elements, in vectors that are aligned in
 * the output. Each pixel of the input has INPUTS channels, which it turns into brightness. */

INLINE WIDE(VALUE) brightness(const WIDE(IN) channels[INPUTS]) {
#if INPUTS < 3
    return channels[0];
#else
    const vec red = CONVERT(channels[0], REAL), green = CONVERT(channels[1], REAL);
    const vec blue = CONVERT(channels[2], REAL);
    const vec of_red = (REAL)2126 / 10000, of_blue = (REAL)722 / 10000;
    /* This keeps a grey pixel exactly, but a float's differences could overflow. */
    if (!IN_IS_FLOAT)
        return multiply_add(of_red, red - green, multiply_add(of_blue, blue - green, green));
    const vec mean =
        multiply_add(of_red, red, multiply_add(of_blue, blue, (REAL)7152 / 10000 * green));
    /* Rounding must not take the mean outside its channels. A NaN fails every comparison. */
    vec least = red < green ? red : green, most = red > green ? red : green;
    least = blue < least ? blue : least;
    most = blue > most ? blue : most;
    return mean < least ? least : mean > most ? most : mean;
#endif
}

/* Takes `count` pixels, and fills the other components with the last of them. */
INLINE WIDE(VALUE) gather(global const IN *pixels, int count) {
    WIDE(IN) channels[INPUTS];
#pragma unroll
    for (int c = 0; c < INPUTS; c++) {
        IN components[COMPONENTS];
#pragma unroll
        for (int i = 0; i < COMPONENTS; i++)
            components[i] = pixels[min(i, count - 1) * INPUTS + c];
        channels[c] = LOAD(components);
    }
    return brightness(channels);
}

INLINE WIDE(VALUE) load_pixels(global const IN *pixels, bool is_aligned) {
#if INPUTS == 1
    /* A GPU loads a vector with one instruction only through a pointer of its type. */
    return is_aligned ? *(global const WIDE(IN) *)pixels : LOAD(pixels);
#elif CLANG_ON_CPU
    WIDE(IN) loaded[INPUTS], channels[INPUTS];
#pragma unroll
    for (int c = 0; c < INPUTS; c++)
        loaded[c] = LOAD(pixels + c * COMPONENTS);
#pragma unroll
    for (int i = 0; i < COMPONENTS * INPUTS; i++)
        channels[i % INPUTS][i / INPUTS] = loaded[i / COMPONENTS][i % COMPONENTS];
    return brightness(channels);
#else
    return gather(pixels, COMPONENTS);
#endif
}

/* Steps that are dear are worked out once for each value of a byte, by each work-group. */
#if USES_TABLE
#define TABLE_SIZE 256
INLINE void fill_table(local OUT *table, NUMBERS char *constants) {
    for (int i = get_local_id(0); i < TABLE_SIZE; i += GROUP)
        table[i] = FIRST_COMPONENT(finish((WIDE(IN))(IN)i, constants));
}

INLINE WIDE(OUT) apply(WIDE(VALUE) value, local const OUT *table, NUMBERS char *constants) {
    IN bytes[COMPONENTS];
    OUT results[COMPONENTS];
    STORE(value, bytes);
#pragma unroll
    for (int i = 0; i < COMPONENTS; i++)
        results[i] = table[(uchar)bytes[i]];
    return LOAD(results);
}
#else
#define TABLE_SIZE 1
#define apply(value, table, constants) finish(value, constants)
#endif

/* Makes RUN vectors from element `x` on, a work-group's width apart. */
INLINE void map_run(global const IN *src, global OUT *dst, long x, long count, bool bypass,
                    local const OUT *table, NUMBERS char *constants) {
    const int stride = GROUP * COMPONENTS;
    if (x < 0 || x + (RUN - 1) * stride + COMPONENTS > count) {
#pragma unroll 1
        for (int i = 0; i < RUN; i++, x += stride) {
            const long first = max(x, 0L);
            const int components = clamp(min(x + COMPONENTS, count) - first, 0L, (long)COMPONENTS);
            if (components)
                store_output(dst + first, components, 0,
                             apply(gather(src + first * INPUTS, components), table, constants));
        }
        return;
    }
    src += x * INPUTS;
#if USES_TABLE && SHAPE == SHAPE_CPU
    /* Taking components out of a vector and putting them back would cost more than the table saves.
     */
#pragma unroll 16
    for (int i = 0; i < RUN * COMPONENTS; i++)
        *(volatile global OUT *)(dst + x + i) = table[(uchar)src[i]];
    return;
#endif
    WIDE(VALUE) values[RUN];
    if (!CLANG_ON_CPU && (size_t)src % sizeof(WIDE(IN)) == 0) {
#pragma unroll
        for (int i = 0; i < RUN; i++)
            values[i] = load_pixels(src + i * stride * INPUTS, true);
    } else {
#pragma unroll
        for (int i = 0; i < RUN; i++)
            values[i] = load_pixels(src + i * stride * INPUTS, false);
    }
    if (CAN_BYPASS && bypass) {
#pragma unroll
        for (int i = 0; i < RUN; i++)
            STORE_BYPASSING(apply(values[i], table, constants), dst + x + i * stride);
    } else {
#pragma unroll
        for (int i = 0; i < RUN; i++)
            *(global WIDE(OUT) *)(dst + x + i * stride) = apply(values[i], table, constants);
    }
}

/* A part is `strip_width` elements. */
kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void map(STAGE_PARAMETERS) {
    local OUT table[TABLE_SIZE];
#if USES_TABLE
    fill_table(table, constants);
#if GROUP > 1
    barrier(CLK_LOCAL_MEM_FENCE);
#endif
#endif
    const long pitch = frame.width * frame.channels, count = (frame.end - frame.first) * pitch;
    /* The frame counts the output's elements, and an input row has INPUTS times as many. */
    src +=
        find_row(&frame, src_starts, frame.first) + (INPUTS - 1) * find_row(&frame, 0, frame.first);
    dst += dst_starts.s0 + frame.output_skip * pitch;
    const int shift = (size_t)dst / OUT_BYTES % COMPONENTS;
#if SHAPE == SHAPE_CPU
    EACH_PART_TAKEN(part) {
        const long first = (long)part * frame.strip_width - shift;
        for (long x = first; x < min(first + frame.strip_width, count); x += RUN * COMPONENTS) {
#pragma unroll
            for (int at = 0; at < RUN * COMPONENTS * INPUTS; at += 64 / sizeof(IN))
                PREFETCH(src + x * INPUTS + at + 2048 / sizeof(IN));
            map_run(src, dst, x, count, frame.bypass, table, constants);
        }
    }
    END_BYPASS();
#else
    map_run(src, dst,
            (long)get_group_id(0) * frame.strip_width + get_local_id(0) * COMPONENTS - shift, count,
            false, table, constants);
#endif
}
