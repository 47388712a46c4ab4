/* One step of heat diffusion on an insulated plate. */
kernel void diffuse(global const float *now, global float *next) {
    int x = get_global_id(0), y = get_global_id(1);
    int width = get_global_size(0), height = get_global_size(1);
    int above = max(y - 1, 0) * width, here = y * width, below = min(y + 1, height - 1) * width;
    float around = now[above + x] + now[below + x] + now[here + max(x - 1, 0)] +
                   now[here + min(x + 1, width - 1)];
    next[here + x] = 0.2f * (now[here + x] + around);
}
