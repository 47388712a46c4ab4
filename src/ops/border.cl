/* As clf_border. */
enum {
    REFLECT,
    NEAREST,
    MIRROR,
    WRAP,
    CONSTANT
};

/* The index in [0, n) that stands for `i`, or -1 for the constant. */
INLINE int apply_border(int i, int n, int border) {
    if (i >= 0 && i < n)
        return i;
    if (border == NEAREST || border == CONSTANT)
        return border == CONSTANT ? -1 : i < 0 ? 0 : n - 1;
    const int period = border == WRAP ? n : border == REFLECT ? 2 * n : max(2 * n - 2, 1);
    const int phase = i < 0 ? period - 1 - (-1 - i) % period : i % period;
    return phase < n ? phase : period - phase - (border == REFLECT);
}
