/* A joint's spread arrays, and what its steps touch of them. */
#include "base/error.h"
#include "runtime/joint/joint.h"

_Static_assert(CLF_MAX_INTERVALS == CLF_MAX_BOXES, "each box of a region has an interval");

static const char *fault_of(const clf_task *task, unsigned index) {
    const clf_operand *operand = &task->operands[index];
    const clf_array *array = &operand->array;
    bool is_stream = clf_storage_is_stream(array->storage);
    bool seeds_merged = operand->access == CLF_SEED && operand[1].access == CLF_MERGED;
    if (array->storage->kind == CLF_STORAGE_SPREAD && !array->is_spread)
        return "is a view of rows that only this process holds, so the others can't share it";
    if (clf_is_answer(task, operand) || seeds_merged)
        return array->is_spread || is_stream
                   ? "is an answer, which every process gets whole, so it can't be spread or a "
                     "stream"
                   : NULL;
    if (clf_operand_is_output(operand) && !array->is_spread && !is_stream)
        return "is an output, of which each process makes only some, so it must be spread";
    if (is_stream && operand->untiled && !clf_operand_written(operand))
        return "is a stream that the kernel needs whole, so it must be in memory";
    return NULL;
}

bool clf_joint_find_arrays(clf_joint *joint, clf_error **error) {
    const clf_task *task = joint->whole.task;
    if (task->joint_refusal) {
        CLF_FAIL(error, CLF_ERROR_UNSUPPORTED, "%s", task->joint_refusal);
        return false;
    }
    for (unsigned i = 0; i < task->operand_count; i++) {
        const clf_array *array = &task->operands[i].array;
        const char *fault = fault_of(task, i);
        if (fault) {
            CLF_FAIL(error, CLF_ERROR_ARGUMENT, "`%s` %s", task->operands[i].name, fault);
            return false;
        }
        unsigned known = 0;
        while (known < joint->array_count && joint->arrays[known].storage != array->storage)
            known++;
        if (array->is_spread && known == joint->array_count)
            joint->arrays[joint->array_count++] = *array;
    }
    return true;
}

uint64_t clf_joint_mark(const clf_joint *joint) {
    uint64_t mark = joint ? joint->whole.task->axis : 0;
    for (unsigned i = 0; joint && i < joint->whole.task->operand_count; i++) {
        const clf_operand *operand = &joint->whole.task->operands[i];
        const clf_array *array = &operand->array;
        const uint64_t facts[] = {operand->access,      array->type,
                                  array->is_spread,     operand->merge.kind,
                                  operand->merge.bytes, operand->merge.constant};
        mark = clf_hash(clf_hash(mark, facts, sizeof facts), array->shape,
                        array->axes * sizeof *array->shape);
    }
    return mark;
}

bool clf_joint_has_stream(const clf_joint *joint) {
    bool found = false;
    for (unsigned i = 0; joint && i < joint->whole.task->operand_count; i++)
        found |= clf_storage_is_stream(joint->whole.task->operands[i].array.storage);
    return found;
}

size_t clf_joint_steps(const clf_joint *joint) {
    return joint ? clf_max(joint->whole.task->steps, 1) : 0;
}

/* A cut lies between planes, and between the rows of any writer. */
size_t clf_joint_grain(const clf_joint *joint) {
    if (!joint)
        return 0;
    const clf_task *task = joint->whole.task;
    size_t grain = clf_max(task->period ? task->period : task->grain, 1);
    for (unsigned i = 0; joint->whole.device && i < task->operand_count; i++) {
        const clf_storage *storage = task->operands[i].array.storage;
        if (storage->kind != CLF_STORAGE_WRITER || grain >= task->steps)
            continue;
        clf_tile_plan plan;
        /* The first steps may also write what lies before their own rows. */
        size_t first = task->steps / grain >= 3 ? grain : 0;
        clf_task_plan(task, joint->whole.device, (clf_range){first, first + grain}, &plan);
        size_t bytes = clf_region_size(&plan.regions[i]);
        if (bytes)
            grain *= storage->row_bytes / clf_gcd(storage->row_bytes, bytes);
    }
    return clf_min(grain, clf_joint_steps(joint));
}

static clf_interval interval_of(clf_range range) {
    return (clf_interval){range.begin, clf_range_size(range)};
}

