/* A 3 x 3 sharpening filter, written for one device. */
kernel void sharpen(global const float *src, global float *dst) {
    int x = get_global_id(0), y = get_global_id(1);
    int width = get_global_size(0), height = get_global_size(1);
    int left = max(x - 1, 0), right = min(x + 1, width - 1);
    int above = max(y - 1, 0) * width, here = y * width, below = min(y + 1, height - 1) * width;
    float around = src[above + left] + src[above + x] + src[above + right] + src[here + left] +
                   src[here + right] + src[below + left] + src[below + x] + src[below + right];
    dst[here + x] = 2 * src[here + x] - around / 8;
}
