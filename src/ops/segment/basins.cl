/* Each element drains to its lowest neighbour, if that is lower, which makes a forest of basins. A
 * root is a marker, a minimum, or an element that drains into another band.
 *
 * With IN_BLOCKS, the band is a block and its halo, packed as a volume of their own. The halo's
 * elements have no basins. */

DEFINE_KEY(image_key, IMAGE, IMAGE_KIND)
DEFINE_KEY(tie_key, TIE, TIE_KIND)

#define PARAMETERS                                                                                 \
    global const IMAGE *image, long4 image_starts, global const TIE *ties, long4 tie_starts,       \
        global const MASK *mask, long4 mask_starts, global const LABEL *markers,                   \
        long4 marker_starts, global LABEL *dst, long4 dst_starts, global const LABEL *table,       \
        long4 table_starts, global clf_ridge *ridges, global uint *counts, forest nodes,           \
        global uint *basins, clf_basin_frame frame

/* Its arrays start at the band's first element. */
typedef struct {
    global const IMAGE *image;
    global const TIE *ties;
    global const MASK *mask;
    long start, lengths[3];
    int width, plane, count;
#if IN_BLOCKS
    clf_blocks blocks;
    clf_block block;
#endif
} relief;

#if IN_BLOCKS
#define ENTER_LAND                                                                                 \
    const long *shape = frame.tile.bands.shape;                                                    \
    const clf_blocks blocks = {{shape[CLF_PLANE], shape[CLF_ROW], shape[CLF_COLUMN]},              \
                               {frame.block_size[0], frame.block_size[1], frame.block_size[2]}};   \
    const clf_block block = clf_block_at(&blocks, frame.tile.first);                               \
    const int *held = block.held;                                                                  \
    const clf_band band = {0, {0, 0, 0, 0}, {1, held[0], held[1], held[2]}};                       \
    const relief land = {image + image_starts.s0,                                                  \
                         ties + tie_starts.s0,                                                     \
                         mask + mask_starts.s0,                                                    \
                         block.start,                                                              \
                         {held[0], held[1], held[2]},                                              \
                         held[2],                                                                  \
                         held[1] * held[2],                                                        \
                         held[0] * held[1] * held[2],                                              \
                         blocks,                                                                   \
                         block}

/* Along each axis, from the halo's first element. */
INLINE int3 held_place(const relief *land, uint i) {
    const uint z = i / land->plane, rest = i - z * land->plane, y = rest / land->width;
    return (int3)((int)z, (int)y, (int)(rest - y * land->width));
}

INLINE int3 own_place(const relief *land, int i) {
    const int *lead = land->block.lead;
    return held_place(land, i) - (int3)(lead[0], lead[1], lead[2]);
}

INLINE bool is_own(const relief *land, int i) {
    const int3 place = own_place(land, i);
    const int *extent = land->block.extent;
    return ((uint)place.s0 < extent[0]) & ((uint)place.s1 < extent[1]) &
           ((uint)place.s2 < extent[2]);
}

/* Among the band's own elements. */
INLINE int own_index(const relief *land, int i) {
    const int3 place = own_place(land, i);
    return (place.s0 * land->block.extent[1] + place.s1) * land->block.extent[2] + place.s2;
}

INLINE long array_index(const relief *land, int i) {
    const int3 place = held_place(land, i);
    const long *lengths = land->blocks.lengths;
    return land->start + (place.s0 * lengths[1] + place.s1) * lengths[2] + place.s2;
}

