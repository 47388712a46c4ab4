/* Whatever bytes the reader accepts as a slice, the analysis must be safe to run on. */
#include "analysis/footprint.h"
#include "fuzz.h"

static void describe_arguments(const clf_slice *slice, clf_call_argument *arguments) {
    static unsigned char values[16] = {100, 0, 0, 0, 7, 0, 0, 0, 253, 255, 255, 255};
    for (uint32_t i = 0; i < slice->parameter_count; i++)
        arguments[i] = (clf_call_argument){.value = values + i % 3 * sizeof(int32_t), .bytes = 8};
    for (uint32_t i = 0; i < slice->object_count; i++) {
        const clf_object *object = &slice->objects[i];
        if (object->kind != CLF_OBJECT_LOCAL_VARIABLE)
            arguments[object->parameter] =
                (clf_call_argument){.bytes = object->kind == CLF_OBJECT_ARRAY ? 0 : 256};
    }
}

/* The library checks this against the kernel's signature. */
static bool has_its_scalars(const clf_slice *slice, const clf_call_argument *arguments) {
    for (uint32_t i = 0; i < slice->instruction_count; i++) {
        const clf_instruction *scalar = &slice->instructions[i];
        if (scalar->opcode == CLF_OP_SCALAR &&
            (!arguments[scalar->a].value ||
             (size_t)scalar->number + scalar->width / 8U > arguments[scalar->a].bytes))
            return false;
    }
    return true;
}

static void analyse(const clf_slice *slice, const clf_call_argument *arguments, unsigned axis) {
    clf_call call = {.dimensions = 2,
                     .global = {96, 40, 1},
                     .offset = {0, 3, 0},
                     .local = {8, 4, 1},
                     .argument_count = slice->parameter_count,
                     .arguments = arguments,
                     .slice_count = 1,
                     .slices = &slice};
    clf_footprint footprint;
    clf_footprint_find(&call, (clf_cut){axis, 8}, &footprint);
    for (size_t i = 0; !footprint.obstacle && i < footprint.touch_count; i++) {
        const clf_touch *touch = &footprint.touches[i];
        REQUIRE(touch->parameter < slice->parameter_count && !arguments[touch->parameter].value);
        REQUIRE(touch->hull.begin >= -CLF_FAR && touch->hull.end <= CLF_FAR);
        REQUIRE(touch->units.end <= footprint.unit_count);
    }
    clf_footprint_clear(&footprint);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    clf_slice *slice = clf_slice_read(data, size);
    if (!slice)
        return 0;
    clf_call_argument *arguments = calloc(slice->parameter_count + 1, sizeof *arguments);
    REQUIRE(arguments);
    describe_arguments(slice, arguments);
    if (has_its_scalars(slice, arguments))
        analyse(slice, arguments, slice->flags % 2);
    free(arguments);
    free(slice);
    return 0;
}
