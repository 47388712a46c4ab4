/* A footprint of MEMBERS elements, as CHORDS: runs of members down one column of the window. If it
 * HAS_HEIGHTS, the weights have one for each member, in the chords' order, before the chords. */

typedef struct {
    int z, x, top, end;
} chord;

INLINE NUMBERS chord *find_chords(NUMBERS REAL *weights) {
    return (NUMBERS chord *)(weights + (HAS_HEIGHTS ? MEMBERS : 0));
}
