#include "ops/filter/probe.h"

#include "base/error.h"
#include "ops/filter/passes.h"
#include "ops/reduce/summarize.h"

#include <stdlib.h>
#include <string.h>

/* Of a slice, or of the largest block's part of one. */
static size_t step_elements(const clf_task *task, const clf_traits *device) {
    clf_filter_view view = clf_filter_view_for(task, device, NULL);
    return clf_max(clf_geometry_slice_elements(&view.geometry), 1);
}

static const char *choose_variant(const clf_task *task, const clf_traits *device,
                                  clf_variant *variant) {
    const clf_probe *probe = (const clf_probe *)task;
    const char *why = clf_filter_variant(task, device, variant);
    size_t elements = step_elements(task, device);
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

static void plan_tile(const clf_task *task, const clf_traits *device, clf_range steps,
                      clf_tile_plan *plan) {
    const clf_probe *probe = (const clf_probe *)task;
    clf_filter_plan(task, device, steps, plan);
    if (probe->counts)
        clf_binning_plan(&probe->binning, plan);
    else
        clf_summarizer_plan(&probe->summarizer, device,
                            clf_range_size(steps) * step_elements(task, device), plan);
}

static void make_pass(const clf_task *task, const clf_traits *device, const clf_tile_plan *plan,
                      unsigned index, clf_pass *pass) {
    const clf_probe *probe = (const clf_probe *)task;
    clf_filter_part part = clf_filter_part_of(task, device, plan, &index);
    unsigned first = clf_part_passes(&part.view) - probe->filter.own_passes;
    if (index < first) {
        clf_part_pass(&part, index, pass);
        return;
    }
    clf_stretch stretch = {.count = (clf_long)clf_part_elements(&part)};
    if (probe->counts)
        clf_binning_pass(&probe->binning, device, stretch, pass);
    else
        clf_summarizer_pass(&probe->summarizer, device, stretch, index - first, part.index > 0,
                            pass);
    pass->program = task->more_programs;
}

void clf_probe_clear(clf_task *task) {
    clf_probe *probe = (clf_probe *)task;
    clf_filter_clear(task);
    clf_binning_clear(&probe->binning);
    free(probe->constants);
}

static void set_apart(clf_task *task, const void *facts, size_t bytes) {
    task->family = clf_hash(task->family, facts, bytes);
    task->offer.family = clf_hash(task->offer.family, facts, bytes);
    task->kind = clf_hash(task->kind, facts, bytes);
}

clf_probe *clf_probe_new(const clf_recipe *recipe, unsigned wanted, clf_skip skip, size_t size,
                         clf_error **error) {
    clf_probe *probe = calloc(1, size);
    if (!clf_allocated(probe, error))
        return NULL;
    probe->filter.own_passes = CLF_SUMMARIZER_PASSES;
    if (!clf_filter_init(&probe->filter, size, recipe, error)) {
        free(probe);
        return NULL;
    }
    const clf_stages *stages = &probe->filter.stages;
    probe->type = stages->list[stages->count - 1].out;
    clf_question question = clf_question_of(probe->type, wanted, skip);
    clf_summarizer_init(&probe->summarizer, question, CLF_FILTER_RESULT, CLF_FILTER_FREE_SCRATCH);
    clf_task *task = &probe->filter.task;
    task->variant = choose_variant;
    task->plan = plan_tile;
    task->more_programs++;
    task->program = describe_program;
    task->pass = make_pass;
    task->clear = clf_probe_clear;
    const unsigned facts[] = {question.skip, question.extremes, question.record_words};
    set_apart(task, facts, sizeof facts);
    return probe;
}

size_t clf_probe_elements(const clf_probe *probe, clf_range steps) {
    return clf_range_size(steps) * clf_geometry_slice_elements(&probe->filter.geometry);
}

static size_t elements_of(const clf_task *task, clf_range steps) {
    return clf_probe_elements((const clf_probe *)task, steps);
}

static clf_accumulator *new_accumulator(const clf_task *task, clf_error **error) {
    return clf_summary_accumulator(((const clf_probe *)task)->summarizer.question, elements_of,
                                   error);
}

clf_task *clf_probe_summarize(const clf_recipe *recipe, unsigned wanted, clf_skip skip,
                              clf_error **error) {
    clf_probe *probe = clf_probe_new(recipe, wanted, skip, sizeof *probe, error);
    if (!probe)
        return NULL;
    probe->filter.task.new_accumulator = new_accumulator;
    return &probe->filter.task;
}

/* The binning's table comes after the stages' constants, at the same place in both versions. */
static size_t table_offset(const clf_probe *probe) {
    const clf_task *task = &probe->filter.task;
    return clf_round_up(clf_max(task->constant_bytes, task->offer.constant_bytes),
                        sizeof(uint64_t));
}

/* Copies one version's constants to `room`, and the table after them. */
static void move_constants(const clf_probe *probe, size_t offset, char *room, void **constants,
                           size_t *bytes) {
    *constants = memcpy(room, *constants, *bytes);
    memcpy(room + offset, probe->binning.table, probe->binning.table_bytes);
    *bytes = offset + probe->binning.table_bytes;
}

static bool add_table(clf_probe *probe, clf_error **error) {
    clf_task *task = &probe->filter.task;
    size_t offset = table_offset(probe), bytes = offset + probe->binning.table_bytes;
    if (!clf_allocated(probe->constants = calloc(probe->filter.general ? 2 : 1, bytes), error))
        return false;
    move_constants(probe, offset, probe->constants, &task->constants, &task->constant_bytes);
    if (probe->filter.general)
        move_constants(probe, offset, probe->constants + bytes, &task->offer.constants,
                       &task->offer.constant_bytes);
    probe->counts = true;
    probe->filter.own_passes = 1;
    if (probe->filter.general)
        probe->filter.general->own_passes = 1;
    set_apart(task, "counts", strlen("counts"));
    return true;
}

bool clf_probe_count_floats(clf_probe *probe, const double *edges, size_t bins, clf_error **error) {
    return clf_binning_init(&probe->binning, probe->type, edges, bins, CLF_FILTER_RESULT,
                            table_offset(probe), error) &&
           add_table(probe, error);
}

bool clf_probe_count_keys(clf_probe *probe, uint64_t first, uint64_t last, unsigned shift,
                          clf_error **error) {
    return clf_binning_init_keys(&probe->binning, probe->type, first, last, shift,
                                 CLF_FILTER_RESULT, table_offset(probe), error) &&
           add_table(probe, error);
}
