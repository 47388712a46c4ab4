/* The nearest zero is found an axis at a time. The first pass finds it along the volume's first
 * axis, FIRST. Each later one finds, along its own lines, the *site* whose nearest zero so far is
 * the nearest. A *cost* is a squared distance. Of equal sites the first wins, as in SciPy.
 *
 * With IN_PANELS the last round's band is one panel of whole lines, and an operand's `starts` are
 * that panel's start and pitch. */

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif
#pragma OPENCL FP_CONTRACT OFF

#define NONE (-1)

#if IS_SAMPLED
typedef double cost;
#define NO_COST INFINITY
#else
typedef long cost;
#define NO_COST LONG_MAX
#endif

/* Along a CPU's line, the site that is best from `start` until the next entry's. */
typedef struct {
    int site, start;
    cost own;
} parabola;

#define PARAMETERS                                                                                 \
    global const SRC *restrict src, long4 src_starts, global const uint2 *outside,                 \
        long4 outside_starts, global REAL *restrict dst, long4 dst_starts, global int *indices0,   \
        long4 starts0, global int *indices1, long4 starts1, global int *indices2, long4 starts2,   \
        global const cost *sampling, global uint2 *ends, global int *restrict nearest,             \
        global int *restrict sites, global parabola *restrict spare, clf_line_frame frame

INLINE int slice_of(const clf_band *band) {
    return band->extent[CLF_COLUMN] * (FIRST == CLF_PLANE ? band->extent[CLF_ROW] : 1);
}

/* A work-item of the first axis takes `count` lines side by side, from line `x` of a volume. */
#define ENTER_COLUMNS                                                                              \
    const clf_band band = own_band(&frame.tile);                                                   \
    const uint slice = slice_of(&band), strips = (slice + STRIP - 1) / STRIP;                      \
    const int volume = (uint)get_global_id(0) / strips,                                            \
              x = (uint)get_global_id(0) % strips * STRIP;                                         \
    const int depth = band.extent[FIRST], top = band.origin[FIRST];                                \
    const int count = min(STRIP, (int)slice - x), first = volume * depth * slice + x;              \
    if (volume >= band.extent[CLF_VOLUME])                                                         \
        return;                                                                                    \
    src += src_starts.s0 + band.start + first

/* The place plus 1 of each line's first zero and of its last, or 0. */
kernel void find_ends(PARAMETERS) {
    ENTER_COLUMNS;
    uint firsts[STRIP], lasts[STRIP];
    for (int i = 0; i < count; i++)
        firsts[i] = lasts[i] = 0;
    for (int place = top + 1; place <= top + depth; place++, src += slice) {
        for (int i = 0; i < count; i++) {
            const bool is_zero = !(src[i] & SRC_BITS);
            firsts[i] = is_zero && !firsts[i] ? place : firsts[i];
            lasts[i] = is_zero ? place : lasts[i];
        }
    }
    for (int i = 0; i < count; i++)
        ends[get_global_id(1) * (IN_PANELS ? frame.elements : slice) + x + i] =
            (uint2)(firsts[i], lasts[i]);
}

/* `outside` likewise has the first zero after the band, and the last before it. */
kernel void sweep(PARAMETERS) {
    ENTER_COLUMNS;
    outside += outside_starts.s0 + get_global_id(1) * slice + x;
    nearest += get_global_id(1) * frame.elements + first;
    const long pitch = IN_PANELS ? src_starts.s1 : slice;
    int zeros[STRIP];
    for (int i = 0; i < count; i++)
        zeros[i] = frame.has_outside ? (int)outside[i].y - 1 : NONE;
    for (int place = top; place < top + depth; place++, src += pitch, nearest += slice)
        for (int i = 0; i < count; i++)
            nearest[i] = zeros[i] = src[i] & SRC_BITS ? zeros[i] : place;
    for (int i = 0; i < count; i++)
        zeros[i] = frame.has_outside ? (int)outside[i].x - 1 : NONE;
    for (int place = top + depth - 1; place >= top; place--) {
        nearest -= slice;
        for (int i = 0; i < count; i++) {
            const int before = nearest[i], after = zeros[i] = before == place ? place : zeros[i];
            const bool is_after =
                (after != NONE) & ((before == NONE) | (after - place < place - before));
            nearest[i] = is_after ? after : before;
        }
    }
}

