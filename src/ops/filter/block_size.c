#include "ops/filter/block_size.h"

#include "base/type.h"
#include "ops/filter/tiles.h"

/* Larger blocks gain nothing, and smaller ones leave room for more tiles under way. */
#define AMPLE_BYTES CLF_GIB

/* A box's sums are grouped in runs of up to this many rows or pixels. */
#define LONGEST_RUN 32

/* Short rows and thin tiles are slow, as if they had this much more halo. */
#define ROW_OVERHEAD 256
#define TILE_OVERHEAD 4

static bool fits(const clf_filter_task *op, const clf_traits *device, const clf_division *division,
                 size_t steps, size_t memory) {
    clf_filter_view view = clf_filter_view_for(&op->task, device, division);
    clf_cost costs[CLF_MAX_BUFFERS] = {0};
    clf_filter_costs(&view, costs);
    size_t total = op->task.constant_bytes, largest = 0;
    for (unsigned i = 0; i < CLF_MAX_BUFFERS; i++) {
        total += clf_cost_bytes(costs[i], steps);
        largest = clf_max(largest, clf_cost_bytes(costs[i], steps));
    }
    return total <= memory && largest <= device->max_buffer;
}

/* One block, which is the whole slice. */
static clf_division uncut(const clf_filter_task *op) {
    const clf_stages *stages = &op->stages;
    const clf_geometry *geometry = &op->geometry;
    size_t rows = geometry->has_depth ? geometry->length[CLF_Y] : 1, anchor = 1;
    const size_t lengths[] = {geometry->slice_rows / rows, rows, geometry->length[CLF_X]};
    for (const clf_stage *stage = stages->list; stage < stages->list + stages->count; stage++)
        if (stage->kind->is_fold && clf_type_is_float(stage->work))
            anchor = LONGEST_RUN;
    clf_division division = {.layout = CLF_IN_BLOCKS};
    for (unsigned d = 0; d < 3; d++) {
        clf_cut *cut = &division.cuts[d];
        *cut = (clf_cut){lengths[d], 0, 1, stages->wraps, lengths[d]};
        for (unsigned i = 0; d != CLF_LAYERS && i < stages->value_count; i++)
            cut->halo = clf_max(cut->halo, stages->values[i].halo[d]);
        cut->anchor = cut->halo ? anchor : 1;
    }
    return division;
}

/* The work on a part, over that on its own elements. */
static double waste_of(const clf_cut *cut, size_t overhead) {
    return (double)(clf_cut_extent(cut) + overhead) / (double)cut->own;
}

/* Halves the tile or the block, in whichever way wastes least. Returns false if none is left. */
static bool shrink(clf_cut *steps, clf_division *division, size_t channels) {
    clf_cut *cuts[] = {&division->cuts[CLF_LAYERS], &division->cuts[CLF_Y], steps,
                       &division->cuts[CLF_X]};
    const size_t overheads[] = {0, 0, TILE_OVERHEAD, ROW_OVERHEAD / channels};
    clf_cut *best = NULL;
    double least = 0;
    for (size_t i = 0; i < CLF_COUNT(cuts); i++) {
        clf_cut half = clf_cut_halve(cuts[i]);
        double growth = waste_of(&half, overheads[i]) / waste_of(cuts[i], overheads[i]);
        if (half.own < cuts[i]->own && (!best || growth < least)) {
            best = cuts[i];
            least = growth;
        }
    }
    if (best)
        *best = clf_cut_halve(best);
    return best != NULL;
}

static bool broadcasts(const clf_stages *stages) {
    for (unsigned i = 0; i < stages->value_count; i++)
        if (stages->values[i].outer)
            return true;
    return false;
}

clf_division clf_choose_division(const clf_filter_task *op, const clf_traits *device,
                                 size_t memory) {
    const clf_division in_slices = {.layout = CLF_IN_SLICES};
    size_t halo = clf_filter_halo(op), slices = op->geometry.slices;
    /* A tile that is much thinner than its halo would mostly move that. */
    if (!slices || broadcasts(&op->stages) ||
        fits(op, device, &in_slices, clf_min(clf_max(halo / 4, 1), slices), memory - memory / 16))
        return in_slices;
    clf_division division = uncut(op);
    clf_cut steps = {slices, halo / 2, 1, false, clf_min(slices, 4 * halo + 16)};
    while (!fits(op, device, &division, steps.own, clf_min(memory / 2, AMPLE_BYTES)))
        if (!shrink(&steps, &division, op->geometry.channels))
            return fits(op, device, &in_slices, 1, memory) ? in_slices : division;
    return division;
}
