/* What a joint's steps add up. A partial is the length of its head, each array that a kernel sums,
 * and then whatever the accumulator gives. */
#include "base/text.h"
#include "base/type.h"
#include "runtime/joint/joint.h"

#include <string.h>

#define WORD sizeof(uint64_t)

static size_t bytes_of(const clf_array *array) {
    return clf_range_size(array->bytes);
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
        if (!joint->sums[i])
            joint->sums[i] =
                clf_array_new(joint->launch.fleet, array->type, array->axes, array->shape, error);
        void *sum = clf_array_write(joint->sums[i], error);
        if (!sum)
            return false;
        memset(sum, 0, bytes_of(array));
    }
    return true;
}

bool clf_joint_write_sums(clf_joint *joint, clf_error **error) {
    clf_task *task = joint->whole.task;
    for (unsigned i = 0; i < task->operand_count; i++) {
        if (!joint->sums[i])
            continue;
        clf_operand *operand = &task->operands[i];
        bool is_seeded = i && operand[-1].access == CLF_SEED;
        const void *seed = is_seeded ? clf_array_read(&operand[-1].array, error) : NULL;
        void *to = seed || !is_seeded ? clf_array_write(&operand->array, error) : NULL;
        if (!to)
            return false;
        char *sum = joint->sums[i]->storage->host;
        if (seed)
            clf_merge_into(operand->merge, sum, seed, bytes_of(&operand->array));
        memcpy(to, sum, bytes_of(&operand->array));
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
        bytes += joint->sums[i] ? clf_round_up(bytes_of(joint->sums[i]), WORD) : 0;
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
        if (!joint->sums[i])
            continue;
        size_t size = bytes_of(joint->sums[i]);
        fwrite(joint->sums[i]->storage->host, 1, size, text.file);
        fwrite(&(uint64_t){0}, 1, clf_round_up(size, WORD) - size, text.file);
        memset(joint->sums[i]->storage->host, 0, size);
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
        const clf_array *sum = joint->sums[i];
        if (!sum)
            continue;
        clf_merge_into((clf_merge){.bytes = (unsigned)clf_type_size(sum->type)}, sum->storage->host,
                       next, bytes_of(sum));
        next += clf_round_up(bytes_of(sum), WORD);
    }
    return accumulator
               ? accumulator->merge(accumulator, joint->whole.task, next, bytes - head, error)
               : bytes == head || clf_accumulator_refuse(error);
}
