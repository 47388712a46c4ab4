#include "ops/filter/probe.h"

#include "base/error.h"

#include <stdlib.h>
#include <string.h>

static size_t elements_in(const clf_probe *probe, clf_range steps) {
    return clf_range_size(steps) * clf_geometry_slice_elements(&probe->filter.geometry);
}

static const char *choose_variant(const clf_task *task, const clf_traits *device,
                                  clf_variant *variant) {
    const clf_probe *probe = (const clf_probe *)task;
    const char *why = clf_filter_variant(task, device, variant);
    size_t elements = clf_max(elements_in(probe, (clf_range){0, 1}), 1);
    size_t most = clf_columns_most_bytes(device) / (elements * clf_type_size(probe->type));
    variant->max_steps = clf_max(clf_min(variant->max_steps, most), 1);
    if (probe->counts)
        clf_binning_costs(&probe->binning, variant);
    else
        clf_summarizer_costs(&probe->summarizer, device, elements, variant);
    return why;
}

static void describe_program(const clf_task *task, const clf_traits *device, unsigned index,
                             clf_program_source *source) {
    const clf_probe *probe = (const clf_probe *)task;
    if (index < task->more_programs)
        clf_filter_program(task, device, index, source);
    else if (probe->counts)
        clf_binning_program(&probe->binning, device, source);
    else
        clf_summarizer_program(&probe->summarizer, device, source);
}

static unsigned own_passes(const clf_probe *probe) {
    return probe->counts ? 1 : CLF_SUMMARIZER_PASSES;
}

static void plan_tile(const clf_task *task, const clf_traits *device, clf_range steps,
                      clf_tile_plan *plan) {
    const clf_probe *probe = (const clf_probe *)task;
    clf_filter_plan(task, device, steps, plan);
    plan->pass_count += own_passes(probe);
    if (probe->counts)
        clf_binning_plan(&probe->binning, plan);
    else
        clf_summarizer_plan(&probe->summarizer, device, elements_in(probe, steps), plan);
}

static void make_pass(const clf_task *task, const clf_traits *device, const clf_tile_plan *plan,
                      unsigned index, clf_pass *pass) {
    const clf_probe *probe = (const clf_probe *)task;
    unsigned first = plan->pass_count - own_passes(probe);
    if (index < first) {
        clf_filter_pass(task, device, plan, index, pass);
        return;
    }
    clf_stretch stretch = {.count = (clf_long)elements_in(probe, plan->steps)};
    if (probe->counts)
        clf_binning_pass(&probe->binning, device, stretch, pass);
    else
        clf_summarizer_pass(&probe->summarizer, device, stretch, index - first, pass);
    pass->program = task->more_programs;
}

void clf_probe_clear(clf_task *task) {
    clf_probe *probe = (clf_probe *)task;
    clf_filter_clear(task);
    clf_binning_clear(&probe->binning);
    free(probe->constants);
}

static void set_apart(clf_task *task, const char *name) {
    task->family = clf_hash(task->family, name, strlen(name));
    task->kind = clf_hash(task->kind, name, strlen(name));
}

clf_probe *clf_probe_new(const clf_chain *chain, unsigned steps, const clf_array *src,
                         const clf_array *dst, size_t size, clf_error **error) {
    clf_probe *probe = calloc(1, size);
    if (!clf_allocated(probe, error) ||
        !clf_filter_init(&probe->filter, chain, steps, src, dst, error)) {
        free(probe);
        return NULL;
    }
    const clf_stages *stages = &probe->filter.stages;
    probe->type = stages->list[stages->count - 1].out;
    clf_summarizer_init(
        &probe->summarizer,
        clf_question_of(probe->type, CLF_STAT_MIN | CLF_STAT_MAX, CLF_SKIP_NONFINITE),
        clf_filter_result(&probe->filter), CLF_FILTER_FREE_SCRATCH);
    clf_task *task = &probe->filter.task;
    task->operands[CLF_FILTER_DST].untiled = task->operands[CLF_FILTER_DST].off_slab = true;
    task->variant = choose_variant;
    task->plan = plan_tile;
    task->more_programs++;
    task->program = describe_program;
    task->pass = make_pass;
    task->clear = clf_probe_clear;
    task->needs_continuation = true;
    set_apart(task, "probe");
    return probe;
}

/* The binning's table comes after the stages' constants. */
static size_t table_offset(const clf_probe *probe) {
    return clf_round_up(probe->filter.stages.constant_bytes, sizeof(uint64_t));
}

static bool add_table(clf_probe *probe, clf_error **error) {
    clf_task *task = &probe->filter.task;
    size_t bytes = table_offset(probe) + probe->binning.table_bytes;
    if (!clf_allocated(probe->constants = calloc(1, bytes), error))
        return false;
    memcpy(probe->constants, task->constants, task->constant_bytes);
    memcpy(probe->constants + table_offset(probe), probe->binning.table,
           probe->binning.table_bytes);
    task->constants = probe->constants;
    task->constant_bytes = bytes;
    probe->counts = true;
    set_apart(task, "counts");
    return true;
}

bool clf_probe_count_floats(clf_probe *probe, const double *edges, size_t bins, clf_error **error) {
    return clf_binning_init(&probe->binning, probe->type, edges, bins,
                            clf_filter_result(&probe->filter), table_offset(probe), error) &&
           add_table(probe, error);
}

bool clf_probe_count_keys(clf_probe *probe, uint64_t first, uint64_t last, unsigned shift,
                          clf_error **error) {
    return clf_binning_init_keys(&probe->binning, probe->type, first, last, shift,
                                 clf_filter_result(&probe->filter), table_offset(probe), error) &&
           add_table(probe, error);
}