/* It is negative for an element that is in no face. */
INLINE int face_index(const clf_basin_frame *frame, const relief *land, int i) {
    const int3 own = own_place(land, i);
    const int place[] = {own.s0, own.s1, own.s2};
    return is_own(land, i) ? clf_face_index(&land->blocks, place) : -1;
}
#else
#define ENTER_LAND                                                                                 \
    const clf_band band = own_band(&frame.tile);                                                   \
    const long *shape = frame.tile.bands.shape, with_halo = frame.lead + band.start;               \
    const relief land = {image + image_starts.s0 + with_halo,                                      \
                         ties + tie_starts.s0 + with_halo,                                         \
                         mask + mask_starts.s0 + with_halo,                                        \
                         frame.tile.start + band.start,                                            \
                         {shape[CLF_PLANE], shape[CLF_ROW], shape[CLF_COLUMN]},                    \
                         band.extent[CLF_COLUMN],                                                  \
                         band.extent[CLF_COLUMN] * band.extent[CLF_ROW],                           \
                         clf_band_rows(&band) * band.extent[CLF_COLUMN]}

INLINE bool is_own(const relief *land, int i) {
    return (uint)i < land->count;
}

INLINE int own_index(const relief *land, int i) {
    return i;
}

INLINE long array_index(const relief *land, int i) {
    return land->start + i;
}

INLINE int face_index(const clf_basin_frame *frame, const relief *land, int i) {
    return i - (land->count - frame->slice);
}
#endif

#define ENTER_BAND                                                                                 \
    ENTER_LAND;                                                                                    \
    markers += marker_starts.s0 + band.start;                                                      \
    nodes += get_global_id(1) * frame.elements;                                                    \
    basins += get_global_id(1) * frame.elements

INLINE clf_height height_at(const relief *land, int i) {
    const IMAGE bits = land->image[i];
    const ulong key = IS_NAN(bits, IMAGE, IMAGE_KIND) ? (IMAGE)-1 : image_key(bits);
    const ulong tie = HAS_TIES ? tie_key(land->ties[i]) : 0;
#if IMAGE_BYTES <= 4 && TIE_BYTES <= 4
    return (clf_height){key << 32 | tie, 0, array_index(land, i)};
#else
    return (clf_height){key, tie, array_index(land, i)};
#endif
}

INLINE bool is_inside(const relief *land, int i) {
    return !HAS_MASK || land->mask[i] & MASK_BITS;
}

/* Two bits for each axis: the element has a neighbour before it, and one after. */
INLINE int sides_of(const relief *land, long z, long y, long x) {
    return (z > 0) | (z + 1 < land->lengths[0]) << 1 | (y > 0) << 2 |
           (y + 1 < land->lengths[1]) << 3 | (x > 0) << 4 | (x + 1 < land->lengths[2]) << 5;
}

INLINE int sides_at(const relief *land, const clf_band *band, uint i) {
    const uint row = i / land->width, height = band->extent[CLF_ROW];
    return sides_of(land, band->origin[CLF_PLANE] + row / height % band->extent[CLF_PLANE],
                    band->origin[CLF_ROW] + row % height,
                    band->origin[CLF_COLUMN] + i % land->width);
}

/* The 27 moves are in the order of memory, so the first 13 go back. */
#define MOVES 27
#define DZ(move) ((move) / 9 - 1)
#define DY(move) ((move) / 3 % 3 - 1)
#define DX(move) ((move) % 3 - 1)
#define SIDE(d) ((d) < 0 ? 1 : (d) > 0 ? 2 : 0)

/* How far on that neighbour is, or 0 if there is none. */
INLINE int step_to(const relief *land, int sides, int move) {
    const int steps = (DZ(move) != 0) + (DY(move) != 0) + (DX(move) != 0);
    const int needed = SIDE(DZ(move)) | SIDE(DY(move)) << 2 | SIDE(DX(move)) << 4;
    if (steps > CONNECTIVITY || AXES < (DZ(move) ? 3 : DY(move) ? 2 : 1))
        return 0;
    const int step = DZ(move) * land->plane + DY(move) * land->width + DX(move);
    return (sides & needed) == needed ? step : 0;
}

/* A marker's elements are one basin anyway, so each joins an earlier one of them if it can. */
INLINE int earlier_marker(const relief *land, global const LABEL *markers, int i, int sides) {
    const int moves[] = {1, land->width, land->plane};
    for (int axis = 0; axis < AXES; axis++) {
        const int other = i - moves[axis];
        if (sides >> 2 * (2 - axis) & 1 && is_own(land, other) && markers[other] == markers[i] &&
            is_inside(land, other))
            return other;
    }
    return i;
}