bool clf_joint_array(const clf_joint *joint, unsigned array, size_t *bytes, clf_interval *held) {
    if (!joint || array >= joint->array_count)
        return false;
    *bytes = joint->arrays[array].storage->bytes;
    *held = interval_of(joint->arrays[array].storage->held);
    return true;
}

/* Lists the regions that the steps read of a spread array, or write. Returns how many. */
static unsigned find_regions(const clf_joint *joint, unsigned array, bool writes,
                             clf_interval steps, clf_region *regions) {
    if (!joint || !joint->whole.device || array >= joint->array_count ||
        !clf_joint_check_steps(joint, steps, NULL))
        return 0;
    const clf_task *task = joint->whole.task;
    clf_subtask_regions(&joint->whole, clf_joint_range(joint, steps), regions);
    unsigned count = 0;
    for (unsigned i = 0; i < task->operand_count; i++) {
        const clf_operand *operand = &task->operands[i];
        if (operand->array.is_spread && operand->array.storage == joint->arrays[array].storage &&
            clf_operand_written(operand) == writes && regions[i].count)
            regions[count++] = regions[i];
    }
    return count;
}

unsigned clf_joint_reach(const clf_joint *joint, unsigned array, bool writes, clf_interval steps,
                         clf_interval *bytes) {
    clf_region regions[CLF_MAX_OPERANDS];
    unsigned count = find_regions(joint, array, writes, steps, regions);
    for (unsigned i = 1; i < count; i++)
        clf_region_widen(regions, clf_region_hull(&regions[i]));
    for (unsigned i = 0; count && i < regions->count; i++)
        bytes[i] = interval_of(clf_box_hull(&regions->boxes[i]));
    return count ? regions->count : 0;
}

bool clf_joint_visit(const clf_joint *joint, unsigned array, bool writes, clf_interval steps,
                     clf_interval within, clf_box_visitor *visit, void *user, clf_error **error) {
    if (!clf_given(joint, "joint", error) || !clf_given(visit ? joint : NULL, "visit", error))
        return false;
    clf_region regions[CLF_MAX_OPERANDS];
    clf_region_set touched = {0}, found = {0};
    bool ok = true;
    for (unsigned i = find_regions(joint, array, writes, steps, regions); ok && i--;)
        ok = clf_allocated(clf_region_set_add(&touched, &regions[i]) ? joint : NULL, error);
    size_t end = within.first + clf_min(within.count, SIZE_MAX - within.first);
    clf_region wanted = clf_region_of((clf_range){within.first, end});
    ok = ok && clf_allocated(clf_region_set_select(&touched, &wanted, true, &found) ? joint : NULL,
                             error);
    for (clf_byte_box box; ok && clf_region_set_take(&found, &box);)
        visit(user, &box);
    clf_region_set_clear(&touched);
    clf_region_set_clear(&found);
    return ok;
}

/* Whether the box is as box.h describes, and ends within `size` bytes. */
static bool lies_within(const clf_byte_box *box, size_t size) {
    size_t extent = box->run;
    for (unsigned i = 0; i < clf_box_levels(box); i++) {
        struct clf_box_level level = box->levels[i];
        if (!extent || extent > size || level.pitch < extent ||
            level.count - 1 > (size - extent) / level.pitch)
            return false;
        extent += (level.count - 1) * level.pitch;
    }
    return box->offset <= size && extent <= size - box->offset;
}

bool clf_joint_box_data(clf_joint *joint, unsigned array, bool writes, const clf_byte_box *box,
                        void **data, clf_error **error) {
    if (!clf_given(joint, "joint", error) || !clf_given(box, "box", error) ||
        !clf_given(data, "data", error))
        return false;
    clf_storage *storage = array < joint->array_count ? joint->arrays[array].storage : NULL;
    if (!storage || !lies_within(box, storage->bytes)) {
        CLF_FAIL(error, CLF_ERROR_ARGUMENT, "the joint's array %u has no %s%zu bytes from byte %zu",
                 array, clf_box_levels(box) ? "such runs of " : "", box->run, box->offset);
        return false;
    }
    *data = storage->host + box->offset;
    return clf_host_access(storage, &(clf_region){box->run > 0, {*box}}, writes, error);
}

bool clf_joint_data(clf_joint *joint, unsigned array, bool writes, clf_interval bytes, void **data,
                    clf_error **error) {
    return clf_joint_box_data(joint, array, writes,
                              &(clf_byte_box){bytes.first, .run = bytes.count}, data, error);
}
