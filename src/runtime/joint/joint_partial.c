/* What a joint's steps add up. A partial is the length of its head, each array that a kernel
 * merges, and then whatever the accumulator gives. */
#include "base/text.h"
#include "runtime/joint/joint.h"

#include <string.h>

#define WORD sizeof(uint64_t)

static clf_merge merge_of(const clf_joint *joint, unsigned operand) {
    return joint->launch.task->operands[operand].merge;
}

/* The array's type may be narrower than the elements that are merged. */
static size_t bytes_of(const clf_joint *joint, unsigned operand) {
    size_t bytes = clf_range_size(joint->merged[operand]->bytes);
    return bytes - bytes % merge_of(joint, operand).bytes;
}

bool clf_joint_clear_answers(clf_joint *joint, clf_error **error) {
    clf_task *task = joint->whole.task;
    for (unsigned i = 0; i < task->operand_count; i++) {
        clf_array *array = &task->operands[i].array;
        if (task->operands[i].access != CLF_MERGED) {
            if (clf_is_answer(task, &task->operands[i]) && !clf_array_write(array, error))
                return false;
            continue;
        }
        if (!joint->merged[i])
            joint->merged[i] =
                clf_array_new(joint->launch.fleet, array->type, array->axes, array->shape, error);
        void *copy = clf_array_write(joint->merged[i], error);
        if (!copy)
            return false;
        clf_merge_start(merge_of(joint, i), copy, bytes_of(joint, i));
    }
    return true;
}

/* Gives a merged array what it starts as, which is what it has unless the task copies to it. */
static char *start_array(clf_task *task, unsigned index, clf_error **error) {
    clf_array *array = &task->operands[index].array;
    bool is_seeded = index && task->operands[index - 1].access == CLF_SEED;
    const char *seed = is_seeded ? clf_array_read(&task->operands[index - 1].array, error) : NULL;
    char *to = seed || !is_seeded ? clf_array_write(array, error) : NULL;
    for (const clf_copy *copy = task->copies; to && copy < task->copies + task->copy_count;
         copy++) {
        if (copy->to != index)
            continue;
        size_t at = copy->bytes.begin, bytes = clf_range_size(copy->bytes);
        CLF_ASSERT(copy->from == (seed ? index - 1 : CLF_ZEROS));
        if (seed)
            memmove(to + at, seed + at, bytes);
        else
            memset(to + at, 0, bytes);
    }
    return to;
}

bool clf_joint_write_merged(clf_joint *joint, clf_error **error) {
    clf_task *task = joint->whole.task;
    for (unsigned i = 0; i < task->operand_count; i++) {
        if (!joint->merged[i])
            continue;
        char *to = start_array(task, i, error);
        if (!to)
            return false;
        clf_merge_into(merge_of(joint, i), to, joint->merged[i]->storage->host, bytes_of(joint, i));
    }
    return true;
}

/* Otsu's last round has an accumulator, and gives it nothing. */
static clf_accumulator *accumulator_of(const clf_joint *joint) {
    const clf_task *task = joint->whole.task;
    return task->new_accumulator || task->needs_continuation ? joint->whole.accumulator : NULL;
}

/* The bytes before the accumulator's, or 0 if there is no partial. */
static size_t head_bytes(const clf_joint *joint) {
    size_t bytes = 0;
    for (unsigned i = 0; i < CLF_MAX_OPERANDS; i++)
        bytes += joint->merged[i] ? clf_round_up(bytes_of(joint, i), WORD) : 0;
    return bytes || accumulator_of(joint) ? WORD + bytes : 0;
}

bool clf_joint_take(clf_joint *joint, const void **partial, size_t *bytes, clf_error **error) {
    if (!clf_given(partial, "partial", error) || !clf_given(bytes, "bytes", error))
        return false;
    *partial = NULL;
    *bytes = 0;
    if (!clf_joint_settle(joint, error))
        return false;
    if (!head_bytes(joint))
        return true;
    clf_text text;
    if (!clf_text_open(&text, error))
        return false;
    fwrite(&(uint64_t){head_bytes(joint)}, WORD, 1, text.file);
    for (unsigned i = 0; i < CLF_MAX_OPERANDS; i++) {
        if (!joint->merged[i])
            continue;
        size_t size = bytes_of(joint, i);
        fwrite(joint->merged[i]->storage->host, 1, size, text.file);
        fwrite(&(uint64_t){0}, 1, clf_round_up(size, WORD) - size, text.file);
        clf_merge_start(merge_of(joint, i), joint->merged[i]->storage->host, size);
    }
    clf_accumulator *accumulator = accumulator_of(joint);
    if (accumulator)
        accumulator->take(accumulator, joint->whole.task, text.file);
    free(joint->partial);
    *partial = joint->partial = clf_text_close(&text, true, error);
    *bytes = joint->partial ? text.size : 0;
    return joint->partial != NULL;
}

bool clf_joint_merge(clf_joint *joint, const void *partial, size_t bytes, clf_error **error) {
    if (!clf_joint_settle(joint, error) || (bytes && !clf_given(partial, "partial", error)))
        return false;
    size_t head = head_bytes(joint);
    clf_accumulator *accumulator = accumulator_of(joint);
    if (!head && !bytes)
        return true;
    if (!head || bytes < head || *(const uint64_t *)partial != head)
        return clf_accumulator_refuse(error);
    const char *next = (const char *)partial + WORD;
    for (unsigned i = 0; i < CLF_MAX_OPERANDS; i++) {
        const clf_array *copy = joint->merged[i];
        if (!copy)
            continue;
        clf_merge_into(merge_of(joint, i), copy->storage->host, next, bytes_of(joint, i));
        next += clf_round_up(bytes_of(joint, i), WORD);
    }
    return accumulator
               ? accumulator->merge(accumulator, joint->whole.task, next, bytes - head, error)
               : bytes == head || clf_accumulator_refuse(error);
}
