/* The stencil, with addresses that depend on data. The pixels are below 1, so each shift is 0. */
#include "../examples/stencil.cl"

kernel void read_by_data(global const float *src, global float *dst) {
    sharpen(src + (int)src[0], dst);
}

kernel void write_by_data(global const float *src, global float *dst) {
    sharpen(src, dst + (int)src[0]);
}
