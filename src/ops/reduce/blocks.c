#include "ops/reduce/blocks.h"

#include "base/error.h"
#include "runtime/tiles/accumulator.h"

void clf_blocks_init(clf_task *task, const clf_array *src, const char *name,
                     const clf_array *answer) {
    task->steps = clf_divide_up(clf_range_size(src->bytes), CLF_BLOCK_BYTES);
    task->grain = 1;
    task->work = (double)clf_array_elements_from(src, 0);
    task->operands[task->operand_count++] = (clf_operand){.name = "src", .array = *src};
    if (answer)
        task->operands[task->operand_count++] = clf_accumulated_operand(name, answer);
}

bool clf_blocks_check_answer(const char *name, const clf_array *answer, clf_error **error) {
    if (!clf_given(answer, name, error))
        return false;
    if (!clf_storage_is_stream(answer->storage))
        return true;
    CLF_FAIL(error, CLF_ERROR_ARGUMENT, "`%s` is a stream, and must be in memory", name);
    return false;
}

const char *clf_blocks_variant(const clf_task *task, const clf_traits *device,
                               clf_variant *variant) {
    const clf_array *src = &task->operands[CLF_REDUCED].array;
    variant->buffers[CLF_REDUCED].per_step = clf_min(clf_range_size(src->bytes), CLF_BLOCK_BYTES);
    variant->max_steps = clf_columns_most_bytes(device) / CLF_BLOCK_BYTES;
    return clf_columns_refusal(src->type, device);
}

static clf_range bytes_of(const clf_task *task, clf_range steps) {
    size_t all = clf_range_size(task->operands[CLF_REDUCED].array.bytes);
    return (clf_range){steps.begin * CLF_BLOCK_BYTES, clf_min(steps.end * CLF_BLOCK_BYTES, all)};
}

clf_stretch clf_blocks_stretch(const clf_task *task, clf_range steps) {
    clf_range bytes = bytes_of(task, steps);
    size_t size = clf_type_size(task->operands[CLF_REDUCED].array.type);
    return (clf_stretch){.count = (clf_long)(clf_range_size(bytes) / size),
                         .index = (clf_long)(bytes.begin / size)};
}

clf_stretch clf_blocks_plan(const clf_task *task, clf_range steps, clf_tile_plan *plan) {
    plan->regions[CLF_REDUCED] = clf_region_of(bytes_of(task, steps));
    return clf_blocks_stretch(task, steps);
}