#if IN_PANELS
/* A CPU's work-item takes one of the panel's runs, and a GPU's one element. Between axes, the first
 * 32 bits of each element of the first output hold its nearest zero so far: as a plane plus 1, and
 * then as a row of the volume plus 1. They are 0 if there is none. */
#define ENTER_RUN                                                                                  \
    const clf_band band = own_band(&frame.tile);                                                   \
    const uint width = band.extent[CLF_COLUMN], height = frame.tile.bands.shape[CLF_ROW];          \
    const uint item = get_global_id(0), run = ON_CPU ? item : item / width;                        \
    const uint from = ON_CPU ? 0 : item % width, end = ON_CPU ? width : from + 1;                  \
    const uint words = HAS_DISTANCES ? sizeof(REAL) / sizeof(uint) : 1, first = run * width;       \
    global uint *kept = HAS_DISTANCES ? (global uint *)(dst + dst_starts.s0 + run * dst_starts.s1) \
                                      : (global uint *)(indices0 + starts0.s0 + run * starts0.s1); \
    if (run >= clf_band_rows(&band))                                                               \
    return

/* After the passes along `frame.axis`. */
kernel void pack(PARAMETERS) {
    ENTER_RUN;
    for (uint x = from; x < end; x++) {
        if (frame.axis == CLF_PLANE) {
            kept[x * words] = nearest[first + x] + 1;
        } else {
            const int row = sites[first + x];
            kept[x * words] = row == NONE ? 0 : nearest[row * width + x] * height + row + 1;
        }
    }
}

/* Before them. The zero's own row may be in another panel, so each element gets its plane too. */
kernel void unpack(PARAMETERS) {
    ENTER_RUN;
    for (uint x = from; x < end; x++) {
        const uint zero = kept[x * words];
        if (frame.axis == CLF_ROW) {
            nearest[first + x] = (int)zero - 1;
        } else {
            nearest[first + x] = zero ? (int)((zero - 1) / height) : NONE;
            sites[first + x] = zero ? (int)((zero - 1) % height) : NONE;
        }
    }
}
#endif

/* A line of a later axis. Its first element is `first` in the band. */
typedef struct {
    global const int *nearest, *sites;
    global const cost *sampling;
    int axis, first, pitch, length, width;
    int place, row; /* Along the first axis, and along a middle one that has been done. */
} line;

INLINE bool follows_middle(int axis) {
    return FIRST == CLF_PLANE && axis == CLF_COLUMN;
}

INLINE int count_lines(const clf_band *band, int axis) {
    return clf_band_rows(band) * band->extent[CLF_COLUMN] /
           (axis == CLF_ROW ? band->extent[CLF_ROW] : band->extent[CLF_COLUMN]);
}

INLINE line line_at(const clf_band *band, int axis, uint index, global const int *nearest,
                    global const int *sites, global const cost *sampling) {
    const uint width = band->extent[CLF_COLUMN], height = band->extent[CLF_ROW];
    const bool is_row = axis == CLF_COLUMN;
    const uint row = is_row ? index : index / width * height;
    const uint slice = FIRST == CLF_PLANE ? row / height : row;
    return (line){nearest,
                  sites,
                  sampling,
                  axis,
                  row * width + (is_row ? 0 : index % width),
                  is_row ? 1 : width,
                  is_row ? width : height,
                  width,
                  band->origin[FIRST] + slice % band->extent[FIRST],
                  (IN_PANELS ? band->origin[CLF_ROW] : 0) + row % height};
}

INLINE cost step_cost(const line *own, int axis, int steps) {
    const cost length = IS_SAMPLED ? steps * own->sampling[axis] : steps;
    return length * length;
}

