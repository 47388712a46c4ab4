/* The kernels that time a device. VECTOR is a type of floats, and LOAD its vload. */

/* A CPU wants a long run for each work-item, and a GPU a run of one. */
kernel void copy(global const VECTOR *from, global VECTOR *to, int rounds) {
    size_t first = get_global_id(0) * RUN;
    for (size_t i = first; i < first + RUN; i++)
        to[i] = from[i];
}

/* If all of a vector's numbers were the same, a compiler could work out only one. */
constant float component_numbers[] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16};

#if HAS_FMA
#define STEP(x) x = fma(x, scale, shift)
#else
#define STEP(x) x = x * scale + shift
#endif

/* Each round is 32 multiply-adds of a vector, in 8 chains so that none waits for another. The
 * numbers stay far from overflow and from denormals. */
kernel void compute(global const VECTOR *from, global VECTOR *to, int rounds) {
    VECTOR scale = 0.5f + 0.25f / (rounds + 1),
           shift = LOAD(0, component_numbers) + (float)get_global_id(0);
    VECTOR a = shift, b = a + 1, c = a + 2, d = a + 3, e = a + 4, f = a + 5, g = a + 6, h = a + 7;
    for (int i = 0; i < rounds; i++) {
        STEP(a), STEP(b), STEP(c), STEP(d), STEP(e), STEP(f), STEP(g), STEP(h);
        STEP(a), STEP(b), STEP(c), STEP(d), STEP(e), STEP(f), STEP(g), STEP(h);
        STEP(a), STEP(b), STEP(c), STEP(d), STEP(e), STEP(f), STEP(g), STEP(h);
        STEP(a), STEP(b), STEP(c), STEP(d), STEP(e), STEP(f), STEP(g), STEP(h);
    }
    /* This is never true, but the compiler can't know. */
    VECTOR sum = a + b + c + d + e + f + g + h;
    if (any(sum < 0))
        *to = sum;
}
