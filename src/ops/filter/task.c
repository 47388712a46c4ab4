#include "ops/filter/task.h"

#include "base/error.h"
#include "ops/filter/block_passes.h"
#include "ops/filter/block_size.h"
#include "ops/filter/general.h"
#include "ops/filter/program.h"
#include "runtime/placing/version_choice.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

_Static_assert(CLF_MAX_EXPRESSION_ARRAYS <= CLF_MAX_PANELED,
               "every array can go a block at a time");

/* One for each stage, and then the one that copies blocks. */
void clf_filter_program(const clf_task *task, const clf_traits *device, unsigned index,
                        clf_program_source *source) {
    clf_filter_view view = clf_filter_view_for(task, device, NULL);
    const clf_stages *stages = &view.op->stages;
    source->text = NULL;
    if (index == stages->count && view.division.layout == CLF_IN_BLOCKS)
        clf_block_program(device, source);
    if (index >= stages->count)
        return;
    const clf_stage *stage = &stages->list[index];
    clf_blocking blocks = clf_stage_blocking(stage, device, 1);
    bool in_constant = !stage->is_general && task->constant_bytes &&
                       task->constant_bytes <= device->constant_memory / 2;
    source->text = stage->text;
    clf_stage_options(&blocks, device, in_constant, source->options, sizeof source->options);
}

static uint64_t family_of(const clf_stages *stages) {
    uint64_t family = 0;
    for (const clf_stage *stage = stages->list; stage < stages->list + stages->count; stage++) {
        const size_t facts[] = {stage->size[CLF_Y], stage->size[CLF_X], stage->channels,
                                stage->unrolls, stage->thin_row > 0};
        family = clf_hash(family, stage->text, strlen(stage->text));
        family = stage->is_general ? family : clf_hash(family, facts, sizeof facts);
    }
    return family;
}

static void clear_version(clf_filter_task *op) {
    clf_stages_clear(&op->stages);
    free(op->arguments);
}

static void free_version(clf_filter_task **op) {
    if (*op)
        clear_version(*op);
    free(*op);
    *op = NULL;
}

void clf_filter_clear(clf_task *task) {
    clf_filter_task *op = (clf_filter_task *)task;
    clear_version(op);
    free_version(&op->fused);
    free_version(&op->general);
    free(op->divisions);
}

/* Each goes to the front of the task's list, so the last stage is added first. */
static void add_configs(clf_task *task, clf_stages *stages) {
    for (clf_stage *stage = stages->list + stages->count; stage-- > stages->list;) {
        stage->config =
            (clf_config){.tunable = &clf_stage_tunable, .op = stage, .work = task->work};
        clf_task_add_config(task, &stage->config);
    }
}

/* `op` is to be cleared whether or not this succeeds. */
static bool init_version(clf_filter_task *op, const clf_recipe *recipe, clf_error **error) {
    clf_stages *stages = &op->stages;
    op->geometry = recipe->geometry;
    if (!clf_stages_make(stages, recipe, error))
        return false;
    uint64_t family = family_of(stages);
    int scale = ilogb((double)op->geometry.length[CLF_X] + 1);
    size_t elements = op->geometry.slices * clf_geometry_slice_elements(&op->geometry);
    op->task = (clf_task){.steps = op->geometry.slices,
                          .grain = 1,
                          .operand_count = recipe->operand_count,
                          .constants = stages->constants,
                          .constant_bytes = stages->constant_bytes,
                          .family = family,
                          .kind = clf_hash(family, &scale, sizeof scale),
                          .work = (double)elements,
                          .variant = clf_filter_variant,
                          .plan = clf_filter_plan,
                          .more_programs = stages->count,
                          .program = clf_filter_program,
                          .pass = clf_filter_pass,
                          .clear = clf_filter_clear};
    memcpy(op->task.operands, recipe->operands, recipe->operand_count * sizeof *recipe->operands);
    for (const clf_stage_value *value = stages->values; value->is_input; value++)
        op->task.operands[value->buffer].whole = value->outer && value->outer == elements;
    return clf_filter_set_arguments(op, error);
}

