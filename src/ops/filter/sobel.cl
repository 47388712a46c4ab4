/* Sobel's operator. Along each axis of size 3 it takes a difference, and smooths along the rest. */

#define COMBINE(size, differs, TAP)                                                                \
    ((size) == 1 ? TAP(0) : (differs) ? TAP(2) - TAP(0) : multiply_add(TAP(1), 2, TAP(0) + TAP(2)))

INLINE vec along_x(view v, int axis, int z, int y) {
#define TAP(x) AT(v, z, y, x)
    return COMBINE(SIZE_X, axis == 2, TAP);
#undef TAP
}

INLINE vec along_z(view v, int axis, int y) {
#define TAP(z) along_x(v, axis, z, y)
    return COMBINE(SIZE_Z, axis == 0, TAP);
#undef TAP
}

INLINE vec gradient(view v, int axis, int top) {
#define TAP(y) along_z(v, axis, top + (y))
    return COMBINE(SIZE_Y, axis == 1, TAP);
#undef TAP
}

/* A GPU's own root may miss that of a square, which a threshold would show. */
INLINE vec root(vec square) {
#if SHAPE == SHAPE_GPU && REAL_BYTES == 4 && HAS_FMA
    const vec inverse = rsqrt(square), near = square * inverse;
    return near == near ? fma(fma(-near, near, square), 0.5f * inverse, near) : square;
#else
    return sqrt(square);
#endif
}

INLINE vec sum_of_squares(const vec slopes[3], vec scale) {
    const int sizes[] = {SIZE_Z, SIZE_Y, SIZE_X};
    vec sum = 0;
#pragma unroll
    for (int axis = 0; axis < 3; axis++)
        if (sizes[axis] > 1)
            sum = multiply_add(slopes[axis] * scale, slopes[axis] * scale, sum);
    return sum;
}

#if REAL_BYTES == 4
#define FAR 0x1p90f
#else
#define FAR 0x1p700
#endif

/* Of the window that starts at row `top`. Squares that overflow or vanish, which those of integers
 * never do, are made again from slopes that have been scaled. */
INLINE vec magnitude(view v, int top) {
    const vec slopes[] = {gradient(v, 0, top), gradient(v, 1, top), gradient(v, 2, top)};
    const vec square = sum_of_squares(slopes, 1), up = FAR, down = 1 / FAR, one = 1;
    if (!IN_IS_FLOAT || (LANES == 1 && FIRST_LANE(square <= up && square >= down)))
        return root(square);
    const vec scale = square > up ? down : square < down ? up : one;
    return root(sum_of_squares(slopes, scale)) * (square > up ? up : square < down ? down : one);
}

#if !ENDS_IN_SOBEL
INLINE work prepare(WIDE(IN) input) {
    return CONVERT(input, REAL);
}

INLINE void make_run(view v, NUMBERS REAL *weights, WIDE(VALUE) results[RUN]) {
#pragma unroll
    for (int i = 0; i < RUN; i++)
        results[i] = magnitude(v, i);
}
#endif
