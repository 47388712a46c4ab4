/* A footprint of MEMBERS elements, as CHORDS: runs of members down one column of the window. If it
 * HAS_HEIGHTS, the weights have one for each member, in the chords' order, before the chords. */

typedef struct {
    int z, x, top, end;
} chord;

#if IS_GENERAL
#define MEMBERS v.window->of.footprint.members
#define CHORDS v.window->of.footprint.chords
#endif

#define find_chords(weights) ((NUMBERS chord *)((weights) + (HAS_HEIGHTS ? MEMBERS : 0)))