INLINE bool is_zero(const line *own, int i) {
    const int at = own->first + i * own->pitch;
    if (IN_PANELS && follows_middle(own->axis))
        return (own->nearest[at] == own->place) & (own->sites[at] == own->row);
    return own->nearest[at] == own->place;
}

/* Where the site's nearest zero is, along the first axis and along the middle one. */
INLINE int2 zero_of(const line *own, int site) {
    const int at = own->first + site * own->pitch;
    if (!follows_middle(own->axis))
        return (int2)(own->nearest[at], own->row);
    const int row = own->sites[at];
    if (IN_PANELS)
        return (int2)(own->nearest[at], row);
    return (int2)(row == NONE ? NONE : own->nearest[at + (row - own->row) * own->width], row);
}

INLINE cost site_cost(const line *own, int site) {
    const int2 zero = zero_of(own, site);
    const cost first = step_cost(own, FIRST, zero.x - own->place);
    if (zero.x == NONE)
        return NO_COST;
    return follows_middle(own->axis) ? first + step_cost(own, CLF_ROW, zero.y - own->row) : first;
}

typedef struct {
    global REAL *dst;
    global int *indices[3], *sites;
} outputs;

/* A volume with no zero is measured from just before its corner, as in SciPy. */
INLINE void give(const line *own, const outputs *to, int i, int site, cost total) {
    const int at = own->first + i * own->pitch;
    if (own->axis != CLF_COLUMN) {
        to->sites[at] = site;
        return;
    }
    if (site == NONE)
        total = step_cost(own, FIRST, own->place + 1) +
                (FIRST == CLF_PLANE ? step_cost(own, CLF_ROW, own->row) : 0) +
                step_cost(own, CLF_COLUMN, i);
    if (HAS_DISTANCES)
        to->dst[at] = sqrt((WIDE_REAL)total);
    if (INDICES) {
        const int2 zero = site == NONE ? (int2)(-1, 0) : zero_of(own, site);
        to->indices[0][at] = zero.x;
        if (INDICES > 2)
            to->indices[1][at] = zero.y;
        if (INDICES > 1)
            to->indices[INDICES - 1][at] = max(site, 0);
    }
}

#define ENTER_LINES                                                                                \
    const clf_band band = own_band(&frame.tile);                                                   \
    nearest += get_global_id(1) * frame.elements;                                                  \
    sites += get_global_id(1) * frame.elements;                                                    \
    const outputs to = {dst + dst_starts.s0 + band.start,                                          \
                        {indices0 + starts0.s0 + band.start, indices1 + starts1.s0 + band.start,   \
                         indices2 + starts2.s0 + band.start},                                      \
                        sites}

#if ON_CPU
/* The last place at which the earlier of two sites is no worse, or `end` if that is sooner. */
INLINE int last_won(const line *own, parabola earlier, int site, cost later, int end) {
    const cost apart = site - earlier.site, unit = step_cost(own, own->axis, 1);
    const cost meeting =
        (later - earlier.own + unit * apart * ((cost)site + earlier.site)) / (2 * unit * apart);
    return meeting >= end ? end : meeting > earlier.start ? (int)meeting : earlier.start;
}

INLINE cost cost_at(const line *own, int site, cost its, int i) {
    return its + step_cost(own, own->axis, i - site);
}

/* Meijster's lower envelope of parabolas, for places [from, end). No site beyond a zero can win, so
 * each stretch between two zeros is done alone. */
INLINE void do_stretch(const line *own, const outputs *to, int from, int end,
                       global parabola *restrict stack) {
    int count = 0;
    for (int site = max(from - 1, 0); site < min(end + 1, own->length); site++) {
        const cost its = site_cost(own, site);
        if (its == NO_COST)
            continue;
        while (count &&
               cost_at(own, stack[count - 1].site, stack[count - 1].own, stack[count - 1].start) >
                   cost_at(own, site, its, stack[count - 1].start))
            count--;
        const int start = count ? last_won(own, stack[count - 1], site, its, end) + 1 : from;
        if (start < end)
            stack[count++] = (parabola){site, start, its};
    }
    for (; count--; end = stack[count].start) {
        const parabola best = stack[count];
        for (int i = best.start; i < end; i++)
            give(own, to, i, best.site, cost_at(own, best.site, best.own, i));
    }
    for (int i = from; i < end; i++)
        give(own, to, i, NONE, 0);
}

