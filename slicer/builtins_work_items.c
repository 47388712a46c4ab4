#include "builtins.h"

#include "base/sizes.h"

#include <string.h>

typedef struct {
    const char *name;
    clf_opcode opcode;
    uint32_t flags;
    int64_t beyond; /* The result for a dimension past the third. */
} work_item_function;

/* A launch is always of whole work-groups, so the enqueued size is the local size. */
static const work_item_function functions[] = {
    {"get_global_id", CLF_OP_GLOBAL_ID, 0, 0},
    {"get_local_id", CLF_OP_LOCAL_ID, CLF_SEES_GROUPS, 0},
    {"get_group_id", CLF_OP_GROUP_ID, CLF_SEES_GROUPS | CLF_ASKS_OFFSET, 0},
    {"get_global_size", CLF_OP_GLOBAL_SIZE, CLF_ASKS_SIZE, 1},
    {"get_local_size", CLF_OP_LOCAL_SIZE, CLF_SEES_GROUPS, 1},
    {"get_enqueued_local_size", CLF_OP_LOCAL_SIZE, CLF_SEES_GROUPS, 1},
    {"get_num_groups", CLF_OP_NUM_GROUPS, CLF_SEES_GROUPS | CLF_ASKS_SIZE, 1},
    {"get_global_offset", CLF_OP_GLOBAL_OFFSET, CLF_ASKS_OFFSET, 0},
};

static value_id ask(clf_opcode opcode, uint32_t dimension) {
    return emit_leaf(opcode, 64, dimension, 0);
}

static value_id ask_any(const work_item_function *function, value_id dimension) {
    draft.flags |= function->flags;
    value_id result = emit_constant(64, function->beyond);
    for (uint32_t d = 3; d-- > 0;) {
        value_id last = emit_constant(width_of(dimension), d);
        result = emit_select(emit_comparison(CLF_OP_ULE, dimension, last), ask(function->opcode, d),
                             result);
    }
    return result;
}

static value_id linear_id(bool is_global) {
    draft.flags |= CLF_ASKS_OFFSET | (is_global ? CLF_ASKS_SIZE : CLF_SEES_GROUPS);
    value_id result = CLF_NO_VALUE;
    for (uint32_t d = 3; d-- > 0;) {
        value_id id = ask(is_global ? CLF_OP_GLOBAL_ID : CLF_OP_LOCAL_ID, d);
        value_id size = ask(is_global ? CLF_OP_GLOBAL_SIZE : CLF_OP_LOCAL_SIZE, d);
        if (is_global)
            id = emit_binary(CLF_OP_SUB, id, ask(CLF_OP_GLOBAL_OFFSET, d));
        result = d == 2 ? id : emit_binary(CLF_OP_ADD, emit_binary(CLF_OP_MUL, result, size), id);
    }
    return result;
}

bool translate_work_item_function(const builtin *called) {
    llvm_value call = called->call;
    value_id result = CLF_NO_VALUE;
    for (size_t i = 0; i < CLF_COUNT(functions); i++)
        if (strcmp(called->name, functions[i].name) == 0)
            result = ask_any(&functions[i], operand_lane(call, 0, 0));
    if (is_among(called, "get_work_dim "))
        result = emit_leaf(CLF_OP_WORK_DIM, 32, 0, 0);
    else if (is_among(called, "get_global_linear_id get_local_linear_id "))
        result = linear_id(strstr(called->name, "global") != NULL);
    if (result != CLF_NO_VALUE)
        set_lane(call, 0, emit_resize(result, lane_width(call), false));
    return result != CLF_NO_VALUE;
}
