/* Making the task: each array's operands and copies, and the kernel's arguments. */
#include "kernel/task.h"

#include "base/error.h"
#include "base/type.h"
#include "kernel/capacity.h"
#include "kernel/groups.h"
#include "kernel/specialization.h"

#include <stdlib.h>
#include <string.h>

_Static_assert(3 * CLF_MAX_ARRAYS <= CLF_MAX_OPERANDS, "an array takes up to three operands");
_Static_assert(2 * CLF_MAX_ARRAYS + CLF_MAX_PARAMETERS < CLF_MAX_ARGUMENTS,
               "and two arguments more");

typedef struct {
    clf_kernel_task *op;
    const char *name;
    const clf_setting *setting;
    const clf_array_use *use;
    clf_array_operands *operands;
    clf_array stand_in; /* For a stream that tiles need whole. */
} array_builder;

static unsigned add_operand(const array_builder *b, const clf_array *array, clf_access access,
                            bool untiled) {
    clf_task *task = &b->op->task;
    task->operands[task->operand_count] = (clf_operand){.name = b->name,
                                                        .array = *array,
                                                        .access = access,
                                                        .untiled = untiled,
                                                        .off_slab = untiled};
    return task->operand_count++;
}

static void add_copy(const array_builder *b, unsigned from, unsigned to, clf_range bytes,
                     bool last) {
    clf_task *task = &b->op->task;
    if (clf_range_size(bytes))
        task->copies[task->copy_count++] = (clf_copy){from, to, bytes, last};
}

static clf_range all_of(const clf_array *array) {
    return (clf_range){0, clf_range_size(array->bytes)};
}

static bool make_stand_in(array_builder *b, const clf_array *stream, clf_error **error) {
    b->stand_in = *stream;
    b->stand_in.storage =
        clf_storage_new(b->op->kernel->fleet, CLF_STORAGE_UNPINNED, stream->bytes.end, error);
    return b->stand_in.storage != NULL;
}

static bool add_input(array_builder *b, clf_error **error) {
    const clf_array *in = &b->setting->in;
    const clf_array_use *use = b->use;
    bool is_reread = !use->pitch && (!use->pattern.stride || b->op->declared.space.planes);
    bool stands_in = is_reread && clf_storage_is_stream(in->storage);
    b->operands->tiled = b->operands->source = add_operand(b, in, CLF_READ, stands_in);
    if (stands_in) {
        if (!make_stand_in(b, in, error))
            return false;
        b->operands->tiled = add_operand(b, &b->stand_in, CLF_READ, false);
        add_copy(b, b->operands->source, b->operands->tiled, all_of(in), false);
    }
    return true;
}

static bool add_sum(array_builder *b, clf_error **error) {
    const clf_array *out = &b->setting->out;
    bool stands_in = clf_storage_is_stream(out->storage);
    if (stands_in && !make_stand_in(b, out, error))
        return false;
    b->operands->tiled = add_operand(b, stands_in ? &b->stand_in : out, CLF_MERGED, false);
    b->op->task.operands[b->operands->tiled].merge.bytes = (unsigned)clf_type_size(out->type);
    add_copy(b, b->operands->source, b->operands->tiled, all_of(out), false);
    if (stands_in)
        add_copy(b, b->operands->tiled, add_operand(b, out, CLF_WRITE, true), all_of(out), true);
    return true;
}

/* What lies before the first tile's region and after the last is filled in on the host. In a stack
 * there is some between the planes too, so there it goes with the tiles. */
static void add_output(const array_builder *b) {
    const clf_array *out = &b->setting->out;
    const clf_space *space = &b->op->declared.space;
    unsigned source = b->operands->source;
    unsigned tiled = b->operands->tiled =
        add_operand(b, out, source == CLF_ZEROS ? CLF_ZEROED : CLF_SEEDED, false);
    if (clf_task_in_place(&b->op->task, tiled))
        return;
    clf_range covered = {0, 0};
    if (b->op->task.steps)
        covered = b->use->pitch ? all_of(out)
                                : clf_pattern_range(&b->use->pattern,
                                                    (clf_range){0, space->global[space->axis]});
    add_copy(b, source, tiled, (clf_range){0, covered.begin}, false);
    add_copy(b, source, tiled, (clf_range){covered.end, all_of(out).end}, true);
}

