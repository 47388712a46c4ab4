#include "plan/grid.h"

#include "plan/tiling.h"

#define LONG_RANGE ((size_t)1 << 31)
#define LOW_BITS 30

/* The usual work-items in a GPU's work-group, and in each row of it. */
#define GPU_GROUP 256
#define GPU_ROW 64

static bool is_cpu(const clf_traits *device) {
    return device->kind == CLF_DEVICE_CPU;
}

/* The work-items that a GPU runs in step, or that fill a CPU's vector. */
static size_t simd_items(const clf_traits *device) {
    return clf_power_of_two_within(clf_min(device->simd_width, GPU_GROUP));
}

static size_t most_items(const clf_space *space, const clf_traits *device) {
    return clf_power_of_two_within(
        clf_min(CLF_MAX_CHOSEN_GROUP, clf_min(space->max_group, device->max_group)));
}

clf_group_shape clf_space_usual_group(const clf_space *space, const clf_traits *device) {
    size_t each =
        clf_space_steps(space) * clf_space_step_items(space) / clf_max(device->compute_units, 1);
    size_t simd = simd_items(device), most = most_items(space, device);
    if (is_cpu(device)) {
        /* It runs a work-group as one loop, so it likes them long, if each core gets many. */
        size_t loop =
            clf_max(each / 128, clf_max(clf_min(each / 32, 4 * simd), clf_min(each / 2, simd)));
        return (clf_group_shape){clf_power_of_two_within(clf_min(loop, most)), 1};
    }
    size_t row = clf_max(simd, GPU_ROW);
    size_t items =
        clf_power_of_two_within(clf_min(clf_max(each / 4, row), clf_min(GPU_GROUP, most)));
    /* Neighbouring rows in one group share cache lines. */
    return (clf_group_shape){items, space->global[1] >= 4 ? clf_max(items / row, 1) : 1};
}

/* A size that divides the dimension saves a launch, if it is not much smaller. */
static size_t side_for(size_t length, size_t most, size_t least) {
    if (length <= most)
        return length;
    size_t side = clf_power_of_two_within(most);
    for (size_t smaller = side; smaller >= least; smaller /= 2)
        if (length % smaller == 0)
            return smaller;
    return side;
}

static void choose_local(const clf_space *space, const clf_traits *device, clf_layout *layout) {
    clf_group_shape shape =
        space->tuned.items ? space->tuned : clf_space_usual_group(space, device);
    size_t room = clf_min(shape.items, most_items(space, device));
    size_t least_row = simd_items(device) * (is_cpu(device) ? 8 : 1);
    for (unsigned d = 0; d < 3; d++) {
        size_t most = clf_min(room, clf_max(device->max_items[d], 1));
        if (d == 0 && layout->long_dimension == CLF_NOWHERE)
            most = clf_min(most, clf_max(room / shape.rows, 1));
        /* This leaves a dimension whole, to carry the high bits. */
        if (layout->long_dimension != CLF_NOWHERE && d != layout->long_dimension)
            most = 1;
        size_t least = d == space->axis ? most : d ? most / 2 : least_row;
        layout->local[d] = side_for(space->global[d], most, clf_max(least, 1));
        room /= clf_max(layout->local[d], 1);
    }
}

static bool is_broken(const clf_space *space, const clf_layout *layout, unsigned d) {
    /* PoCL takes any launch for short along dimension 2, so its own counts can't be trusted. */
    return d == space->axis || d == layout->long_dimension ||
           (d == 2 && space->global[d] >= CLF_LARGE_RANGE &&
            layout->long_dimension == CLF_NOWHERE) ||
           space->global[d] % layout->local[d];
}

static size_t end_of(const clf_space *space, unsigned d) {
    return space->offset[d] + space->global[d];
}

/* A carrier's own offset has to go in the build, so one that has any is the last resort. */
static unsigned take_carrier(const clf_space *space, size_t most, bool may_displace,
                             clf_layout *layout) {
    for (unsigned d = 3; d-- > 0;) {
        if (!is_broken(space, layout, d) && !(layout->carriers & 1U << d) &&
            (may_displace || !space->offset[d])) {
            layout->carriers |= 1U << d;
            layout->large |= (unsigned)(most >= CLF_LARGE_RANGE) << d;
            layout->origin[d] = space->offset[d];
            return d;
        }
    }
    return CLF_IN_BUILD;
}

