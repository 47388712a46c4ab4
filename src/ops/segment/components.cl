/* Finds the components of each band alone. A work-item takes a chunk of CHUNK words, whose runs are
 * consecutive nodes. The last pass either sends the faces to the host, or paints the output. */

#define PARAMETERS                                                                                 \
    global const SRC *src, long4 src_starts, global DST *dst, long4 dst_starts,                    \
        global const MASK *mask, long4 mask_starts, global const DST *table, long4 table_starts,   \
        global clf_face_word *partial, global uint *counts, global word *words, forest nodes,      \
        clf_component_frame frame

typedef struct {
    ulong bits;
#if MODE == CLF_PROPAGATING
    ulong seeds;
#endif
    uint first_run;
} word;

/* Moves the scratch on to the band's, and gives its words and the chunk's. */
#define ENTER_BAND                                                                                 \
    const clf_band band = own_band(&frame.tile);                                                   \
    const int row_words = clf_row_words(&band), word_count = clf_band_words(&band);                \
    const int width = band.extent[CLF_COLUMN], chunk_runs = CHUNK * clf_most_runs(frame.links);    \
    const int chunk = get_global_id(0), first = chunk * CHUNK;                                     \
    const int end = min(first + CHUNK, word_count);                                                \
    words += get_global_id(1) * frame.words;                                                       \
    nodes += get_global_id(1) * frame.words * clf_most_runs(frame.links)

/* A word's place in its band. */
typedef struct {
    int row, z, y, x;
} place;

INLINE place place_of(const clf_band *band, int index) {
    const uint row = (uint)index / clf_row_words(band), height = band->extent[CLF_ROW];
    return (place){row, row / height % band->extent[CLF_PLANE], row % height,
                   index - row * clf_row_words(band)};
}

INLINE place next_place(const clf_band *band, int index, place at) {
    if (++at.x < clf_row_words(band))
        return at;
    return place_of(band, index);
}

#define EACH_WORD(index, at)                                                                       \
    place at = place_of(&band, first);                                                             \
    for (int index = first; index < end; at = next_place(&band, ++index, at))

INLINE ulong low_bits(int count) {
    return count < CLF_WORD_BITS ? (1UL << count) - 1 : ~0UL;
}

/* A bit for each of eight bytes that is not 0. */
INLINE ulong pack_bytes(global const uchar *from) {
#if CLANG_ON_CPU
    typedef ulong loose __attribute__((aligned(1), may_alias));
    const ulong bytes = *(global const loose *)from;
#else
    const ulong bytes = (size_t)from % 8 ? as_ulong(vload8(0, from)) : *(global const ulong *)from;
#endif
    const ulong low = 0x7f7f7f7f7f7f7f7fUL, tops = (((bytes & low) + low) | bytes) & ~low;
    return (tops >> 7) * 0x0102040810204080UL >> 56;
}

#define DEFINE_PACK(name, TYPE, BITS)                                                              \
    INLINE ulong name(global const TYPE *from, int count) {                                        \
        ulong bits = 0;                                                                            \
        if (sizeof(TYPE) == 1 && count >= CLF_WORD_BITS) {                                         \
            _Pragma("unroll") for (int i = 0; i < CLF_WORD_BITS; i += 8) bits |=                   \
                pack_bytes((global const uchar *)from + i) << i;                                   \
            return bits;                                                                           \
        }                                                                                          \
        for (int i = 0; i < min(count, CLF_WORD_BITS); i++)                                        \
            bits |= (ulong)((from[i] & BITS) != 0) << i;                                           \
        return bits;                                                                               \
    }
DEFINE_PACK(pack_src, SRC, SRC_BITS)
DEFINE_PACK(pack_mask, MASK, MASK_BITS)

kernel void pack(PARAMETERS) {
    ENTER_BAND;
    uint run = chunk * chunk_runs;
    EACH_WORD(index, at) {
        const long element = band.start + at.row * width + at.x * CLF_WORD_BITS;
        const int left = width - at.x * CLF_WORD_BITS;
        ulong bits = pack_src(src + src_starts.s0 + element, left);
#if MODE == CLF_FILLING
        bits = ~bits & low_bits(left);
#elif MODE == CLF_PROPAGATING
        words[index].seeds = bits;
        bits |= HAS_MASK ? pack_mask(mask + mask_starts.s0 + element, left) : low_bits(left);
#endif
        words[index].bits = bits;
        words[index].first_run = run;
        for (int count = clf_count_bits(clf_run_starts(bits, frame.links)); count; count--)
            nodes[run++] = IS_ROOT;
    }
}