static void describe_buffer(const array_builder *b) {
    const clf_array_use *use = b->use;
    const clf_kernel *kernel = b->op->kernel;
    clf_operand *operand = &b->op->task.operands[b->operands->tiled];
    size_t natural = clf_min(use->element & -use->element, CLF_MAX_ALIGNMENT);
    operand->alignment = clf_max(b->op->alignment, natural);
    operand->not_rebased = !clf_kernel_moves(kernel, use->parameter);
    operand->isolated = !use->written && kernel->stores[use->parameter] != CLF_STORES_NEVER;
    operand->whole = !use->written && !use->clobbered && !use->pitch && !use->pattern.stride;
    bool is_slab_view = operand->array.storage->slabs && operand->array.bytes.begin;
    operand->unshifted = !use->pattern.stride && !use->pitch && !is_slab_view;
    if (!operand->unshifted)
        b->op->shifted |= (uint32_t)1 << (use - b->op->declared.uses);
    operand->off_slab = operand->not_rebased || use->clobbered || use->summed ||
                        (operand->array.bytes.begin | use->pitch) % operand->alignment;
}

/* Inputs that overlap, such as a[:-1] and a[1:], can be one buffer on a device that works in host
 * memory, if the kernel shifts its pointers to those that start later. */
static void shift_overlapping_inputs(clf_kernel_task *op) {
    for (unsigned i = 0; i < op->declared.use_count; i++) {
        clf_operand *operand = &op->task.operands[op->arrays[i].tiled];
        clf_range own = clf_operand_use(operand).addresses;
        for (unsigned j = 0; operand->unshifted && j < op->declared.use_count; j++) {
            clf_range other = clf_operand_use(&op->task.operands[op->arrays[j].tiled]).addresses;
            if (other.begin < own.begin && own.begin < other.end) {
                operand->unshifted = false;
                op->shifted |= (uint32_t)1 << i;
            }
        }
    }
}

static bool add_array(array_builder *b, clf_error **error) {
    const clf_setting *setting = b->setting;
    bool ok = true;
    b->operands->source = CLF_ZEROS;
    if (b->use->written && setting->in.storage)
        b->operands->source = add_operand(b, &setting->in, CLF_SEED, b->use->summed);
    if (!b->use->written)
        ok = add_input(b, error);
    else if (b->use->summed)
        ok = add_sum(b, error);
    else
        add_output(b);
    if (ok)
        describe_buffer(b);
    return ok;
}

static void add_argument(clf_kernel_task *op, clf_argument argument) {
    op->arguments[op->argument_count++] = argument;
}

