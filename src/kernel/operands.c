#include "kernel/operands.h"

#include "base/error.h"

/* For its input, its seed, its buffer and its writer. */
#define MOST_OPERANDS_EACH 4

typedef struct {
    clf_kernel_task *op;
    const clf_array_use *use;
    const clf_partition *partition;
    clf_array_operands *operands;
    clf_array stand_in; /* Host memory for a stream that tiles do not take in order. */
} array_builder;

static unsigned add_operand(const array_builder *b, const clf_array *array, clf_access access,
                            bool untiled) {
    clf_task *task = &b->op->task;
    task->operands[task->operand_count] =
        (clf_operand){.name = b->op->kernel->signature->parameters[b->use->parameter].name,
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

/* Returns the array itself unless it is a stream, or NULL if memory runs out. */
static const clf_array *in_memory(array_builder *b, const clf_array *array, clf_error **error) {
    if (!clf_storage_is_stream(array->storage))
        return array;
    b->stand_in = *array;
    b->stand_in.storage =
        clf_storage_new(b->op->kernel->fleet, CLF_STORAGE_UNPINNED, array->bytes.end, error);
    return b->stand_in.storage ? &b->stand_in : NULL;
}

/* Whether each tile has one run, which comes after that of the tile before. */
static bool goes_in_order(const array_builder *b) {
    const clf_task *task = &b->op->task;
    if (b->use->pitch || (task->grain >= task->steps && b->partition->writes))
        return clf_partition_is_run(b->partition);
    return !b->op->declared.space.planes && clf_partition_advances(b->partition);
}

static bool add_input(array_builder *b, clf_error **error) {
    const clf_array *in = &b->use->in;
    bool stands_in = clf_storage_is_stream(in->storage) && !b->use->pitch && !goes_in_order(b) &&
                     clf_range_size(b->partition->hull);
    b->operands->tiled = b->operands->source = add_operand(b, in, CLF_READ, stands_in);
    if (!stands_in)
        return true;
    if (!in_memory(b, in, error))
        return false;
    b->operands->tiled = add_operand(b, &b->stand_in, CLF_READ, false);
    add_copy(b, b->operands->source, b->operands->tiled, b->partition->hull, false);
    return true;
}

/* The host fills all of the output, or of its stand-in, before any tile has it. */
static bool add_prefilled(array_builder *b, clf_access access, clf_error **error) {
    const clf_array_use *use = b->use;
    const clf_array *target = in_memory(b, &use->out, error);
    if (!target)
        return false;
    if (use->in.storage)
        b->operands->source =
            add_operand(b, &use->in, access == CLF_MERGED ? CLF_SEED : CLF_READ, true);
    if (access == CLF_SEEDED)
        add_operand(b, target, CLF_SEED, false);
    b->operands->tiled = add_operand(b, target, access, false);
    add_copy(b, b->operands->source, b->operands->tiled, all_of(target), false);
    if (target != &use->out)
        add_copy(b, b->operands->tiled, add_operand(b, &use->out, CLF_WRITE, true), all_of(target),
                 true);
    return true;
}

static bool add_merged(array_builder *b, clf_error **error) {
    static const clf_merge_kind kinds[] = {
        [CLF_ATOMIC_OTHER] = CLF_MERGE_CONSTANT, [CLF_ATOMIC_ADD] = CLF_MERGE_ADD,
        [CLF_ATOMIC_UMIN] = CLF_MERGE_UMIN,      [CLF_ATOMIC_UMAX] = CLF_MERGE_UMAX,
        [CLF_ATOMIC_SMIN] = CLF_MERGE_SMIN,      [CLF_ATOMIC_SMAX] = CLF_MERGE_SMAX,
        [CLF_ATOMIC_AND] = CLF_MERGE_AND,        [CLF_ATOMIC_OR] = CLF_MERGE_OR,
        [CLF_ATOMIC_XOR] = CLF_MERGE_XOR};
    clf_merging merging = b->partition->merging;
    if (!add_prefilled(b, CLF_MERGED, error))
        return false;
    b->op->task.operands[b->operands->tiled].merge =
        (clf_merge){kinds[merging.atomic], merging.bytes, merging.constant};
    return true;
}

static void add_tiled(const array_builder *b, clf_access access) {
    if (access == CLF_SEEDED)
        b->operands->source = add_operand(b, &b->use->in, CLF_SEED, false);
    b->operands->tiled = add_operand(b, &b->use->out, access, false);
}

/* What no tile owns of an output is filled in on the host. If the tiles own one run, that is just
 * what lies before it and after. */
static bool add_output(array_builder *b, clf_error **error) {
    const clf_array_use *use = b->use;
    const clf_partition *partition = b->partition;
    const clf_region owned = b->operands->owned =
        clf_partition_owned(partition, (clf_range){0, SIZE_MAX});
    bool is_all_owned = clf_region_size(&owned) == partition->bytes;
    bool reads_unowned = partition->band_count || !partition->writes;
    clf_access access = partition->is_filled && (is_all_owned || !use->pitch) ? CLF_WRITE
                        : use->in.storage || reads_unowned                    ? CLF_SEEDED
                                                                              : CLF_ZEROED;
    if (clf_use_is_in_place(use)) {
        add_tiled(b, access);
        /* With no seed, nothing checks the rest of the array, so its marks must stay. */
        if (access == CLF_WRITE && !is_all_owned)
            b->op->task.operands[b->operands->tiled].touched = &b->operands->owned;
        return true;
    }
    bool has_stream = clf_storage_is_stream(use->out.storage) ||
                      (use->in.storage && clf_storage_is_stream(use->in.storage));
    bool is_one_run = !use->pitch && clf_partition_is_run(partition);
    if (!b->op->task.steps || reads_unowned || (has_stream && !goes_in_order(b)) ||
        !(is_all_owned || is_one_run)) {
        if (partition->writes && b->op->task.steps)
            b->op->task.joint_refusal = "the host must fill its output before the kernel runs";
        return add_prefilled(b, access, error);
    }
    clf_range hull = is_all_owned ? all_of(&use->out) : clf_region_hull(&owned);
    add_tiled(b, use->in.storage && !is_all_owned ? CLF_SEEDED : access);
    add_copy(b, b->operands->source, b->operands->tiled, (clf_range){0, hull.begin}, false);
    add_copy(b, b->operands->source, b->operands->tiled,
             (clf_range){hull.end, all_of(&use->out).end}, true);
    return true;
}

static void describe_buffer(const array_builder *b, bool is_analysed) {
    const clf_array_use *use = b->use;
    const clf_partition *partition = b->partition;
    const clf_kernel *kernel = b->op->kernel;
    clf_operand *operand = &b->op->task.operands[b->operands->tiled];
    bool is_input = operand->access == CLF_READ;
    operand->alignment = clf_max(b->op->alignment, clf_kernel_alignment(kernel, use->parameter));
    operand->not_rebased = !clf_kernel_moves(kernel, use->parameter);
    operand->isolated =
        is_input && (is_analysed ? partition->writes
                                 : kernel->usages[use->parameter].is_written &&
                                       !clf_kernel_is_const(kernel, use->parameter));
    operand->whole = is_input && !partition->writes && !use->pitch && partition->is_whole &&
                     clf_range_size(partition->hull);
    bool is_slab_view = operand->array.storage->slabs && operand->array.bytes.begin;
    operand->unshifted = partition->is_whole && !use->pitch && !use->is_shared && !is_slab_view &&
                         partition->hull.end && !partition->hull.begin &&
                         partition->reach.begin >= 0;
    operand->off_slab = operand->not_rebased || operand->isolated || partition->merging.bytes ||
                        partition->overrun_count ||
                        (operand->array.bytes.begin | use->pitch) % operand->alignment;
}

/* Lets other jobs have the rest of a buffer meanwhile. One that is mostly touched is left whole,
 * and so keeps its division among the devices. */
static void narrow(const array_builder *b, unsigned first) {
    clf_task *task = &b->op->task;
    clf_range hull = b->partition->hull;
    if (!clf_range_size(hull) || 2 * clf_range_size(hull) > b->partition->bytes)
        return;
    b->operands->touched = clf_region_of(hull);
    for (unsigned i = first; i < task->operand_count; i++)
        if (!task->operands[i].touched && task->operands[i].access != CLF_MERGED &&
            !task->operands[i].untiled)
            task->operands[i].touched = &b->operands->touched;
}

/* Marks belong to a storage. So where memory was wrapped more than once, each of the other wraps
 * gets operands too, which no tile uses. */
static void add_other_wraps(const array_builder *b, const clf_kernel_launch *launch) {
    const clf_declaration *declared = &b->op->declared;
    for (unsigned i = 0; i < b->op->kernel->signature->count; i++) {
        const clf_setting *setting = &launch->settings[i];
        const clf_array *own = setting->out.storage ? &setting->out : &setting->in;
        if (declared->pointers[i].array != b->use - declared->uses ||
            own->storage == b->use->out.storage)
            continue;
        if (clf_use_is_in_place(b->use))
            b->op->task.operands[add_operand(b, own, CLF_READ, true)].is_alias = true;
        if (setting->out.storage)
            b->op->task.operands[add_operand(b, own, CLF_WRITE, true)].is_alias = true;
    }
}

static unsigned count_pointers(const clf_kernel_task *op, unsigned use) {
    unsigned count = 0;
    for (unsigned i = 0; i < op->kernel->signature->count; i++)
        count += op->declared.pointers[i].array == (int)use;
    return count;
}

/* Inputs that overlap, such as a[:-1] and a[1:], can be one buffer on a device that works in host
 * memory, if the kernel shifts its pointers to those that start later. */
static void shift_overlapping_inputs(clf_kernel_task *op) {
    for (unsigned i = 0; i < op->declared.use_count; i++) {
        clf_operand *operand = &op->task.operands[op->arrays[i].tiled];
        clf_range own = clf_operand_use(operand).addresses;
        for (unsigned j = 0; operand->unshifted && j < op->declared.use_count; j++) {
            clf_range other = clf_operand_use(&op->task.operands[op->arrays[j].tiled]).addresses;
            operand->unshifted = other.begin >= own.begin || own.begin >= other.end;
        }
    }
}

bool clf_kernel_add_operands(clf_kernel_task *op, const clf_kernel_launch *launch,
                             clf_storage **stand_ins, clf_error **error) {
    const clf_verdict *verdict = op->analysis->verdict;
    for (unsigned i = 0; i < op->declared.use_count; i++) {
        const clf_array_use *use = &op->declared.uses[i];
        array_builder b = {op, use, &verdict->arrays[i].partition, &op->arrays[i], {0}};
        if (op->task.operand_count + MOST_OPERANDS_EACH +
                (use->is_shared ? 2 * count_pointers(op, i) : 0) >
            CLF_MAX_OPERANDS) {
            CLF_FAIL(error, CLF_ERROR_UNSUPPORTED,
                     "too many of the arrays share memory, or are streams with gaps in their "
                     "footprints");
            return false;
        }
        unsigned first = op->task.operand_count;
        b.operands->source = CLF_ZEROS;
        bool is_input = !use->written || (clf_use_is_in_place(use) && !b.partition->writes);
        bool ok = is_input                     ? add_input(&b, error)
                  : b.partition->merging.bytes ? add_merged(&b, error)
                                               : add_output(&b, error);
        stand_ins[i] = b.stand_in.storage;
        if (!ok)
            return false;
        describe_buffer(&b, verdict->is_analysed);
        op->task.operands[b.operands->tiled].forgives_overruns = launch->is_untyped;
        if (launch->is_untyped && verdict->is_analysed)
            narrow(&b, first);
        if (use->is_shared && use->written)
            add_other_wraps(&b, launch);
    }
    shift_overlapping_inputs(op);
    return true;
}