/* It has no branch, so that a CPU does a vector of elements at once. */
INLINE int lowest_around(const relief *land, int i, int sides) {
    clf_height least = height_at(land, i);
    int lowest = 0;
#pragma unroll
    for (int move = 0; move < MOVES; move++) {
        const int step = step_to(land, sides, move);
        const clf_height its = height_at(land, i + step);
        const bool by_tie = (its.tie < least.tie) | ((its.tie == least.tie) & (step < lowest));
        const bool is_lower =
            is_inside(land, i + step) & ((its.key < least.key) | ((its.key == least.key) & by_tie));
        least.key = is_lower ? its.key : least.key;
        least.tie = is_lower ? its.tie : least.tie;
        lowest = is_lower ? step : lowest;
    }
    return i + lowest;
}

/* Moves a node on to its parent's parent, if that is in the chunk. */
INLINE void shorten(global uint *nodes, uint i, uint first, uint end) {
    const uint parent = nodes[i], next = nodes[parent - first < end - first ? parent : i];
    nodes[i] = next & IS_ROOT ? parent : next;
}

kernel void descend(PARAMETERS) {
    ENTER_BAND;
    const int chunk = get_global_id(0), first = chunk * CHUNK, end = min(first + CHUNK, land.count);
    global uint *restrict own = (global uint *)nodes;
    uint roots = 0;
    for (int from = first, to; from < end; from = to) {
        /* The elements between a row's ends have the same sides. */
        const int sides = sides_at(&land, &band, from), x = (uint)from % land.width;
        to = x && x + 1 < land.width ? min(end, from - x + land.width - 1) : from + 1;
        for (int i = from; i < to; i++)
            own[i] = lowest_around(&land, i, sides);
        for (int i = from; i < to; i++) {
            const bool is_marker = markers[i] != 0;
            const uint next = is_marker ? earlier_marker(&land, markers, i, sides) : own[i];
            if (!is_inside(&land, i) || !is_own(&land, i))
                own[i] = CLF_NO_BASIN;
            else if (next == i || !is_own(&land, next))
                own[i] = IS_ROOT | (is_marker ? CLF_IS_SEEDED : 0) | roots++;
            else if (is_marker)
                own[i] = next;
        }
    }
    /* Most paths go one way through memory, so a sweep each way takes them to the chunk's edge. */
    for (int i = first; ON_CPU && i < end; i++)
        shorten(own, i, first, end);
    for (int i = end - 1; ON_CPU && i >= first; i--)
        shorten(own, i, first, end);
    if (chunk < frame.counts.chunks)
        counts[get_global_id(1) * frame.counts.chunks + chunk] = roots;
}

INLINE uint basin_of(const clf_basin_frame *frame, forest nodes, global const uint *counts, int i) {
    if (nodes[i] == CLF_NO_BASIN)
        return CLF_NO_BASIN;
    const uint root = find_root(nodes, i);
    return number_of(&frame->counts, counts, nodes[root], root / CHUNK);
}

/* A CPU's work-item takes a chunk, and a GPU's one element. */
#define EACH_ELEMENT(i)                                                                            \
    for (int i = get_global_id(0) * (ON_CPU ? CHUNK : 1),                                          \
             end = min(i + (ON_CPU ? CHUNK : 1), land.count);                                      \
         i < end; i++)

kernel void paint(PARAMETERS) {
    ENTER_BAND;
    table += table_starts.s0 + band_count(&frame.counts, counts);
    EACH_ELEMENT(i) {
        const uint basin = basin_of(&frame, nodes, counts, i);
        if (is_own(&land, i))
            dst[dst_starts.s0 + band.start + own_index(&land, i)] =
                basin == CLF_NO_BASIN ? 0 : table[basin & RANK_BITS];
    }
}

