/* How the range of a user's kernel becomes launches, each over a box of it.
 *
 * A launch learns where it is from its global offsets. Along a dimension that is broken up, the
 * offset is where the box starts. The offset of any other, unless the range has one there, is free
 * to carry a number, so that most changes of range need no new build. */
#ifndef CLF_PLAN_GRID_H
#define CLF_PLAN_GRID_H

#include "plan/range.h"
#include "plan/traits.h"

/* Unless it is guarded, each dimension may end in a remainder that is not a whole work-group. */
#define CLF_MAX_GRIDS 8

/* PoCL may take ids and offsets to be less than this, and always does along dimension 2. */
#define CLF_LARGE_RANGE 65535

/* Where any work-group will do, its sides are powers of two up to this, or the whole range. */
#define CLF_MAX_CHOSEN_GROUP 1024

typedef struct {
    unsigned dimensions;
    size_t global[3], local[3], offset[3]; /* `local` is zeros if the driver is to choose. */
} clf_grid;

/* The shape of a work-group where any will do: at most so many work-items, in about so many rows.
 * Both are powers of two. */
typedef struct {
    size_t items, rows;
} clf_group_shape;

/* A step is one work-item along `axis`, counted on through all the planes. */
typedef struct {
    unsigned dimensions, axis;
    size_t global[3];      /* 1 past the last dimension. */
    size_t local[3];       /* Zeros if the kernel can't tell what it is, so that any will do. */
    size_t offset[3];      /* The global offset. Steps count from 0 whatever it is. */
    size_t planes;         /* If not 0, the range is run once for each, along dimension 2. */
    size_t max_group;      /* The kernel's own limit. */
    clf_group_shape tuned; /* Or zeros. */
    bool asks_size;
    bool asks_offset; /* The kernel asks for the offset, a group id or a linear id. */
    bool can_guard;   /* The kernel can be made to skip work-items past the end of a box. */
} clf_space;

/* Where a number is found, if not in the offset of dimension 0, 1 or 2. prelude.cl has these too.
 */
enum {
    CLF_NOWHERE = 3,
    CLF_IN_BUILD = 4
};

typedef struct {
    size_t local[3];
    /* The range is not whole groups, and a box is one launch that the caller rounds up. A remainder
     * would run after the rest, for as long as a work-item takes. A CPU would lose its vector loops
     * to the guard. */
    bool guarded;
    unsigned carriers;   /* A bit for each dimension whose offset is not where the box starts. */
    unsigned large;      /* Likewise, for each whose offset may pass 16 bits. */
    unsigned size_in[3]; /* CLF_NOWHERE if the launch's own size is right, or is never asked for. */
    /* NVIDIA's driver keeps only 31 bits of a global offset. For the one dimension that needs more,
     * the bits from 30 up are in the offset of `high_in`. */
    unsigned long_dimension, high_in;
    size_t origin[3]; /* The global offset, where the build has to know it. Otherwise 0. */
} clf_layout;

static inline size_t clf_space_steps(const clf_space *space) {
    bool is_empty = !space->global[0] || !space->global[1] || !space->global[2];
    return is_empty ? 0 : space->global[space->axis] * clf_max(space->planes, 1);
}

/* The work-items in one step. */
static inline size_t clf_space_step_items(const clf_space *space) {
    return space->global[(space->axis + 1) % 3] * space->global[(space->axis + 2) % 3];
}

/* The shape that follows from the limits of the kernel and the device. */
clf_group_shape clf_space_usual_group(const clf_space *space, const clf_traits *device);

/* The range must not be empty, and has at most 2^56 work-items. With its offset it ends by 2^60,
 * and at or past 2^31 along at most one dimension. */
clf_layout clf_layout_choose(const clf_space *space, const clf_traits *device);

/* Returns the number of launches that run `steps`, which lie in one plane or are whole planes. */
unsigned clf_layout_grids(const clf_space *space, const clf_layout *layout,
                          const clf_traits *device, clf_range steps, clf_grid *grids);

/* Makes the work-groups of a grid of 3 dimensions no larger than `most`. They still divide it. */
void clf_grid_shrink(clf_grid *grid, size_t most);

/* Sets `space->local` to the largest work-group of at most `most` work-items that divides the
 * range: for a kernel that can tell, and so needs the same one everywhere. */
void clf_space_divide(clf_space *space, size_t most);

/* The fewest steps that keep the whole device busy. */
size_t clf_layout_enough_steps(const clf_space *space, const clf_layout *layout,
                               const clf_traits *device);

#endif
