/* A patch is a rectangle of one plane, of at most PATCH_HEIGHT by PATCH_WIDTH, that one work-item
 * goes through. What it finds goes on a list, whose first entry counts the others. */

typedef struct {
    int plane, top, left; /* In its band. */
    int rows, columns;    /* There are no rows if the band has fewer patches. */
    int corner;           /* The index in the band of its first element. */
} patch;

INLINE patch own_patch(const clf_band *band) {
    const int width = band->extent[CLF_COLUMN], height = band->extent[CLF_ROW];
    const uint across = (width + PATCH_WIDTH - 1) / PATCH_WIDTH;
    const uint down = (height + PATCH_HEIGHT - 1) / PATCH_HEIGHT, item = get_global_id(0);
    const int left = item % across * PATCH_WIDTH, top = item / across % down * PATCH_HEIGHT;
    const int plane = item / across / down;
    const bool exists = plane < band->extent[CLF_VOLUME] * band->extent[CLF_PLANE];
    return (patch){plane,
                   top,
                   left,
                   exists ? min(PATCH_HEIGHT, height - top) : 0,
                   min(PATCH_WIDTH, width - left),
                   exists ? (plane * height + top) * width + left : 0};
}

/* A work-item remembers where SLOTS of its entries are. A key has two slots, of which the first has
 * the newer entry. */
INLINE uint *slots_of(uint *slots, ulong key) {
    return slots + (key * 0x9e3779b97f4a7c15UL >> 40) % (SLOTS / 2) * 2;
}

INLINE void remember(uint *pair, uint index) {
    pair[1] = pair[0];
    pair[0] = index;
}

INLINE uint new_entry(global void *list) {
    return atomic_inc((global uint *)list) + 1;
}

/* The list starts with `count` entries. */
kernel void begin_list(global uint *list, uint count) {
    if (!get_global_id(0) && !get_global_id(1))
        *list = count;
}
