#include "ops/filter/values.h"

#include "ops/filter/stage.h"

static void add_halos(clf_stage_value *values, const clf_stage *stage) {
    const size_t *after = values[stage->target].halo;
    for (unsigned i = 0; i < stage->source_count; i++) {
        size_t *halo = values[stage->sources[i]].halo;
        for (unsigned d = 0; d < 3; d++)
            halo[d] = clf_max(halo[d], after[d] + clf_stage_reach(stage, d));
    }
}

static void find_last_uses(clf_stage_value *values, unsigned value_count, const clf_stage *stages,
                           unsigned stage_count) {
    for (unsigned at = 0; at < stage_count; at++)
        for (unsigned i = 0; i < stages[at].source_count; i++)
            values[stages[at].sources[i]].last_use = at;
    for (clf_stage_value *value = values; value < values + value_count; value++)
        if (!value->is_input && value->buffer != CLF_NO_BUFFER)
            value->last_use = UINT_MAX;
}

/* The first slot that no earlier value needs from stage `at` on. */
static unsigned free_slot(const clf_stage_value *values, unsigned count, unsigned at,
                          clf_tile_layout layout) {
    unsigned slot = 0;
    for (unsigned i = 0; i < count;) {
        bool is_taken = clf_value_is_scratch(&values[i], layout) && values[i].last_use >= at &&
                        values[i].slots[layout] == slot;
        slot += is_taken;
        i = is_taken ? 0 : i + 1;
    }
    return slot;
}

void clf_values_settle(clf_stage_value *values, unsigned value_count, const clf_stage *stages,
                       unsigned stage_count, unsigned slot_counts[2]) {
    for (unsigned at = stage_count; at--;)
        add_halos(values, &stages[at]);
    find_last_uses(values, value_count, stages, stage_count);
    size_t input_count = value_count - stage_count;
    for (clf_tile_layout layout = CLF_IN_SLICES; layout <= CLF_IN_BLOCKS; layout++) {
        for (unsigned i = 0; i < value_count; i++) {
            if (!clf_value_is_scratch(&values[i], layout))
                continue;
            unsigned slot = free_slot(values, i, (unsigned)clf_less(i, input_count), layout);
            values[i].slots[layout] = slot;
            slot_counts[layout] = (unsigned)clf_max(slot_counts[layout], slot + 1);
        }
    }
}
