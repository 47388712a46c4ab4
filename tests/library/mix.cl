/* A kernel that uses all that its declarations allow, and whose every result depends on every
 * work-item function. `groups` also uses work-groups and local memory. */

/* A declaration, in elements. mix.h has the same struct. */
typedef struct {
    uint length, offset, stride, per_group, before, after;
} pattern;

uint scramble(uint hash, size_t value) {
    hash = (hash ^ (uint)value) * 0x9E3779B1U;
    return hash ^ hash >> 15;
}

uint identity(void) {
    uint hash = get_work_dim();
    for (uint d = 0; d < 3; d++) {
        hash = scramble(scramble(hash, get_global_id(d)), get_global_size(d));
        hash = scramble(hash, get_global_offset(d));
    }
    return hash;
}

uint read_at(global const uint *array, pattern p, long index) {
    return array[clamp(index, 0L, (long)p.length - 1)];
}

/* Reads the first and last elements that `place` may, and one between. */
uint gather(global const uint *array, pattern p, long place, uint hash) {
    long first = p.offset + (place - p.before) * p.stride;
    long count = (p.before + 1 + p.after) * p.stride;
    hash = scramble(hash, read_at(array, p, first));
    hash = scramble(hash, read_at(array, p, first + count - 1));
    return scramble(hash, read_at(array, p, first + hash % count));
}

/* The element that is this work-item's alone, or -1. Some are skipped. */
long own(pattern p, long place, long within, uint axis, uint hash) {
    uint a = (axis + 1) % 3, b = (axis + 2) % 3;
    long lane =
        (within * get_global_size(a) + get_global_id(a)) * get_global_size(b) + get_global_id(b);
    long index = p.offset + place * p.stride + lane;
    return lane < p.stride && index < p.length && hash % 7 ? index : -1;
}

void work(global const uint *src, global const uchar *table, global float *dst, global uchar *marks,
          global uint *counts, pattern in, pattern out, pattern kept, uint axis, uint group,
          uint rounds, uint hash) {
    long id = get_global_id(axis);
    hash = gather(src, in, in.per_group ? id / group : id, hash);
    hash = scramble(hash, table[hash % 251]);
    long at = own(out, out.per_group ? id / group : id, out.per_group ? id % group : 0, axis, hash);
    if (at >= 0)
        dst[at] += rounds ? sqrt((float)hash) / get_global_size(axis) + 0.1f * get_global_size(0)
                          : hash >> 8;
    at = own(kept, kept.per_group ? id / group : id, kept.per_group ? id % group : 0, axis, ~hash);
    if (at >= 0)
        marks[at] = marks[at] * 3 + hash;
    atomic_add(&counts[hash % 13], hash);
}

kernel void items(global const uint *src, global const uchar *table, global float *dst,
                  global uchar *marks, global uint *counts, pattern in, pattern out, pattern kept,
                  uint axis, uint group, uint rounds) {
    work(src, table, dst, marks, counts, in, out, kept, axis, group, rounds, identity());
}

kernel void groups(global const uint *src, global const uchar *table, global float *dst,
                   global uchar *marks, global uint *counts, pattern in, pattern out, pattern kept,
                   uint axis, uint group, uint rounds) {
    local uint hashes[256];
    uint hash = identity(), me = 0, size = 1;
    for (uint d = 0; d < 3; d++) {
        hash = scramble(scramble(hash, get_group_id(d)), get_num_groups(d));
        me = me * get_local_size(d) + get_local_id(d);
        size *= get_local_size(d);
    }
    hashes[me] = hash;
    barrier(CLK_LOCAL_MEM_FENCE);
    work(src, table, dst, marks, counts, in, out, kept, axis, group, rounds,
         hashes[(me + 1) % size]);
}
