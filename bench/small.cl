/* Keeps 256 work-items busy for `turns`, and then adds to `each` numbers for each of them. */
kernel void busy(global const uint *in, global uint *out, uint turns, uint each) {
    uint id = get_global_id(0), x = id;
    for (uint i = 0; i < turns; i++)
        x = x * x + 12345;
    for (uint i = 0; i < each; i++)
        out[256 * i + id] = in[256 * i + id] + x;
}

/* Likewise, in place. */
kernel void update(global uint *out, uint turns, uint each) {
    uint id = get_global_id(0), x = id;
    for (uint i = 0; i < turns; i++)
        x = x * x + 12345;
    for (uint i = 0; i < each; i++)
        out[256 * i + id] += x;
}

kernel void count(global uint *counts) {
    counts[get_global_id(0)]++;
}

kernel void next(global const uint *in, global uint *out) {
    out[get_global_id(0)] = in[get_global_id(0)] + 1;
}

kernel void add(global uint *counts, uint amount) {
    counts[get_global_id(0)] += amount;
}