/* `x` may be a column outside the word, and is then in the one before or after. */
INLINE uint node_at(global const word *own, int links, int x) {
    own += x >> 6;
    return own->first_run + clf_run_at(own->bits, links, x & (CLF_WORD_BITS - 1));
}

kernel void unite(PARAMETERS) {
    ENTER_BAND;
    const int links = frame.links, height = band.extent[CLF_ROW];
    EACH_WORD(index, at) {
        global const word *own = words + index;
        const ulong bits = own->bits;
        if (!bits)
            continue;
        if (links & CLF_LINK_ALONG && at.x && bits & own[-1].bits >> (CLF_WORD_BITS - 1))
            join(nodes, own->first_run, node_at(own, links, -1));
#pragma unroll 1
        for (int row = 0; (links & ~CLF_LINK_ALONG) >> 3 * row; row++) {
            const int dz = CLF_LINKED_DZ(row), dy = CLF_LINKED_DY(row);
            if (!clf_links_to(links, row) || at.z + dz < 0 || at.y + dy < 0 || at.y + dy >= height)
                continue;
            global const word *other = own + (dz * height + dy) * row_words;
            const ulong before = at.x ? other[-1].bits : 0, beside = other->bits;
            const ulong after = at.x + 1 < row_words ? other[1].bits : 0;
#pragma unroll
            for (int dx = -1; dx <= 1; dx++) {
                ulong found = clf_contacts(bits, before, beside, after, links, row, dx);
                for (; found; found &= found - 1) {
                    const int x = clf_lowest_bit(found);
                    join(nodes, node_at(own, links, x), node_at(other, links, x + dx));
                }
            }
        }
    }
}

/* The bits of a word whose links, in either direction, leave the volume. */
INLINE ulong border_bits(const clf_component_frame *frame, const clf_band *band, place at) {
    const long *shape = frame->tile.bands.shape;
    const long z = band->origin[CLF_PLANE] + at.z, y = band->origin[CLF_ROW] + at.y;
    const long x = band->origin[CLF_COLUMN] + at.x * CLF_WORD_BITS, left = shape[CLF_COLUMN] - x;
    for (int row = 0; row < CLF_LINKED_ROWS; row++) {
        const bool leaves_z = CLF_LINKED_DZ(row) && (z == 0 || z == shape[CLF_PLANE] - 1);
        const bool leaves_y = CLF_LINKED_DY(row) && (y == 0 || y == shape[CLF_ROW] - 1);
        if (clf_links_to(frame->links, row) && (leaves_z || leaves_y))
            return ~0UL;
    }
    const ulong ends = (x == 0) | (left <= CLF_WORD_BITS ? 1UL << (left - 1) : 0);
    return frame->links & CLF_LINKS_ACROSS_COLUMNS ? ends : 0;
}

/* The bits of the first run among those of `bits`. */
INLINE ulong first_run_of(ulong bits, int links) {
    const ulong start = bits & -bits;
    return links & CLF_LINK_ALONG ? bits & ~(bits + start) : start;
}

kernel void number(PARAMETERS) {
    ENTER_BAND;
    uint roots = 0;
    EACH_WORD(index, at) {
        ulong bits = words[index].bits;
        ulong seeds = MODE != CLF_LABELLING && frame.seeds_border && bits
                          ? border_bits(&frame, &band, at)
                          : 0;
#if MODE == CLF_PROPAGATING
        seeds |= words[index].seeds;
#endif
        for (uint node = words[index].first_run; bits; node++) {
            const ulong run = first_run_of(bits, frame.links);
            const uint root = find_root(nodes, node);
            if (root == node)
                atomic_or(nodes + root, roots++);
            else
                nodes[node] = root;
            if (run & seeds && !(nodes[root] & CLF_IS_SEEDED))
                atomic_or(nodes + root, CLF_IS_SEEDED);
            bits ^= run;
        }
    }
    if (chunk < frame.counts.chunks)
        counts[get_global_id(1) * frame.counts.chunks + chunk] = roots;
}