static bool add_fused_version(clf_filter_task *op, const clf_recipe *recipe, clf_error **error) {
    if (!clf_allocated(op->fused = calloc(1, sizeof *op), error))
        return false;
    op->fused->stages.fuses = true;
    if (!init_version(op->fused, recipe, error))
        return false;
    for (unsigned i = 0; i < op->stages.count; i++)
        op->stages.list[i].idle_shapes = 1U << CLF_SHAPE_GPU;
    for (unsigned i = 0; i < op->fused->stages.count; i++)
        op->fused->stages.list[i].idle_shapes = ~(1U << CLF_SHAPE_GPU);
    add_configs(&op->task, &op->fused->stages);
    return true;
}

static clf_fleet *fleet_of(const clf_filter_task *op) {
    return op->task.operands[0].array.storage->fleet;
}

static bool divide(clf_filter_task *op, clf_error **error) {
    clf_fleet *fleet = fleet_of(op);
    for (clf_device *device = fleet->devices; device < fleet->devices + fleet->device_count;
         device++) {
        if (!device->selected)
            continue;
        clf_division division =
            clf_choose_division(op, &device->traits, clf_pool_total(&device->pool));
        if (division.layout == CLF_IN_SLICES)
            continue;
        if (!op->divisions &&
            !clf_allocated(op->divisions = calloc(fleet->device_count, sizeof division), error))
            return false;
        op->divisions[device->traits.index] = division;
    }
    return true;
}

static bool could_be_general(const clf_stages *stages) {
    for (const clf_stage *stage = stages->list; stage < stages->list + stages->count; stage++)
        if (stage->kind->general)
            return true;
    return false;
}

/* The general version must run wherever the task does. */
static bool suits_all_devices(const clf_filter_task *general) {
    const clf_stages *stages = &general->stages;
    clf_fleet *fleet = fleet_of(general);
    for (clf_device *device = fleet->devices; device < fleet->devices + fleet->device_count;
         device++) {
        if (!device->selected)
            continue;
        size_t memory = clf_pool_total(&device->pool);
        for (const clf_stage *stage = stages->list; stage < stages->list + stages->count; stage++)
            if (stage->is_general && !clf_general_suits(stage, &device->traits, memory))
                return false;
        if (clf_choose_division(general, &device->traits, memory).layout != CLF_IN_SLICES)
            return false;
    }
    return true;
}

static bool offer_general_version(clf_filter_task *op, size_t bytes, const clf_recipe *recipe,
                                  clf_error **error) {
    if (op->task.work == 0 || op->divisions || !could_be_general(&op->stages) ||
        !clf_may_want_general(fleet_of(op), &op->task))
        return true;
    if (!clf_allocated(op->general = calloc(1, sizeof *op), error))
        return false;
    const clf_stages *stages = &op->general->stages;
    op->general->stages.is_general = true;
    op->general->own_passes = op->own_passes;
    if (!init_version(op->general, recipe, error))
        return false;
    if (!suits_all_devices(op->general)) {
        free_version(&op->general);
        return true;
    }
    clf_general_offer *offer = &op->task.offer;
    *offer = (clf_general_offer){.task_bytes = bytes,
                                 .family = op->general->task.family,
                                 .constants = stages->constants,
                                 .constant_bytes = stages->constant_bytes};
    for (const clf_stage *stage = stages->list; stage < stages->list + stages->count; stage++)
        if (stage->is_general)
            offer->taps +=
                clf_general_row_taps(stage) * (double)(op->geometry.slices * stage->slice_rows);
    return true;
}

bool clf_filter_init(clf_filter_task *op, size_t bytes, const clf_recipe *recipe,
                     clf_error **error) {
    bool ok = init_version(op, recipe, error);
    if (ok)
        add_configs(&op->task, &op->stages);
    ok = ok && (!op->stages.can_fuse || op->own_passes || add_fused_version(op, recipe, error)) &&
         divide(op, error) && offer_general_version(op, bytes, recipe, error);
    if (!ok)
        clf_filter_clear(&op->task);
    return ok;
}

clf_task *clf_filter_task_new(const clf_recipe *recipe, clf_error **error) {
    clf_filter_task *op = calloc(1, sizeof *op);
    if (clf_allocated(op, error) && clf_filter_init(op, sizeof *op, recipe, error))
        return &op->task;
    free(op);
    return NULL;
}
