#include "analysis/verdict.h"

#include "plan/grid.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Cuts are compared by the bytes that so many tiles would move, on two devices. */
#define SAMPLE_TILES 16
#define SAMPLE_DEVICES 2

/* Regions with gaps can't stream, and move more slowly. */
#define GAPPED_INPUT_COST 1.5
#define GAPPED_OUTPUT_COST 2.0
#define UNWANTED_GAPS_COST 16.0

/* A cut that is tried later must cost less than this part of the best so far. */
#define WORTHWHILE 0.8

/* A range that is flat may be divided into rows, and those into planes. */
#define MOST_COARSENINGS 2

void clf_verdict_free(clf_verdict *verdict) {
    for (unsigned i = 0; verdict && i < verdict->array_count; i++)
        free(verdict->arrays[i].partition.touches);
    free(verdict);
}

static void find_footprint(const clf_launch_facts *facts, clf_cut cut, clf_footprint *footprint) {
    const clf_call *call = &facts->call;
    cut.unit = clf_min(cut.unit, call->global[cut.axis]);
    if (call->slice_count)
        clf_footprint_find(call, cut, footprint);
    else
        *footprint = (clf_footprint){cut, clf_divide_up(call->global[cut.axis], cut.unit),
                                     .obstacle = "it has no slice"};
}

static int find_null_parameter(const clf_call *call, const clf_footprint *footprint) {
    for (size_t i = 0; i < footprint->touch_count; i++) {
        const clf_touch *touch = &footprint->touches[i];
        if (touch->is_certain && touch->parameter < call->argument_count &&
            call->arguments[touch->parameter].is_null)
            return (int)touch->parameter;
    }
    return -1;
}

static clf_verdict *new_verdict(const clf_launch_facts *facts, const clf_footprint *footprint,
                                bool is_split) {
    clf_verdict *verdict = malloc(sizeof *verdict + facts->array_count * sizeof *verdict->arrays);
    if (!verdict)
        return NULL;
    bool is_analysed = !footprint->obstacle;
    *verdict = (clf_verdict){
        .is_split = is_split,
        .cut = {footprint->cut.axis,
                is_split ? footprint->cut.unit : facts->call.global[footprint->cut.axis]},
        .unit_count = is_split ? footprint->unit_count : 1,
        .obstacle = footprint->obstacle,
        .is_analysed = is_analysed,
        .rounds = is_analysed ? footprint->rounds : UINT64_MAX,
        .surely_overruns_local = is_analysed && footprint->local.sure.does_harm,
        .null_parameter = is_analysed ? find_null_parameter(&facts->call, footprint) : -1,
    };
    const clf_partitioning job = {&facts->call, facts->pointers, footprint,
                                  facts->room,  facts->trusts,   is_split};
    for (unsigned i = 0; i < facts->array_count; i++) {
        verdict->array_count++;
        if (!clf_partition_array(&job, (int)i, &facts->arrays[i], &verdict->arrays[i])) {
            clf_verdict_free(verdict);
            return NULL;
        }
        if (!verdict->conflict && verdict->arrays[i].conflict) {
            verdict->conflict = verdict->arrays[i].conflict;
            verdict->culprit = i;
        }
    }
    return verdict;
}

/* The bytes that would move, over those that must. Few units to share out count against it too. */
static double cost_of(const clf_verdict *verdict, bool prefers_runs) {
    double moved = 1, least = 1;
    size_t busy = 1;
    for (unsigned i = 0; i < verdict->array_count; i++) {
        const clf_partition *partition = &verdict->arrays[i].partition;
        clf_range units, sample = clf_partition_sample(partition, SAMPLE_TILES);
        clf_main_slope(partition->touches, partition->touch_count, &units);
        clf_region region = clf_partition_touched(partition, sample);
        double tiles = (double)clf_range_size(units) / (double)clf_range_size(sample);
        double each = clf_partition_is_run(partition) ? 1
                      : prefers_runs                  ? UNWANTED_GAPS_COST
                      : partition->writes             ? GAPPED_OUTPUT_COST
                                                      : GAPPED_INPUT_COST;
        moved += partition->is_whole ? SAMPLE_DEVICES * (double)clf_range_size(partition->hull)
                                     : fmax(each * tiles * (double)clf_region_size(&region),
                                            each * (double)clf_range_size(partition->hull));
        least += (double)clf_range_size(partition->hull);
        clf_range all = units;
        for (size_t t = 0; t < partition->touch_count; t++)
            all = clf_range_hull(all, partition->touches[t].units);
        busy = clf_max(busy, clf_range_size(all));
    }
    return moved / least * fmax(sqrt((double)SAMPLE_TILES / (double)busy), 1);
}