/* Its number in the band, and perhaps CLF_IS_SEEDED. */
INLINE uint component_of(const clf_component_frame *frame, global const uint *nodes,
                         global const uint *counts, uint node) {
    while (!(nodes[node] & IS_ROOT))
        node = nodes[node];
    return number_of(&frame->counts, counts, nodes[node],
                     node / CHUNK >> (frame->links & CLF_LINK_ALONG ? 5 : 6));
}

kernel void send_faces(PARAMETERS) {
    ENTER_BAND;
    const int count = clf_face_count(word_count, frame.face);
    partial += get_global_id(1) * frame.partial_words;
    if (!chunk)
        partial->bits = band_count(&frame.counts, counts);
    global uint *numbers = (global uint *)(partial + 1 + count);
    uint sent = chunk * chunk_runs;
    for (int i = first; i < min(first + CHUNK, count); i++) {
        const word own = words[i < frame.face ? i : i + word_count - count];
        partial[1 + i] = (clf_face_word){own.bits, sent, 0};
        for (int run = 0; run < clf_count_bits(clf_run_starts(own.bits, frame.links)); run++)
            numbers[sent++] =
                component_of(&frame, (global const uint *)nodes, counts, own.first_run + run);
    }
}

#define BACKGROUND (DST)(MODE == CLF_FILLING ? frame.value : 0)

/* The table has each component's label, or whether other bands have given it a seed. */
INLINE DST value_of(const clf_component_frame *frame, forest nodes, global const uint *counts,
                    global const DST *table, uint node) {
    const uint component = component_of(frame, (global const uint *)nodes, counts, node);
    const uint number = component & RANK_BITS;
    const DST entry = frame->has_table        ? table[band_count(&frame->counts, counts) + number]
                      : MODE == CLF_LABELLING ? number + 1
                                              : 0;
    if (MODE == CLF_LABELLING)
        return entry;
    return (entry || component & CLF_IS_SEEDED) == (MODE == CLF_PROPAGATING) ? frame->value : 0;
}

#if CLANG_ON_CPU
typedef DST painted __attribute__((ext_vector_type(CLF_WORD_BITS), aligned(1), may_alias));

kernel void paint(PARAMETERS) {
    ENTER_BAND;
    painted columns;
    for (int i = 0; i < CLF_WORD_BITS; i++)
        columns[i] = i;
    EACH_WORD(index, at) {
        painted values = BACKGROUND;
        ulong bits = words[index].bits;
        for (uint node = words[index].first_run; bits; node++) {
            const ulong run = first_run_of(bits, frame.links);
            const painted value = value_of(&frame, nodes, counts, table + table_starts.s0, node);
            values = columns - (DST)clf_lowest_bit(run) < (DST)clf_count_bits(run) ? value : values;
            bits ^= run;
        }
        const int x = at.x * CLF_WORD_BITS;
        global DST *to = dst + dst_starts.s0 + band.start + at.row * width + x;
        if (x + CLF_WORD_BITS <= width) {
            *(global painted *)to = values;
            continue;
        }
        DST last[CLF_WORD_BITS];
        *(painted *)last = values;
        for (int i = 0; i < width - x; i++)
            to[i] = last[i];
    }
}
#else
/* PAINTERS work-items go through PAINTED words together, so that a GPU's stores lie side by side.
 */
kernel void paint(PARAMETERS) {
    ENTER_BAND;
    const int from = chunk / PAINTERS * PAINTED, until = min(from + PAINTED, word_count);
    place at = place_of(&band, from);
    for (int index = from; index < until; at = next_place(&band, ++index, at)) {
        const word own = words[index];
        const int x = at.x * CLF_WORD_BITS;
        global DST *to = dst + dst_starts.s0 + band.start + at.row * width + x;
        uint known = UINT_MAX;
        DST value = 0;
        for (int i = chunk % PAINTERS; i < min(CLF_WORD_BITS, width - x); i += PAINTERS) {
            const uint run = own.bits >> i & 1 ? clf_run_at(own.bits, frame.links, i) : known;
            if (run != known)
                value =
                    value_of(&frame, nodes, counts, table + table_starts.s0, own.first_run + run);
            known = run;
            to[i] = own.bits >> i & 1 ? value : BACKGROUND;
        }
    }
}
#endif
