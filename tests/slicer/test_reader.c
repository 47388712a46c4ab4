/* The reader refuses a slice that breaks any one rule of slice.h. */
#include "analysis/slice_format.h"
#include "testing.h"

/* A loop around a branch that stores, and then a load. */
typedef struct {
    clf_slice_header header;
    clf_object objects[1];
    clf_instruction instructions[15];
    clf_block blocks[5];
    clf_incoming incomings[3];
} __attribute__((packed)) output;

static const output valid = {
    {CLF_SLICE_FORMAT, CLF_SLICER_SLICE, 0, 4, 2, 1, 15, 5, 3},
    {{CLF_OBJECT_ARRAY, 0, 0}},
    {
        [0] = {CLF_OP_OBJECT, 0, 0, 0, 0, 0},
        [1] = {CLF_OP_CONSTANT, 64, 0, 0, 0, 4},
        [2] = {CLF_OP_SCALAR, 32, 1, 0, 0, 0},
        [3] = {CLF_OP_JUMP, 0, 1, 0, 0, 0},

        [4] = {CLF_OP_PHI, 64, 0, 2, 0, 0},
        [5] = {CLF_OP_UNKNOWN, 1, 0, 0, 0, 0},
        [6] = {CLF_OP_BRANCH, 0, 5, 2, 3, 0},

        [7] = {CLF_OP_OFFSET, 0, 0, 4, 0, 0},
        [8] = {CLF_OP_STORE, 0, 7, 1, 2, 0},
        [9] = {CLF_OP_JUMP, 0, 3, 0, 0, 0},

        [10] = {CLF_OP_ADD, 64, 4, 1, 0, 0},
        [11] = {CLF_OP_BRANCH, 0, 5, 1, 4, 0},

        [12] = {CLF_OP_PHI, 64, 2, 1, 0, 0},
        [13] = {CLF_OP_LOAD, 0, 0, 12, 0, 0},
        [14] = {CLF_OP_RETURN, 0, 0, 0, 0, 0},
    },
    {{0, 4, 0}, {4, 7, 4}, {7, 10, 0}, {10, 12, 0}, {12, 15, 0}},
    {{0, 1}, {3, 10}, {3, 10}},
};

static bool is_read(const output *bytes, size_t size) {
    clf_slice *slice = clf_slice_read(bytes, size);
    bool is_so = slice != NULL;
    free(slice);
    return is_so;
}

#define REFUSE(change)                                                                             \
    do {                                                                                           \
        output changed = valid;                                                                    \
        changed.change; /* NOLINT(bugprone-macro-parentheses) */                                   \
        assert_false(is_read(&changed, sizeof changed));                                           \
    } while (0)

static void only_the_whole_of_it_is_read(void **state) {
    for (size_t size = 0; size <= sizeof valid; size++)
        assert_int_equal(is_read(&valid, size), size == sizeof valid);
}

static void headers_and_objects_are_checked(void **state) {
    REFUSE(header.format[14]++);
    REFUSE(header.outcome = CLF_SLICER_OBSTACLE);
    REFUSE(header.flags = 1 << 7);
    REFUSE(header.alignment = 3);
    REFUSE(header.alignment = 256);
    REFUSE(header.parameter_count = 1);
    REFUSE(objects[0].kind = 3);
    REFUSE(objects[0].parameter = 2);
    REFUSE(instructions[0].a = 1);
}

static void types_are_checked(void **state) {
    REFUSE(instructions[5].opcode = CLF_OP_RETURN + 1);
    REFUSE(instructions[5].width = 8);
    REFUSE(instructions[2].width = 16);
    REFUSE(instructions[10].b = 2);
    REFUSE(instructions[10].b = 0);
    REFUSE(instructions[10].opcode = CLF_OP_ZEXT);
    REFUSE(instructions[7].a = 1);
    REFUSE(incomings[0].value = 2);
}

static void a_value_must_be_made_before_it_is_used(void **state) {
    REFUSE(instructions[10].a = 10);
    REFUSE(instructions[10] = ((clf_instruction){CLF_OP_HIDDEN_LOOP, 0, 4, 0, 0, 0}));
    REFUSE(instructions[13].b = 10);
    REFUSE(instructions[13].a = 7);
    REFUSE(incomings[0].value = 10);
    REFUSE(incomings[1].block = 2);
    REFUSE(incomings[1] = valid.incomings[0]);
}

static void a_value_from_one_arm_of_a_branch_is_not_made_on_every_path(void **state) {
    output other = valid;
    other.instructions[8] = (clf_instruction){CLF_OP_UNKNOWN, 64, 0, 0, 0, 0};
    assert_true(is_read(&other, sizeof other));
    other.instructions[10].a = 8;
    assert_false(is_read(&other, sizeof other));
}

static void jumps_and_loops_are_checked(void **state) {
    REFUSE(instructions[9].a = 5);
    REFUSE(instructions[9].a = 2);
    REFUSE(instructions[3].a = 2);
    REFUSE(instructions[6].b = 3);
    REFUSE(instructions[14].opcode = CLF_OP_NULL);
    REFUSE(blocks[0].loop_end = 5);
    REFUSE(blocks[1].loop_end = 3);
    REFUSE(blocks[1].loop_end = 6);
    REFUSE(blocks[2].loop_end = 5);
    REFUSE(blocks[2].first = 8);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_the_whole_of_it_is_read),
        cmocka_unit_test(headers_and_objects_are_checked),
        cmocka_unit_test(types_are_checked),
        cmocka_unit_test(a_value_must_be_made_before_it_is_used),
        cmocka_unit_test(a_value_from_one_arm_of_a_branch_is_not_made_on_every_path),
        cmocka_unit_test(jumps_and_loops_are_checked),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
