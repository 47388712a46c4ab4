/* What a watershed's first round sends back. The host and the kernels both compile this file. */
#ifndef CLF_OPS_SEGMENT_RIDGE_H
#define CLF_OPS_SEGMENT_RIDGE_H

#ifndef __OPENCL_VERSION__
#include "ops/segment/band.h"
#include "ops/segment/counts.h"

#include <stdbool.h>
#endif

/* No two elements are level: they are ordered by these, in turn. */
typedef struct {
    clf_u64 key, tie;
    clf_i64 index;
} clf_height;

static inline bool clf_is_lower(clf_height a, clf_height b) {
    return a.key != b.key ? a.key < b.key : a.tie != b.tie ? a.tie < b.tie : a.index < b.index;
}

/* In place of a basin's number: the element is outside the mask. */
#define CLF_NO_BASIN 0xffffffffU

enum {
    CLF_RIDGE_WITHIN,  /* `other` is a basin of the same band. */
    CLF_RIDGE_AT_SEAM, /* It is in the last slice of the band before. A block leaves it unused. */
    CLF_RIDGE_MARKER,  /* No ridge: the basin has the marker `high.key`. */
};

/* Two neighbouring elements of different basins. */
typedef struct {
    clf_height high, low;
    clf_u32 kind, band; /* The band counts from the tile's first. */
    clf_u32 basin, other;
} clf_ridge;

static inline bool clf_is_ridge_lower(const clf_ridge *a, clf_height high, clf_height low) {
    return a->high.index != high.index ? clf_is_lower(a->high, high) : clf_is_lower(a->low, low);
}

/* The partial is a list of ridges. Each band first has `face_entries` of its entries for u32s: its
 * number of basins, and then the basin of each element of its last slice, or of a block's faces. */
typedef struct {
    clf_band_frame tile;
    clf_count_frame counts;
    int elements, slice; /* In the largest band, and in a slice. */
    int lead;            /* The elements before the tile that the inputs with a halo have. */
    int face_entries;
    clf_u32 most_entries;
    int block_size[3]; /* With blocks, `tile` has only a volume's shape and the block's number. */
} clf_basin_frame;

#endif
