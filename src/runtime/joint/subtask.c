#include "runtime/joint/subtask.h"

#include "base/error.h"

#include <stdlib.h>

typedef struct {
    clf_task task;
    clf_task *inner;
    clf_accumulator *const *accumulator;
    size_t first;
    size_t shifts[CLF_MAX_OPERANDS]; /* Where each operand starts in the inner task's. */
    clf_region touched[CLF_MAX_OPERANDS];
} subtask;

static const subtask *subtask_of(const clf_task *task) {
    return (const subtask *)task;
}

static clf_range inner_steps(const subtask *op, clf_range steps) {
    return (clf_range){op->first + steps.begin, op->first + steps.end};
}

static const char *choose_variant(const clf_task *task, const clf_traits *device,
                                  clf_variant *variant) {
    const clf_task *inner = subtask_of(task)->inner;
    return inner->variant(inner, device, variant);
}

static void describe_program(const clf_task *task, const clf_traits *device, unsigned index,
                             clf_program_source *source) {
    const clf_task *inner = subtask_of(task)->inner;
    inner->program(inner, device, index, source);
}

/* The plan keeps the inner task's steps, since that makes the passes. */
static void plan_tile(const clf_task *task, const clf_traits *device, clf_range steps,
                      clf_tile_plan *plan) {
    const subtask *op = subtask_of(task);
    plan->steps = inner_steps(op, steps);
    op->inner->plan(op->inner, device, plan->steps, plan);
    for (unsigned i = 0; i < task->operand_count; i++)
        clf_region_move(&plan->regions[i], -op->shifts[i]);
}

static void make_pass(const clf_task *task, const clf_traits *device, const clf_tile_plan *plan,
                      unsigned index, clf_pass *pass) {
    const clf_task *inner = subtask_of(task)->inner;
    inner->pass(inner, device, plan, index, pass);
}

static bool pass_on(clf_accumulator *accumulator, const clf_task *task, clf_range steps,
                    const void *partial, clf_error **error) {
    (void)accumulator;
    const subtask *op = subtask_of(task);
    return clf_accumulator_add(*op->accumulator, op->inner, inner_steps(op, steps), partial, error);
}

static clf_accumulator *new_accumulator(const clf_task *task, clf_error **error) {
    (void)task;
    clf_accumulator *accumulator = malloc(sizeof *accumulator);
    if (clf_allocated(accumulator, error))
        *accumulator = (clf_accumulator){.add = pass_on, .locks_itself = true};
    return accumulator;
}

static void clear(clf_task *task) {
    clf_task_release(subtask_of(task)->inner);
}

static bool has_copy(const clf_task *task, clf_range steps, const clf_copy *copy) {
    return !clf_is_answer(task, &task->operands[copy->to]) &&
           (copy->last ? steps.end == task->steps : steps.begin == 0);
}

void clf_subtask_regions(const clf_whole *whole, clf_range steps, clf_region *regions) {
    const clf_task *task = whole->task;
    clf_tile_plan plan;
    clf_task_clear_plan(task, steps, &plan);
    if (clf_range_size(steps))
        task->plan(task, whole->device, steps, &plan);
    for (unsigned i = 0; i < task->operand_count; i++)
        regions[i] = plan.regions[i];
    for (const clf_copy *copy = task->copies; copy < task->copies + task->copy_count; copy++) {
        if (!has_copy(task, steps, copy))
            continue;
        clf_region_widen(&regions[copy->to], copy->bytes);
        if (copy->from != CLF_ZEROS)
            clf_region_widen(&regions[copy->from], copy->bytes);
    }
}

/* Narrows an operand to a region, which it then refers to. Returns how far its start has moved. A
 * slab would have to span the gap between the far edges that a wrapping filter reads. */
static size_t narrow(clf_operand *operand, clf_region *region) {
    size_t start = operand->array.bytes.begin;
    clf_range hull = clf_region_hull(region);
    operand->array.bytes = (clf_range){start + hull.begin, start + hull.end};
    operand->array.is_spread = false;
    operand->off_slab |= region->count > 1;
    clf_region_move(region, -hull.begin);
    operand->touched = clf_region_has_gaps(region) ? region : NULL;
    return hull.begin;
}

static bool check_rows(const clf_operand *operand, clf_error **error) {
    const clf_storage *storage = operand->array.storage;
    clf_range bytes = operand->array.bytes;
    if (storage->kind != CLF_STORAGE_WRITER || !clf_range_size(bytes) ||
        !(bytes.begin % storage->row_bytes || bytes.end % storage->row_bytes))
        return true;
    CLF_FAIL(error, CLF_ERROR_ARGUMENT, "the steps write part of a row of the stream `%s`",
             operand->name);
    return false;
}

static bool add_operands(subtask *op, const clf_whole *whole, clf_range steps, clf_error **error) {
    const clf_task *inner = whole->task;
    clf_task *task = &op->task;
    clf_subtask_regions(whole, steps, op->touched);
    for (unsigned i = 0; i < inner->operand_count; i++) {
        clf_operand *operand = &task->operands[task->operand_count++];
        *operand = inner->operands[i];
        if (operand->access == CLF_MERGED)
            operand->array = *whole->merged[i];
        else
            operand->is_update = clf_task_in_place(inner, i);
        op->shifts[i] = narrow(operand, &op->touched[i]);
        if (!check_rows(operand, error))
            return false;
    }
    for (const clf_copy *copy = inner->copies; copy < inner->copies + inner->copy_count; copy++) {
        size_t shift = op->shifts[copy->to];
        if (has_copy(inner, steps, copy))
            task->copies[task->copy_count++] =
                (clf_copy){copy->from,
                           copy->to,
                           {copy->bytes.begin - shift, copy->bytes.end - shift},
                           copy->last};
    }
    return true;
}

clf_task *clf_subtask_new(const clf_whole *whole, clf_range steps, clf_error **error) {
    clf_task *inner = whole->task;
    subtask *op = malloc(sizeof *op);
    if (!clf_allocated(op, error))
        return NULL;
    op->task = (clf_task){
        .steps = clf_range_size(steps),
        .grain = inner->grain,
        .period = inner->period,
        .constants = inner->constants,
        .constant_bytes = inner->constant_bytes,
        .family = inner->family,
        .kind = inner->kind,
        .work = inner->work * (double)clf_range_size(steps) / (double)clf_max(inner->steps, 1),
        .variant = choose_variant,
        .plan = plan_tile,
        .more_programs = inner->more_programs,
        .program = describe_program,
        .pass = inner->pass ? make_pass : NULL,
        .new_accumulator = whole->accumulator ? new_accumulator : NULL,
        .clear = clear,
    };
    if (!add_operands(op, whole, steps, error)) {
        free(op);
        return NULL;
    }
    op->inner = clf_task_retain(inner);
    op->accumulator = &whole->accumulator;
    op->first = steps.begin;
    return &op->task;
}
