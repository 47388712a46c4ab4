#include "ops/filter/stages.h"

#include "ops/filter/builder.h"

#include <string.h>

static bool make_room(clf_stage_builder *b) {
    clf_stages *stages = b->stages;
    if (stages->count < b->room)
        return true;
    b->room = 2 * b->room + 2;
    size_t inputs = stages->value_count - stages->count;
    clf_stage *list = realloc(stages->list, b->room * sizeof *list);
    stages->list = list ? list : stages->list;
    clf_stage_value *values = realloc(stages->values, (inputs + b->room) * sizeof *values);
    stages->values = values ? values : stages->values;
    return clf_allocated(list, b->error) && clf_allocated(values, b->error);
}

clf_stage *clf_append_stage(clf_stage_builder *b, const clf_step_kind *kind,
                            const unsigned *sources, unsigned source_count) {
    if (!make_room(b))
        return NULL;
    while (ftell(b->weights.file) % (long)sizeof(double) > 0 && fputc(0, b->weights.file) != EOF)
        continue;
    clf_stages *stages = b->stages;
    clf_stage *stage = &stages->list[stages->count++];
    *stage = (clf_stage){.kind = kind,
                         .source_count = source_count,
                         .target = stages->value_count++,
                         .size = {1, 1, 1},
                         .joins_channels = true,
                         .weights = (size_t)ftell(b->weights.file)};
    memcpy(stage->sources, sources, source_count * sizeof *sources);
    clf_stage_measure(stage, b->geometry);
    stages->values[b->value = stage->target] =
        (clf_stage_value){.width = 1, .buffer = CLF_NO_BUFFER};
    return stage;
}

static clf_stage_value input_value(const clf_stage_builder *b, unsigned operand) {
    const clf_array *array = &b->operands[operand].array, *shape = b->shape;
    clf_stage_value value = {array->type, 1, operand, .is_input = true};
    if (array->axes > shape->axes) {
        value.width = array->shape[shape->axes];
        return value;
    }
    unsigned lacking = shape->axes - array->axes, axis = 0;
    while (axis < shape->axes &&
           shape->shape[axis] == (axis < lacking ? 1 : array->shape[axis - lacking]))
        axis++;
    if (axis < shape->axes) {
        value.inner = clf_array_elements_from(array, (unsigned)clf_less(axis, lacking));
        value.outer = clf_max(clf_array_elements_from(shape, axis), 1);
    }
    return value;
}

static bool add_inputs(clf_stage_builder *b, unsigned operand_count) {
    clf_stages *stages = b->stages;
    while (stages->value_count < operand_count &&
           b->operands[stages->value_count].access == CLF_READ)
        stages->value_count++;
    if (!make_room(b))
        return false;
    for (unsigned i = 0; i < stages->value_count; i++)
        stages->values[i] = input_value(b, i);
    return true;
}

bool clf_stages_make(clf_stages *stages, const clf_recipe *recipe, clf_error **error) {
    clf_stage_builder b = {stages, &recipe->geometry, recipe->operands, recipe->shape,
                           .error = error};
    bool ok = add_inputs(&b, recipe->operand_count) && clf_text_open(&b.weights, error) &&
              recipe->add_stages(&b, recipe->user);
    char *weights = clf_text_close(&b.weights, ok, error);
    stages->weights_start = b.finisher.slot_count * sizeof *b.finisher.slots;
    stages->constant_bytes = stages->weights_start + b.weights.size;
    stages->constants = weights ? malloc(stages->constant_bytes + 1) : NULL;
    ok = weights && clf_allocated(stages->constants, error);
    if (ok) {
        memcpy(mempcpy(stages->constants, b.finisher.slots, stages->weights_start), weights,
               b.weights.size);
        clf_values_settle(stages->values, stages->value_count, stages->list, stages->count,
                          stages->slot_counts);
    }
    free(weights);
    return ok;
}

void clf_stages_clear(clf_stages *stages) {
    for (unsigned i = 0; i < stages->count; i++)
        free(stages->list[i].text);
    free(stages->list);
    free(stages->values);
    free(stages->constants);
}