static void add_arguments(clf_kernel_task *op, const clf_kernel_launch *launch) {
    _Static_assert(sizeof op->declared.uses->pitch == sizeof(cl_long), "a pitch is a long");
    if (op->kernel->moves)
        add_argument(op, (clf_argument){.kind = CLF_ARGUMENT_FRAME, .size = sizeof(cl_ulong4)});
    for (unsigned i = 0; i < op->declared.use_count; i++) {
        const clf_array_use *use = &op->declared.uses[i];
        if (!clf_kernel_moves(op->kernel, use->parameter))
            continue;
        add_argument(op, (clf_argument){.kind = CLF_ARGUMENT_SHIFT, .buffer = op->arrays[i].tiled});
        if (launch->planes)
            add_argument(op, (clf_argument){.size = sizeof(cl_long), .value = &use->pitch});
    }
    char *value = op->values;
    const clf_array_operands *array = op->arrays;
    for (unsigned i = 0; i < op->kernel->signature->count; i++) {
        const clf_setting *setting = &launch->settings[i];
        if (setting->value) {
            add_argument(op, (clf_argument){.size = setting->bytes, .value = value});
            value = mempcpy(value, setting->value, setting->bytes);
        } else if (setting->bytes) {
            add_argument(op, (clf_argument){.size = setting->bytes});
        } else {
            add_argument(op, (clf_argument){.kind = CLF_ARGUMENT_BUFFER, .buffer = array++->tiled});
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
    for (unsigned i = 0; op->specializations && i < op->kernel->fleet->device_count; i++)
        if (op->specializations[i])
            op->task.family =
                clf_hash(op->task.family + i, &op->specializations[i]->hash, sizeof(uint64_t));
    op->task.kind = clf_hash(op->task.family, sizes, (3 + signature->count) * sizeof *sizes);
    op->task.work = (double)op->task.steps * (double)clf_space_step_items(space);
}

static void clear(clf_task *task) {
    free(((clf_kernel_task *)task)->specializations);
    clf_kernel_drop(((clf_kernel_task *)task)->kernel);
}

/* Takes over a task that has its declaration. */
static clf_task *complete(clf_kernel_task *op, const clf_kernel_launch *launch, clf_error **error) {
    const clf_space *space = &op->declared.space;
    clf_kernel_retain(op->kernel);
    op->task.steps = clf_space_steps(space);
    op->task.grain = op->declared.grain;
    op->task.period = space->planes ? space->global[space->axis] : 0;
    op->task.variant = clf_kernel_variant;
    op->task.plan = clf_kernel_plan;
    op->task.clear = clear;

    clf_storage *stand_ins[CLF_MAX_ARRAYS];
    unsigned count = 0;
    bool ok = true;
    for (; ok && count < op->declared.use_count; count++) {
        const clf_array_use *use = &op->declared.uses[count];
        array_builder builder = {op,
                                 op->kernel->signature->parameters[use->parameter].name,
                                 &launch->settings[use->parameter],
                                 use,
                                 &op->arrays[count],
                                 {0}};
        ok = add_array(&builder, error);
        stand_ins[count] = builder.stand_in.storage;
    }
    if (ok)
        shift_overlapping_inputs(op);
    add_arguments(op, launch);
    classify(op, launch);
    clf_groups_add_config(op);
    clf_task *task = clf_task_seal(&op->task, launch->launch.fleet, error);
    for (unsigned i = 0; i < count; i++)
        if (stand_ins[i])
            clf_storage_release(stand_ins[i]);
    if (task && !ok)
        clf_task_release(task);
    return ok ? task : NULL;
}

/* `*grain` is set to the declaration's, before any specialization widens it. */
static clf_task *make(clf_kernel_launch *self, bool may_specialize, size_t *grain,
                      clf_error **error) {
    size_t value_bytes = 0;
    for (unsigned i = 0; i < self->kernel->signature->count; i++)
        value_bytes += self->settings[i].value ? self->settings[i].bytes : 0;
    clf_kernel_task *op = calloc(1, sizeof *op + value_bytes);
    if (!clf_allocated(op, error))
        return NULL;
    op->kernel = self->kernel;
    op->alignment = self->kernel->scan.alignment;
    op->local_bytes = clf_local_bytes(self);
    bool ok = clf_declare(self, &op->declared, error);
    *grain = op->declared.grain;
    if (ok && clf_check_capacity(self, &op->declared, error) &&
        (!may_specialize || clf_specializations_choose(op, self, error)))
        return complete(op, self, error);
    free(op->specializations);
    free(op);
    return NULL;
}

clf_task *clf_kernel_task_new(const clf_launch *launch, clf_error **error) {
    clf_kernel_launch *self = clf_as_kernel_launch(launch);
    size_t grain;
    clf_task *task = make(self, true, &grain, error);
    if (!task || self->specialization ||
        !clf_specializations_leave_no_room((clf_kernel_task *)task, grain))
        return task;
    clf_task_release(task);
    return make(self, false, &grain, error);
}
