/* Making the task: its verdict, its grain, and the kernel's arguments. */
#include "kernel/task.h"

#include "base/error.h"
#include "base/type.h"
#include "kernel/analyse.h"
#include "kernel/capacity.h"
#include "kernel/diagnostics.h"
#include "kernel/groups.h"
#include "kernel/operands.h"
#include "kernel/specialization.h"

#include <stdlib.h>
#include <string.h>

_Static_assert(2 * CLF_MAX_ARRAYS + CLF_MAX_PARAMETERS < CLF_MAX_ARGUMENTS,
               "an array takes two arguments more");

static void add_argument(clf_kernel_task *op, clf_argument argument) {
    op->arguments[op->argument_count++] = argument;
}

/* The arguments that move a pointer. Those of one that is NULL are zeros. */
static void add_shift(clf_kernel_task *op, const clf_pointer_facts *pointer, unsigned array) {
    _Static_assert(sizeof op->declared.uses->pitch == sizeof(cl_long), "a pitch is a long");
    static const cl_long zero;
    clf_argument shift = {.size = sizeof zero, .value = &zero}, pitch = shift;
    if (pointer->array >= 0) {
        unsigned tiled = op->arrays[pointer->array].tiled;
        shift = (clf_argument){CLF_ARGUMENT_SHIFT, tiled, .offset = pointer->offset};
        pitch.value = &op->declared.uses[pointer->array].pitch;
        op->shifted |= (uint32_t)!op->task.operands[tiled].unshifted << array;
    }
    add_argument(op, shift);
    if (op->declared.space.planes)
        add_argument(op, pitch);
}

static void add_arguments(clf_kernel_task *op, const clf_kernel_launch *launch) {
    static const void *const null;
    const clf_signature *signature = op->kernel->signature;
    if (op->kernel->moves)
        add_argument(op, (clf_argument){.kind = CLF_ARGUMENT_FRAME, .size = sizeof(cl_ulong4)});
    for (unsigned i = 0, array = 0; i < signature->count; i++) {
        if (clf_kernel_moves(op->kernel, i))
            add_shift(op, &op->declared.pointers[i], array);
        array += signature->parameters[i].kind == CLF_PARAMETER_ARRAY;
    }
    char *value = op->values;
    for (unsigned i = 0; i < signature->count; i++) {
        const clf_setting *setting = &launch->settings[i];
        if (setting->value) {
            add_argument(op, (clf_argument){.size = setting->bytes, .value = value});
            value = mempcpy(value, setting->value, setting->bytes);
        } else if (setting->bytes) {
            add_argument(op, (clf_argument){.size = setting->bytes});
        } else if (setting->is_null) {
            add_argument(op, (clf_argument){.size = sizeof(cl_mem), .value = &null});
        } else {
            add_argument(
                op, (clf_argument){.kind = CLF_ARGUMENT_BUFFER,
                                   .buffer = op->arrays[op->declared.pointers[i].array].tiled});
        }
    }
}

/* A scalar's power of two. Any other value gives 0. */
static uint64_t magnitude(const clf_parameter *parameter, const void *value) {
    uint64_t bits = 0;
    if (!value || parameter->components != 1)
        return 0;
    memcpy(&bits, value, parameter->size);
    if (clf_type_is_float(parameter->type))
        return parameter->type == CLF_F32 ? bits >> 23 & 0xff : bits >> 52 & 0x7ff;
    if (bits >> (8 * parameter->size - 1) && parameter->size > 1)
        bits = ~bits & (UINT64_MAX >> (64 - 8 * parameter->size));
    return bits ? 64 - (uint64_t)__builtin_clzll(bits) : 0;
}

/* Scalars are often counts, limits or tolerances, so their rough sizes bear on the time. */
static void classify(clf_kernel_task *op, const clf_kernel_launch *launch) {
    const clf_signature *signature = op->kernel->signature;
    const clf_space *space = &op->declared.space;
    const size_t layout[] = {space->dimensions, space->axis, space->planes > 0, op->shifted};
    uint64_t sizes[3 + CLF_MAX_PARAMETERS] = {space->local[0], space->local[1], space->local[2]};
    for (unsigned i = 0; i < signature->count; i++)
        sizes[3 + i] = magnitude(&signature->parameters[i], launch->settings[i].value);
    op->task.family = clf_hash(op->kernel->hash, layout, sizeof layout);
    for (unsigned d = 0; d < 3; d++)
        op->task.family +=
            space->offset[d] ? d + 1 + (space->asks_offset ? 4 * space->offset[d] : 0) : 0;
    for (unsigned i = 0; op->specializations && i < op->kernel->fleet->device_count; i++)
        if (op->specializations[i])
            op->task.family =
                clf_hash(op->task.family + i, &op->specializations[i]->hash, sizeof(uint64_t));
    op->task.kind = clf_hash(op->task.family, sizes, (3 + signature->count) * sizeof *sizes);
    op->task.work = (double)op->task.steps * (double)clf_space_step_items(space);
}

