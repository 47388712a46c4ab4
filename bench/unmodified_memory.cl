/* Each work-item touches its own elements, so the buffers can pass through a device in pieces. */
kernel void combine(global const uint *a, global const uint *b, global uint *sum,
                    global uint *product) {
    size_t i = get_global_id(0);
    sum[i] = a[i] + b[i];
    product[i] = a[i] * b[i];
}

/* The data says which element of `a` is read, so a device needs all of it. */
kernel void gather(global const uint *a, global const uint *b, global uint *sum,
                   global uint *product) {
    size_t i = get_global_id(0);
    uint found = a[b[i]];
    sum[i] = found + b[i];
    product[i] = found * b[i];
}
