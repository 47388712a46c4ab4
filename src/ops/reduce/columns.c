#include "ops/reduce/columns.h"

#include "base/type.h"

#include <stdio.h>

/* This decides the bits of a float sum. A GPU reads shorter rows more slowly, and longer ones leave
 * a CPU more strands to record. */
#define ORDERED_ROW_BYTES 256

#define CPU_COMPONENTS 16
#define GPU_VECTOR_BYTES 16
#define GPU_ROW_BYTES 512
#define GPU_UNROLL 8
#define GPU_GROUP 256
#define LEAST_GPU_GROUP 64
#define GPU_LOCAL_BYTES 32768

clf_columns clf_columns_for(clf_type type, bool is_ordered, const clf_traits *device) {
    size_t ordered = ORDERED_ROW_BYTES / clf_word_bytes(type);
    if (device->shape == CLF_SHAPE_CPU)
        return (clf_columns){CLF_SHAPE_CPU, CPU_COMPONENTS, is_ordered ? ordered : CPU_COMPONENTS,
                             1, 1};
    size_t components = GPU_VECTOR_BYTES / clf_word_bytes(type);
    if (device->shape == CLF_SHAPE_PLAIN || device->max_group < LEAST_GPU_GROUP ||
        device->local_memory < GPU_LOCAL_BYTES)
        return (clf_columns){CLF_SHAPE_PLAIN, components, ordered, 1, 1};
    return (clf_columns){CLF_SHAPE_GPU, components,
                         is_ordered ? ordered : GPU_ROW_BYTES / clf_word_bytes(type), GPU_UNROLL,
                         device->max_group < GPU_GROUP ? LEAST_GPU_GROUP : GPU_GROUP};
}

size_t clf_columns_options(const clf_columns *columns, clf_type type, clf_program_source *source) {
    static const char *const elements[] = {
        [1] = "uchar", [2] = "ushort", [4] = "uint", [8] = "ulong"};
    size_t size = clf_type_size(type);
    /* PoCL 5 defaults to OpenCL C 3.0, where a pointer with no address space is not private. */
    return (size_t)snprintf(source->options, sizeof source->options,
                            "-cl-std=CL1.2 -w -DELEMENT=%s -DBITS=%zu -DIS_SIGNED=%d -DIS_FLOAT=%d "
                            "-DCOMPONENTS=%zu -DROW_WORDS=%zu -DUNROLL=%zu -DON_CPU=%d -DGROUP=%zu",
                            elements[size], 8 * size, clf_type_is_signed_integer(type),
                            clf_type_is_float(type), columns->components, columns->row_words,
                            columns->unroll, columns->shape == CLF_SHAPE_CPU, columns->group);
}

size_t clf_columns_groups(const clf_columns *columns, clf_type type, size_t elements) {
    size_t blocks = clf_divide_up(elements * clf_type_size(type), CLF_BLOCK_BYTES);
    if (columns->group == 1)
        return blocks;
    return clf_divide_up(blocks * (columns->row_words / columns->components), columns->group);
}

/* llvmpipe ends a work-item's loops after 65,535 iterations, so there a pass must leave few records
 * to merge. On other devices the limit is what a counter of 32 bits can take. */
size_t clf_columns_most_bytes(const clf_traits *device) {
    return device->shape == CLF_SHAPE_PLAIN ? 128 * CLF_MIB : 4 * CLF_GIB - CLF_BLOCK_BYTES;
}

const char *clf_columns_refusal(clf_type type, const clf_traits *device) {
    return type == CLF_F64 && !device->has_f64 ? "has no f64, which f64 data needs" : NULL;
}

void clf_source_arguments(unsigned buffer, clf_argument *arguments) {
    static const cl_long zero = 0;
    arguments[0] = (clf_argument){.kind = CLF_ARGUMENT_BUFFER, .buffer = buffer};
    arguments[1] =
        buffer < CLF_MAX_OPERANDS
            ? (clf_argument){.kind = CLF_ARGUMENT_SHIFT, .buffer = buffer}
            : (clf_argument){.kind = CLF_ARGUMENT_VALUE, .size = sizeof zero, .value = &zero};
}
