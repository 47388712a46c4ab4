/* The pull on each of some points on a line, from all of them. */
kernel void attract(global const float *points, global float *pulls) {
    int count = get_global_size(0);
    float mine = points[get_global_id(0)], pull = 0;
    for (int other = 0; other < count; other++) {
        float distance = points[other] - mine;
        pull += rsqrt(distance * distance + 0.1f);
    }
    pulls[get_global_id(0)] = pull;
}
