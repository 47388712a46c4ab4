/* Makes a block's patch, and turns that into a spline's coefficients. */

#define ELSEWHERE (-2)

/* Where the patch's place `i` along an axis is in the piece. It is -1 for the constant. */
INLINE int place_in_piece(const window *whole, const window *piece, int a, int i) {
    int at = whole->start[a] + i;
    if (at >= (whole->length[a] + piece->length[a]) / 2)
        at -= whole->length[a];
    if ((at = apply_border(at, piece->length[a], piece->border)) < 0)
        return -1;
    at = WITHIN(piece, a, at);
    return at < piece->count[a] ? at : ELSEWHERE;
}

/* Copies one piece of the source. What no piece has of the patch is never weighed. */
kernel void fill_patch(PARAMETERS) {
    const window whole = open_window(mapping, place, src_panel, true);
    const window piece = open_window(mapping, place, src_panel, false);
    uint rows = 1;
    UNROLLED for (int a = 0; a < LAST; a++) rows *= whole.count[a];
    const portion own = own_portion(rows, whole.count[LAST] * CHANNELS);
    /* The elements of a row that are the piece's as they come. */
    const int shift = (whole.start[LAST] - piece.start[LAST]) * CHANNELS;
    const int plain = min(piece.count[LAST], piece.length[LAST] - piece.start[LAST]) * CHANNELS;
    for (int y = own.top; y < own.bottom; y++) {
        global const SRC *from = src + src_panel.s0;
        global READ *to = patch + y * (whole.count[LAST] * CHANNELS);
        int least = 0;
        uint rest = y;
        UNROLLED for (int a = LAST - 1; a >= 0; a--) {
            const int at = place_in_piece(&whole, &piece, a, rest % whole.count[a]);
            rest /= whole.count[a];
            from += (long)max(at, 0) * piece.pitch[a];
            least = min(least, at);
        }
        if (least == ELSEWHERE)
            continue;
        for (int x = own.left; x < own.right; x += COMPONENTS) {
            if (!least && x + shift >= 0 && x + COMPONENTS <= min(own.right, plain - shift)) {
                STORE(CONVERT(LOAD(from + x + shift), READ), to + x);
                continue;
            }
            ROLLED for (int i = x; i < min(x + COMPONENTS, own.right); i++) {
                const int at = place_in_piece(&whole, &piece, LAST, i / CHANNELS);
                if (at != ELSEWHERE)
                    to[i] = min(least, at) < 0 ? (READ)mapping->constant_value
                                               : (READ)from[at * CHANNELS + i % CHANNELS];
            }
        }
    }
}

#if PREFILTERS
/* A CPU keeps several sums under way, since each waits for its last term. */
#define SUMS (COMPONENTS > 1 ? 4 : 1)

/* From an element to those that weight k is for. */
typedef struct {
    int before[CLF_PREFILTER_WEIGHTS], after[CLF_PREFILTER_WEIGHTS];
} neighbours;

/* Filters elements [x, end). Without `near`, their neighbours are a pitch apart. */
INLINE void filter_run(global const double *restrict from, global double *restrict to,
                       global const double *weights, clf_prefilter_frame frame,
                       const neighbours *near, long x, long end) {
#define BEFORE(k) (near ? near->before[k] : -(k)*frame.pitch)
#define AFTER(k) (near ? near->after[k] : (k)*frame.pitch)
    const bool has_vectors = end - x >= SUMS * COMPONENTS;
    for (; has_vectors && x < end; x += SUMS * COMPONENTS) {
        /* The last vectors may overlap those before. */
        x = x < end - SUMS * COMPONENTS ? x : end - SUMS * COMPONENTS;
        vec sums[SUMS];
        UNROLLED for (int i = 0; i < SUMS; i++) sums[i] = 0;
        for (int k = frame.radius; k > 0; k--) {
            global const double *before = from + x + BEFORE(k), *after = from + x + AFTER(k);
            UNROLLED for (int i = 0; i < SUMS; i++) sums[i] = multiply_add(
                weights[k], LOAD(before + i * COMPONENTS) + LOAD(after + i * COMPONENTS), sums[i]);
        }
        UNROLLED for (int i = 0; i < SUMS; i++)
            STORE(multiply_add(weights[0], LOAD(from + x + i * COMPONENTS), sums[i]),
                  to + x + i * COMPONENTS);
    }
    for (; x < end; x++) {
        vec sum = 0;
        for (int k = frame.radius; k > 0; k--)
            sum = multiply_add(weights[k], from[x + BEFORE(k)] + from[x + AFTER(k)], sum);
        to[x] = FIRST_COMPONENT(multiply_add(weights[0], from[x], sum));
    }
}

kernel void prefilter(global const double *restrict from, global double *restrict to,
                      global const clf_mapping *restrict mapping, clf_prefilter_frame frame) {
    const long first = frame.first + (long)get_global_id(0) * PREFILTER_RUN;
    filter_run(from, to, mapping->weights[frame.stage], frame, 0, first,
               min(first + PREFILTER_RUN, (long)frame.end));
}

/* The border repeats each stage's results as it does the source, so this gives the same bits. */
kernel void prefilter_short(global const double *restrict from, global double *restrict to,
                            global const clf_mapping *restrict mapping, clf_prefilter_frame frame) {
    const int length = mapping->lengths[frame.axis], slice = frame.pitch / frame.spacing;
    const int border = mapping->ends_at_middles ? MIRROR : mapping->border;
    const long first = frame.first + (long)get_global_id(0) * PREFILTER_RUN;
    const int end = min(first + PREFILTER_RUN, (long)frame.end);
    for (int x = min(first, (long)end), stop; x < end; x = stop) {
        const int at = x / slice % length;
        neighbours near;
        for (int k = 0; k <= frame.radius; k++) {
            near.before[k] = (apply_border(at - k * frame.spacing, length, border) - at) * slice;
            near.after[k] = (apply_border(at + k * frame.spacing, length, border) - at) * slice;
        }
        stop = min(x - x % slice + slice, end);
        filter_run(from, to, mapping->weights[frame.stage], frame, &near, x, stop);
    }
}
#endif