/* The first place from `i` on that is not as `zero` says. */
INLINE int skip(const line *own, int i, bool zero) {
    const int stride = 16;
    for (; own->axis == CLF_COLUMN && i + stride <= own->length; i += stride) {
        int zeros = 0;
        for (int j = 0; j < stride; j++)
            zeros += is_zero(own, i + j);
        if (zeros != (zero ? stride : 0))
            break;
    }
    while (i < own->length && is_zero(own, i) == zero)
        i++;
    return i;
}

INLINE void do_line(line own, const outputs *to, global parabola *stack) {
    for (int i = 0; i < own.length;) {
        const int from = skip(&own, i, true);
        for (; i < from; i++)
            give(&own, to, i, i, 0);
        i = skip(&own, from, false);
        if (from < i)
            do_stretch(&own, to, from, i, stack);
    }
}

kernel void along(PARAMETERS) {
    ENTER_LINES;
    const int first = get_global_id(0) * frame.lines_each;
    const int end = min(first + frame.lines_each, count_lines(&band, frame.axis));
    spare += get_global_id(1) * frame.spare + get_global_id(0) * band.extent[frame.axis];
    for (int index = first; index < end; index++) {
        if (FIRST == CLF_PLANE && frame.axis == CLF_ROW)
            do_line(line_at(&band, CLF_ROW, index, nearest, sites, sampling), &to, spare);
        else
            do_line(line_at(&band, CLF_COLUMN, index, nearest, sites, sampling), &to, spare);
    }
}
#else
INLINE void try_site(const line *own, int site, cost step, int *best, cost *least) {
    const cost its = site_cost(own, site);
    if (its != NO_COST && (its + step < *least || (its + step == *least && site < *best))) {
        *least = its + step;
        *best = site;
    }
}

/* Each work-item searches outward from one place, until no further site could win. The best site
 * never goes back along a line, so those of an earlier pass's places, its guides, bound the search.
 */
kernel void along(PARAMETERS) {
    ENTER_LINES;
    const bool is_row = frame.axis == CLF_COLUMN;
    const uint length = is_row ? band.extent[CLF_COLUMN] : band.extent[CLF_ROW];
    const uint places = (length + frame.stride - 1) / frame.stride, item = get_global_id(0);
    const uint beside = is_row ? 1 : band.extent[CLF_COLUMN];
    const int index = item / beside / places * beside + item % beside;
    const int i = item / beside % places * frame.stride;
    if (index >= count_lines(&band, frame.axis))
        return;
    const line own = line_at(&band, frame.axis, index, nearest, sites, sampling);
    global int *guides = (global int *)(spare + get_global_id(1) * frame.spare) +
                         index * ((length + CLF_SEARCH_FACTOR - 1) / CLF_SEARCH_FACTOR);
    const int span = frame.stride * CLF_SEARCH_FACTOR, before = i - i % span;
    int low = 0, high = length - 1;
    if (frame.is_guided) {
        if (i == before && frame.stride > 1)
            return;
        const int one = guides[before / CLF_SEARCH_FACTOR];
        const int other = i == before              ? one
                          : before + span < length ? guides[(before + span) / CLF_SEARCH_FACTOR]
                                                   : high;
        low = max(min(one, other), 0);
        high = one == NONE ? NONE : max(one, other);
    }
    int best = NONE;
    cost least = NO_COST;
    for (int left = min(max(i, low), high), right = left + 1; left >= low || right <= high;) {
        const bool goes_left = left >= low && (right > high || i - left <= right - i);
        const int site = goes_left ? left-- : right++;
        const cost step = step_cost(&own, frame.axis, i - site);
        if (step > least)
            break;
        try_site(&own, site, step, &best, &least);
    }
    if (frame.stride > 1)
        guides[i / CLF_SEARCH_FACTOR] = best;
    else
        give(&own, &to, i, best, least);
}
#endif