typedef struct {
    const clf_launch_facts *facts;
    clf_verdict *best; /* Of those that are split. */
    double cost;
    clf_conflict conflict; /* The first that was met. */
    unsigned culprit;
    bool lacks_memory;
} search;

static void consider(search *s, const clf_footprint *footprint) {
    if (footprint->unit_count < 2 || (footprint->obstacle && !s->facts->trusts))
        return;
    clf_verdict *verdict = new_verdict(s->facts, footprint, true);
    s->lacks_memory |= !verdict;
    if (verdict && verdict->conflict && !s->conflict) {
        s->conflict = verdict->conflict;
        s->culprit = verdict->culprit;
    }
    double cost =
        verdict && !verdict->conflict ? cost_of(verdict, s->facts->prefers_runs) : INFINITY;
    if (cost < WORTHWHILE * s->cost) {
        clf_verdict_free(s->best);
        s->best = verdict;
        s->cost = cost;
    } else {
        clf_verdict_free(verdict);
    }
}

/* No cut costs less than 1. */
static bool can_improve(const search *s) {
    return WORTHWHILE * s->cost > 1;
}

static void consider_with_larger_units(search *s, const clf_footprint *finest) {
    consider(s, finest);
    clf_cut cut = finest->cut;
    size_t period = finest->obstacle || s->facts->trusts ? 0 : finest->period;
    for (unsigned i = 0; period > 1 && i < MOST_COARSENINGS && can_improve(s); i++) {
        clf_footprint footprint;
        cut.unit *= period;
        find_footprint(s->facts, cut, &footprint);
        consider(s, &footprint);
        period = footprint.obstacle ? 0 : footprint.period;
        clf_footprint_clear(&footprint);
    }
}

static void consider_other_axes(search *s) {
    const clf_launch_facts *facts = s->facts;
    for (unsigned axis = facts->call.dimensions; axis-- > 0 && can_improve(s);) {
        if (axis == facts->axis || facts->grains[axis] >= facts->call.global[axis])
            continue;
        clf_footprint footprint;
        find_footprint(facts, (clf_cut){axis, facts->grains[axis]}, &footprint);
        consider_with_larger_units(s, &footprint);
        clf_footprint_clear(&footprint);
    }
}

clf_verdict *clf_verdict_find(const clf_launch_facts *facts) {
    search s = {facts, .cost = INFINITY};
    clf_footprint first;
    find_footprint(facts, (clf_cut){facts->axis, facts->grains[facts->axis]}, &first);
    if (!facts->must_run_whole) {
        consider_with_larger_units(&s, &first);
        if (!first.obstacle && !facts->trusts && !(s.best && facts->keeps_axis))
            consider_other_axes(&s);
    }
    if (!s.best) {
        s.best = new_verdict(facts, &first, false);
        if (s.best && s.conflict) {
            s.best->conflict = s.conflict;
            s.best->culprit = s.culprit;
        }
    }
    clf_footprint_clear(&first);
    if (!s.lacks_memory)
        return s.best;
    clf_verdict_free(s.best);
    return NULL;
}

/* Sets `local`, and what the kernel does with its local memory then. Returns false if that is not
 * known. */
static bool try_local_size(const clf_call *call, size_t most, size_t local[3], clf_local_use *use) {
    clf_space space = {0};
    memcpy(space.global, call->global, sizeof space.global);
    clf_space_divide(&space, most);
    memcpy(local, space.local, sizeof space.local);
    clf_call own = *call;
    memcpy(own.local, local, sizeof own.local);
    own.locals = NULL;
    bool shares_local = false;
    for (unsigned i = 0; i < call->slice_count; i++)
        shares_local |= (call->slices[i]->flags & CLF_SHARES_LOCAL) != 0;
    clf_footprint footprint = {0};
    if (shares_local)
        clf_footprint_find(&own, (clf_cut){0, call->global[0]}, &footprint);
    bool is_known = !footprint.obstacle;
    *use = footprint.local;
    clf_footprint_clear(&footprint);
    return is_known;
}

/* A smaller group can change a result, so only an overrun that is sure makes it smaller. One that
 * is only possible is put down to loose bounds, if sure accesses show that the array is sized for
 * this group. And what one work-item alone overruns is not the local size's doing. */
bool clf_choose_local_size(const clf_call *call, size_t most, size_t local[3]) {
    clf_local_use use, alone;
    bool is_known = try_local_size(call, most, local, &use);
    if (!is_known || !use.possible_overrun)
        return is_known;
    is_known = try_local_size(call, 1, (size_t[3]){0}, &alone);
    while (is_known && use.sure.overrun > alone.sure.overrun &&
           (most = local[0] * local[1] * local[2] / 2) > 0)
        is_known = try_local_size(call, most, local, &use);
    return is_known && (use.possible_overrun <= alone.possible_overrun ||
                        !(use.maybe_overrun_set & ~use.sure.spanned_set));
}
