/* The units are divided into zones, within each of which the kernel's guards and clamps go the same
 * way. The interpreter then runs once for each zone, and finds touches that are affine in the unit.
 */
#include "analysis/footprint.h"

#include "analysis/loops.h"
#include "analysis/touches.h"

#include <stdlib.h>
#include <string.h>

/* In instructions, or work that takes about as long. */
#define BUDGET 4000000

#define MOST_TOUCHES 1024
#define MOST_ZONES 24
#define MOST_SEAMS 4 /* At which one zone is divided. */
#define MOST_DIVIDINGS 3

typedef struct {
    clf_range units;
    unsigned dividings; /* That have led to it. */
} zone;

/* A form for each number below `count`. */
static clf_form count_up_to(clf_interpreter *run, size_t count, unsigned dimension) {
    if (count <= 1)
        return clf_form_constant(0);
    clf_symbol symbol = clf_symbol_new(&run->solver, (clf_bounds){0, count - 1}, CLF_SYMBOL_FREE);
    run->solver.symbols[symbol].dimension = (uint8_t)(dimension + 1);
    return clf_form_symbol(symbol);
}

/* A kernel that can't tell the local size gets groups of one, and so fewer symbols. */
static void set_ids(clf_interpreter *run) {
    const clf_call *call = run->call;
    clf_cut cut = run->footprint->cut;
    const clf_form unit = clf_form_symbol(CLF_UNIT_SYMBOL);
    static const size_t any[3];
    run->local = !(run->slice->flags & CLF_SEES_GROUPS) ? any
                 : call->locals                         ? call->locals[run->slice_index]
                                                        : call->local;
    for (unsigned d = 0; d < 3; d++) {
        size_t side = clf_max(run->local[d], 1), items = call->global[d];
        if (d == cut.axis)
            items = clf_min(cut.unit, items - run->zone.begin * cut.unit);
        run->group_ids[d] = count_up_to(run, items / side, d);
        run->local_ids[d] = count_up_to(run, side, d);
        if (d == cut.axis && run->footprint->unit_count > 1)
            clf_form_add(&run->group_ids[d], (int64_t)(cut.unit / side), &unit, &run->group_ids[d]);
        clf_form_add(&run->local_ids[d], (int64_t)side, &run->group_ids[d], &run->global_ids[d]);
        run->global_ids[d].constant = (int64_t)call->offset[d];
    }
}

static void set_objects(clf_interpreter *run) {
    run->arrays = run->null_arrays = 0;
    for (uint32_t i = 0; i < run->slice->object_count; i++) {
        const clf_object *object = &run->slice->objects[i];
        if (object->kind != CLF_OBJECT_ARRAY)
            continue;
        run->arrays |= (uint64_t)1 << i;
        if (object->parameter < run->call->argument_count &&
            run->call->arguments[object->parameter].is_null)
            run->null_arrays |= (uint64_t)1 << i;
    }
}

static void run_zone(clf_interpreter *run, clf_range units) {
    clf_footprint *footprint = run->footprint;
    uint64_t rounds = footprint->rounds;
    run->zone = units;
    run->seam_count = 0;
    for (unsigned i = 0; i < run->call->slice_count && !clf_has_stopped(run); i++) {
        if (!clf_solver_restart(&run->solver, (clf_bounds){units.begin, units.end - 1}))
            return;
        run->slice = run->call->slices[i];
        run->slice_index = i;
        footprint->rounds = 0;
        set_objects(run);
        set_ids(run);
        clf_run_slice(run);
        rounds = clf_max(rounds, footprint->rounds);
    }
    footprint->rounds = rounds;
}

static int ascending(const void *a, const void *b) {
    size_t first = *(const size_t *)a, second = *(const size_t *)b;
    return (first > second) - (first < second);
}

/* Of many seams, as a wide stencil has, only those around the longest part are kept. */
static void choose_seams(clf_interpreter *run) {
    size_t *seams = run->seams;
    qsort(seams, run->seam_count, sizeof *seams, ascending);
    if (run->seam_count <= MOST_SEAMS)
        return;
    clf_range longest = {0, 0};
    for (unsigned i = 0; i <= run->seam_count; i++) {
        clf_range part = {i ? seams[i - 1] : run->zone.begin,
                          i < run->seam_count ? seams[i] : run->zone.end};
        longest = clf_range_size(part) > clf_range_size(longest) ? part : longest;
    }
    run->seam_count = 0;
    if (longest.begin > run->zone.begin)
        seams[run->seam_count++] = longest.begin;
    if (longest.end < run->zone.end)
        seams[run->seam_count++] = longest.end;
}

static void run_zones(clf_interpreter *run) {
    clf_footprint *footprint = run->footprint;
    zone zones[MOST_ZONES];
    size_t whole = run->call->global[footprint->cut.axis] / footprint->cut.unit, count = 0;
    if (whole)
        zones[count++] = (zone){{0, whole}, 0};
    if (whole < footprint->unit_count)
        zones[count++] = (zone){{whole, whole + 1}, 0};
    for (size_t z = 0; z < count && !clf_has_stopped(run); z++) {
        clf_footprint before = *footprint;
        int64_t budget = run->solver.budget;
        run_zone(run, zones[z].units);
        choose_seams(run);
        int64_t cost = (budget - run->solver.budget) * (int64_t)(count - z + run->seam_count);
        if (clf_has_stopped(run) || !run->seam_count || zones[z].dividings == MOST_DIVIDINGS ||
            count + run->seam_count >= MOST_ZONES || 2 * cost > run->solver.budget) {
            size_t added = footprint->touch_count - before.touch_count;
            if (added)
                footprint->touch_count -=
                    added - clf_touches_coalesce(footprint->touches + before.touch_count, added);
            continue;
        }
        before.touches = footprint->touches;
        before.sure_writes = footprint->sure_writes;
        *footprint = before;
        for (unsigned i = 0; i <= run->seam_count; i++)
            zones[count++] = (zone){{i ? run->seams[i - 1] : run->zone.begin,
                                     i < run->seam_count ? run->seams[i] : run->zone.end},
                                    zones[z].dividings + 1};
    }
}

void clf_footprint_find(const clf_call *call, clf_cut cut, clf_footprint *footprint) {
    cut.unit = clf_min(cut.unit, call->global[cut.axis]);
    *footprint =
        (clf_footprint){cut, .unit_count = clf_divide_up(call->global[cut.axis], cut.unit)};
    size_t instructions = 1, blocks = 0;
    for (unsigned i = 0; i < call->slice_count; i++) {
        instructions = clf_max(instructions, call->slices[i]->instruction_count);
        blocks = clf_max(blocks, call->slices[i]->block_count);
    }
    clf_interpreter *run = calloc(1, sizeof *run);
    clf_value *values = malloc(instructions * sizeof *values);
    clf_arrival **arrivals = malloc((blocks + 1) * sizeof(clf_arrival *));
    bool is_spent = true;
    if (run && values && arrivals) {
        run->call = call;
        run->footprint = footprint;
        run->values = values;
        run->arrivals = arrivals;
        run->solver.budget = BUDGET;
        run_zones(run);
        is_spent = run->solver.budget < 0 || footprint->touch_count > MOST_TOUCHES;
        clf_solver_clear(&run->solver);
    }
    if (is_spent)
        footprint->obstacle = "it is too intricate to follow within the budget";
    free(arrivals);
    free(values);
    free(run);
}

void clf_footprint_clear(clf_footprint *footprint) {
    free(footprint->touches);
    free(footprint->sure_writes);
    *footprint = (clf_footprint){0};
}