clf_layout clf_layout_choose(const clf_space *space, const clf_traits *device) {
    clf_layout layout = {.long_dimension = CLF_NOWHERE, .high_in = CLF_NOWHERE};
    for (unsigned d = 0; d < 3; d++) {
        layout.local[d] = space->local[d];
        layout.origin[d] = space->asks_offset ? space->offset[d] : 0;
        if (end_of(space, d) >= LONG_RANGE)
            layout.long_dimension = d;
    }
    if (!space->local[0])
        choose_local(space, device, &layout);
    for (unsigned d = 0; space->can_guard && device->shape != CLF_SHAPE_CPU && d < 3; d++)
        layout.guarded |= space->global[d] % layout.local[d] != 0;
    if (layout.long_dimension != CLF_NOWHERE)
        layout.high_in = take_carrier(space, SIZE_MAX, false, &layout);
    if (layout.high_in == CLF_IN_BUILD)
        layout.high_in = take_carrier(space, SIZE_MAX, true, &layout);
    for (unsigned i = 0; i < 3; i++) {
        unsigned d = (space->axis + i) % 3;
        if (end_of(space, d) >= CLF_LARGE_RANGE &&
            (space->offset[d] || is_broken(space, &layout, d)))
            layout.large |= 1U << d;
        if (!space->asks_size || !is_broken(space, &layout, d))
            layout.size_in[d] = CLF_NOWHERE;
        else
            layout.size_in[d] = d == layout.long_dimension
                                    ? CLF_IN_BUILD
                                    : take_carrier(space, space->global[d], false, &layout);
    }
    return layout;
}

/* Sets one dimension of a grid to the whole groups of `items`, or to what is left after them.
 * Returns false if that is nothing. */
static bool set_dimension(clf_grid *grid, size_t length, unsigned d, clf_range items, size_t local,
                          bool remainder, const clf_traits *device) {
    size_t size = clf_range_size(items), rest = size % local;
    grid->offset[d] = remainder ? items.end - rest : items.begin;
    grid->global[d] = remainder ? rest : size - rest;
    /* PoCL compiles again for each local size, which a sliver of the work is not worth. */
    bool is_sliver = is_cpu(device) && items.end == length && rest <= length / 1024;
    grid->local[d] = !remainder ? local : is_sliver ? 1 : rest;
    return grid->global[d] > 0;
}

static void set_offsets(const clf_space *space, const clf_layout *layout, clf_grid *grid) {
    for (unsigned d = 0; d < 3; d++)
        grid->offset[d] += space->offset[d];
    /* PoCL would compile again for the one tile whose offsets are all 0. */
    if (space->dimensions < 3)
        grid->offset[2] = 1;
    for (unsigned d = 0; d < 3; d++)
        if (layout->size_in[d] < CLF_NOWHERE)
            grid->offset[layout->size_in[d]] = space->global[d];
    if (layout->long_dimension != CLF_NOWHERE) {
        grid->offset[layout->high_in] = grid->offset[layout->long_dimension] >> LOW_BITS;
        grid->offset[layout->long_dimension] %= (size_t)1 << LOW_BITS;
    }
}

unsigned clf_layout_grids(const clf_space *space, const clf_layout *layout,
                          const clf_traits *device, clf_range steps, clf_grid *grids) {
    size_t period = space->global[space->axis], planes = clf_range_size(steps) / period;
    clf_range box[3] = {{0, space->global[0]}, {0, space->global[1]}, {0, space->global[2]}};
    if (!planes)
        box[space->axis] = (clf_range){steps.begin % period, (steps.end - 1) % period + 1};
    else if (space->planes)
        box[2].end = planes;

    if (layout->guarded) {
        grids[0].dimensions = 3;
        for (unsigned d = 0; d < 3; d++) {
            grids[0].offset[d] = box[d].begin;
            grids[0].global[d] = clf_range_size(box[d]);
            grids[0].local[d] = layout->local[d];
        }
        set_offsets(space, layout, grids);
        return 1;
    }
    unsigned count = 0;
    for (unsigned remainders = 0; remainders < CLF_MAX_GRIDS; remainders++) {
        clf_grid grid = {.dimensions = 3};
        bool exists = true;
        for (unsigned d = 0; d < 3; d++)
            exists &= set_dimension(&grid, space->global[d], d, box[d], layout->local[d],
                                    remainders >> d & 1, device);
        set_offsets(space, layout, &grid);
        if (exists)
            grids[count++] = grid;
    }
    return count;
}

void clf_grid_shrink(clf_grid *grid, size_t most) {
    size_t *local = grid->local;
    for (unsigned d = 3; d-- > 0;)
        while (local[d] > 1 && local[0] * local[1] * local[2] > most)
            local[d] = local[d] % 2 ? 1 : local[d] / 2;
}

void clf_space_divide(clf_space *space, size_t most) {
    for (unsigned d = 0; d < 3; d++) {
        /* No driver allows less than 64 along dimension 2, and NVIDIA's allows no more. */
        size_t side = clf_max(d == 2 ? clf_min(most, 64) : most, 1);
        while (clf_max(space->global[d], 1) % side)
            side--;
        space->local[d] = side;
        most /= side;
    }
}

size_t clf_layout_enough_steps(const clf_space *space, const clf_layout *layout,
                               const clf_traits *device) {
    size_t group = layout->local[0] * layout->local[1] * layout->local[2];
    /* A GPU's unit holds up to 2048 work-items at once, in up to 32 groups. */
    size_t each = is_cpu(device) ? 4 * group : 2 * clf_min(32 * group, 2048);
    return clf_divide_up(each * clf_max(device->compute_units, 1), clf_space_step_items(space));
}
