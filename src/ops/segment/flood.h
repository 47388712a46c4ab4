/* The host's part of a watershed. Each basin with no marker spills over its lowest ridge, and so
 * on, until it is one with a basin that has a marker. That is Borůvka's spanning forest. */
#ifndef CLF_OPS_SEGMENT_FLOOD_H
#define CLF_OPS_SEGMENT_FLOOD_H

#include "ops/segment/blocks.h"
#include "ops/segment/ridge.h"
#include "plan/range.h"

#include <clfleet/error.h>

typedef struct clf_flood clf_flood;

/* How steps meet. A band's one face is its last slice, and it has none if no volume is cut. */
typedef struct {
    size_t face_elements; /* In all the faces of a step. */
    bool in_blocks;
    clf_blocks blocks;
} clf_seam_layout;

/* As in the frame. */
static inline size_t clf_face_entries(const clf_seam_layout *seams) {
    return clf_divide_up((1 + seams->face_elements) * sizeof(clf_u32), sizeof(clf_ridge));
}

/* Here a block counts as a band. */
clf_flood *clf_flood_new(size_t bands, const clf_seam_layout *seams, clf_error **error);
void clf_flood_free(clf_flood *flood);

/* `entries` are the `count` of a tile's list. */
bool clf_flood_add(clf_flood *flood, clf_range steps, const clf_ridge *entries, size_t count,
                   clf_error **error);

/* Once all have come: where each band's basins start among all, and where the last's end. It is to
 * be freed. */
size_t *clf_flood_table_starts(const clf_flood *flood, clf_error **error);

/* Gives each basin its marker, of `size` bytes. `table` starts as zeros, which a basin keeps if no
 * marker can be reached from it. */
bool clf_flood_fill(clf_flood *flood, const size_t *starts, size_t size, void *table,
                    clf_error **error);

#endif
