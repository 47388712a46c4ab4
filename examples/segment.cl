/* Both work on a band. `src` has `rows` rows, of which the first `margin` lie above it. */
#define AT(dx, dy)                                                                                 \
    src[clamp(y + margin + (dy), 0, rows - 1) * width + clamp(x + (dx), 0, width - 1)]

/* The mean of a square, 5 on a side. */
kernel void smooth(global const uchar *src, global uchar *dst, int margin, int rows) {
    int x = get_global_id(0), y = get_global_id(1), width = get_global_size(0), sum = 0;
    for (int dy = -2; dy <= 2; dy++)
        for (int dx = -2; dx <= 2; dx++)
            sum += AT(dx, dy);
    dst[y * width + x] = sum / 25;
}

/* 0 for the background, 128 for the inside of an object, and 255 for its edge. */
kernel void label(global const uchar *src, global uchar *dst, int margin, int rows) {
    int x = get_global_id(0), y = get_global_id(1), width = get_global_size(0);
    uchar darkest = min(min(AT(-1, 0), AT(1, 0)), min(AT(0, -1), AT(0, 1)));
    dst[y * width + x] = AT(0, 0) < 128 ? 0 : darkest < 128 ? 255 : 128;
}
