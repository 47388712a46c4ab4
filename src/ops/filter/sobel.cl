/* Sobel's operator. Along each axis of size 3 it takes a difference, and smooths along the rest. */

#define COMBINE(size, differs, TAP)                                                                \
    ((size) == 1 ? TAP(0) : (differs) ? TAP(2) - TAP(0) : multiply_add(TAP(1), 2, TAP(0) + TAP(2)))

/* Sums of large values lose the digits in which those differ, so differences come first. Smaller
 * integers have exact sums, which neighbouring windows can then share. */
#define DIFFERS_FIRST (IN_IS_FLOAT || IN_BYTES == 8 || ENDS_IN_SOBEL)

/* Floats are divided by the sum of a gradient's weights, so that it cannot overflow. */
#define DIVISOR ((REAL)(IN_IS_FLOAT ? (SIZE_Z == 3 ? 32 : 8) : 1))

INLINE vec shrink(vec value) {
    return value * (1 / DIVISOR);
}

/* The axes that are left to COMBINE. */
#define LEFT(size, own) (DIFFERS_FIRST && axis == (own) ? 1 : (size))

INLINE vec tap(view v, int axis, int z, int y, int x) {
    const int dz = axis == 0 && SIZE_Z > 1, dy = axis == 1 && SIZE_Y > 1;
    const int dx = axis == 2 && SIZE_X > 1;
    if (DIFFERS_FIRST)
        return AT(v, z + 2 * dz, y + 2 * dy, x + 2 * dx) - AT(v, z, y, x);
    return AT(v, z, y, x);
}

INLINE vec along_x(view v, int axis, int z, int y) {
#define TAP(x) tap(v, axis, z, y, x)
    return COMBINE(LEFT(SIZE_X, 2), axis == 2, TAP);
#undef TAP
}

INLINE vec along_z(view v, int axis, int y) {
#define TAP(z) along_x(v, axis, z, y)
    return COMBINE(LEFT(SIZE_Z, 0), axis == 0, TAP);
#undef TAP
}

INLINE vec gradient(view v, int axis, int top) {
#define TAP(y) along_z(v, axis, top + (y))
    return COMBINE(LEFT(SIZE_Y, 1), axis == 1, TAP);
#undef TAP
}

/* A GPU's own root may miss that of a square, which a threshold would show. */
INLINE vec root(vec square) {
#if (SHAPE == SHAPE_GPU || IS_THIN_ON_GPU) && REAL_BYTES == 4 && HAS_FMA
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
    if (!IN_IS_FLOAT || (COMPONENTS == 1 && FIRST_COMPONENT(square <= up && square >= down)))
        return root(square) * DIVISOR;
    const vec scale = square > up ? down : square < down ? up : one;
    const vec undo = square > up ? up * DIVISOR : square < down ? down * DIVISOR : one * DIVISOR;
    return root(sum_of_squares(slopes, scale)) * undo;
}

#if !ENDS_IN_SOBEL
INLINE work prepare(WIDE(IN) input) {
    return shrink(CONVERT(input, REAL));
}

INLINE void make_run(view v, NUMBERS REAL *weights, WIDE(VALUE) results[RUN]) {
#pragma unroll
    for (int i = 0; i < RUN; i++)
        results[i] = magnitude(v, i);
}
#endif
