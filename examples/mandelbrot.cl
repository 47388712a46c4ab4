/* Shades each point by how soon it escapes. Points of the set itself stay black. */
kernel void mandelbrot(global uchar *shades, float2 corner, float step, int limit) {
    int x = get_global_id(0), y = get_global_id(1);
    float2 c = corner + step * (float2)(x, y), z = 0;
    for (int n = 0; n < limit; n++) {
        z = (float2)(z.x * z.x - z.y * z.y, 2 * z.x * z.y) + c;
        if (dot(z, z) > 4) {
            shades[y * get_global_size(0) + x] = min(24 + 6 * n, 255);
            return;
        }
    }
}