kernel void resolve(PARAMETERS) {
    ENTER_BAND;
    global uint *face = (global uint *)(ridges + 1 + get_global_id(1) * frame.face_entries);
    if (!get_global_id(0))
        face[0] = band_count(&frame.counts, counts);
    EACH_ELEMENT(i) {
        const uint basin = basins[i] = basin_of(&frame, nodes, counts, i);
        const int place = face_index(&frame, &land, i);
        if (place >= 0)
            face[1 + place] = basin;
    }
}

/* The list's count goes on past its room, and so tells the host how much it needs. */
INLINE uint add_ridge(const clf_basin_frame *frame, global clf_ridge *ridges, clf_ridge ridge) {
    const uint index = new_entry(ridges);
    if (index > frame->most_entries)
        return 0;
    ridges[index] = ridge;
    return index;
}

INLINE bool has_basins(global const clf_ridge *ridges, uint index, const clf_ridge *own) {
    return index && ridges[index].basin == own->basin && ridges[index].other == own->other;
}

/* Of the ridges between two basins, only the lowest matters. */
static void keep_ridge(const clf_basin_frame *frame, const relief *land, global clf_ridge *ridges,
                       uint *slots, int i, int other, uint basin, uint other_basin) {
    const clf_height a = height_at(land, i), b = height_at(land, other);
    const bool is_lower = clf_is_lower(a, b);
    clf_ridge own = {
        is_lower ? b : a,    is_lower ? a : b, CLF_RIDGE_AT_SEAM, get_global_id(1), basin,
        frame->slice + other};
    if (!is_own(land, other)) {
        add_ridge(frame, ridges, own);
        return;
    }
    own.kind = CLF_RIDGE_WITHIN;
    own.basin = min(basin, other_basin);
    own.other = max(basin, other_basin);
    uint *pair = slots_of(slots, (ulong)own.basin * 0x10001 + own.other);
    const uint index = has_basins(ridges, pair[0], &own)   ? pair[0]
                       : has_basins(ridges, pair[1], &own) ? pair[1]
                                                           : 0;
    if (!index) {
        remember(pair, add_ridge(frame, ridges, own));
        return;
    }
    const clf_ridge known = ridges[index];
    if (clf_is_ridge_lower(&own, known.high, known.low))
        ridges[index] = own;
}

kernel void find_ridges(PARAMETERS) {
    ENTER_BAND;
    const patch own = own_patch(&band);
    const long z = band.origin[CLF_PLANE] + own.plane % band.extent[CLF_PLANE];
    uint slots[SLOTS];
    for (int i = 0; i < SLOTS; i++)
        slots[i] = 0;
    for (int y = 0; y < own.rows; y++) {
        for (int x = 0, i = own.corner + y * land.width; x < own.columns; x++, i++) {
            const uint basin = basins[i];
            if (basin == CLF_NO_BASIN)
                continue;
            if (basin & CLF_IS_SEEDED && nodes[i] & IS_ROOT)
                add_ridge(
                    &frame, ridges,
                    (clf_ridge){{markers[i]}, {0}, CLF_RIDGE_MARKER, get_global_id(1), basin, 0});
            const int sides = sides_of(&land, z, band.origin[CLF_ROW] + own.top + y,
                                       band.origin[CLF_COLUMN] + own.left + x);
#pragma unroll
            for (int move = 0; move < MOVES / 2; move++) {
                const int other = i + step_to(&land, sides, move);
                if (other == i || !is_inside(&land, other))
                    continue;
                /* An element of the mask with no basin is beyond a seam. Two basins with markers
                 * are never joined. */
                const uint its = other < 0 ? CLF_NO_BASIN : basins[other];
                if (its == CLF_NO_BASIN || (its != basin && !(its & basin & CLF_IS_SEEDED)))
                    keep_ridge(&frame, &land, ridges, slots, i, other, basin, its);
            }
        }
    }
}