static void clear(clf_task *task) {
    clf_kernel_task *op = (clf_kernel_task *)task;
    free(op->specializations);
    clf_declaration_clear(&op->declared);
    clf_analysis_release(op->analysis);
    clf_kernel_drop(op->kernel);
}

/* Planes stay whole if each tile would otherwise be sent most of one again. */
static size_t choose_grain(const clf_kernel_task *op) {
    const clf_verdict *verdict = op->analysis->verdict;
    size_t period = clf_max(op->declared.space.global[verdict->cut.axis], 1);
    bool has_whole_planes = op->declared.space.planes && period % verdict->cut.unit;
    for (unsigned i = 0; i < op->declared.use_count; i++) {
        const clf_partition *partition = clf_kernel_partition(op, i);
        has_whole_planes |= op->declared.uses[i].pitch && clf_range_size(partition->hull) &&
                            !partition->merging.bytes && !clf_partition_advances(partition);
    }
    return has_whole_planes ? period : verdict->cut.unit;
}

/* Takes over a task that has its analysis. */
static clf_task *complete(clf_kernel_task *op, const clf_kernel_launch *launch, clf_error **error) {
    const clf_space *space = &op->declared.space;
    op->task.steps = clf_space_steps(space);
    op->task.grain = choose_grain(op);
    op->task.axis = space->axis;
    op->task.period = space->planes ? space->global[space->axis] : 0;
    op->task.variant = clf_kernel_variant;
    op->task.plan = clf_kernel_plan;
    op->task.clear = clear;
    op->task.overwrites = launch->is_untyped;

    clf_storage *stand_ins[CLF_MAX_ARRAYS] = {0};
    bool ok = clf_kernel_add_operands(op, launch, stand_ins, error);
    if (ok) {
        add_arguments(op, launch);
        classify(op, launch);
        clf_groups_add_config(op);
    }
    clf_task *task = clf_task_seal(&op->task, launch->launch.fleet, error);
    for (unsigned i = 0; i < CLF_MAX_ARRAYS; i++)
        if (stand_ins[i])
            clf_storage_release(stand_ins[i]);
    if (task && !ok)
        clf_task_release(task);
    return ok ? task : NULL;
}

/* The first time for a launch, this also warns of what keeps it from being split. */
static bool analyse_and_diagnose(clf_kernel_task *op, clf_kernel_launch *launch,
                                 clf_analysis_request request, clf_error **error) {
    request.specializations = op->specializations;
    op->analysis = clf_analyse(&request, &op->declared, error);
    if (!op->analysis)
        return false;
    const clf_analysed_launch analysed = {launch, &op->declared, op->analysis->verdict};
    if (!clf_diagnose_errors(&analysed, error))
        return false;
    if (!atomic_flag_test_and_set(&launch->warned))
        clf_diagnose_warnings(&analysed);
    return true;
}

static clf_task *make_with(clf_kernel_launch *self, clf_analysis_request request,
                           bool may_specialize, clf_error **error) {
    size_t value_bytes = 0;
    for (unsigned i = 0; i < self->kernel->signature->count; i++)
        value_bytes += self->settings[i].value ? self->settings[i].bytes : 0;
    clf_kernel_task *op = calloc(1, sizeof *op + value_bytes);
    if (!clf_allocated(op, error))
        return NULL;
    op->kernel = clf_kernel_retain(self->kernel);
    op->alignment = self->kernel->alignment;
    op->local_bytes = clf_local_bytes(self);
    if (clf_declare(self, &op->declared, error) && clf_check_capacity(self, &op->declared, error) &&
        (!may_specialize || clf_specializations_choose(op, self, error)) &&
        analyse_and_diagnose(op, self, request, error))
        return complete(op, self, error);
    clear(&op->task);
    free(op);
    return NULL;
}

static clf_task *make(const clf_launch *launch, bool trusts, bool must_run_whole,
                      clf_error **error) {
    clf_kernel_launch *self = clf_as_kernel_launch(launch);
    const clf_analysis_request request = {self, NULL, trusts || self->trusts, must_run_whole};
    clf_task *task = make_with(self, request, !self->is_untyped, error);
    const clf_kernel_task *op = (clf_kernel_task *)task;
    if (!task || self->specialization || !op->specializations)
        return task;
    /* A tuned macro must not cost the launch its split, or its room. */
    bool has_room = !clf_specializations_leave_no_room(op);
    if (has_room && op->analysis->verdict->is_split)
        return task;
    clf_task *plain = make_with(self, request, false, error);
    bool keeps_tuned =
        plain && has_room && !((clf_kernel_task *)plain)->analysis->verdict->is_split;
    clf_task_release(keeps_tuned ? plain : task);
    return keeps_tuned ? task : plain;
}

clf_task *clf_kernel_task_new(const clf_launch *launch, clf_error **error) {
    return make(launch, false, false, error);
}

clf_task *clf_kernel_task_unsplit(const clf_launch *launch, clf_error **error) {
    return make(launch, false, true, error);
}

clf_task *clf_kernel_task_trusted(const clf_launch *launch, clf_error **error) {
    return make(launch, true, false, error);
}
