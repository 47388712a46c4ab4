/* How the kernels that start with columns.cl divide elements among a device's work-items. */
#ifndef CLF_OPS_REDUCE_COLUMNS_H
#define CLF_OPS_REDUCE_COLUMNS_H

#include "ops/reduce/layout.h"
#include "runtime/task.h"

typedef struct {
    clf_kernel_shape shape;
    size_t components, row_words, unroll;
    size_t group; /* The work-items that share local memory, or 1. */
} clf_columns;

/* Kernels read narrow elements several to a word. */
static inline size_t clf_word_bytes(clf_type type) {
    return clf_max(clf_type_size(type), sizeof(cl_uint));
}

/* If the elements are to be summed in order, as floats are, every device gets the same rows. */
clf_columns clf_columns_for(clf_type type, bool is_ordered, const clf_traits *device);

/* Sets the options that columns.cl needs, and returns their length. */
size_t clf_columns_options(const clf_columns *columns, clf_type type, clf_program_source *source);

/* The work-groups that it takes to give each column of so many elements a work-item, or on devices
 * that share nothing, each block. */
size_t clf_columns_groups(const clf_columns *columns, clf_type type, size_t elements);

/* The most bytes that one pass may take on. */
size_t clf_columns_most_bytes(const clf_traits *device);

/* Why the device can't reduce that type, or NULL. */
const char *clf_columns_refusal(clf_type type, const clf_traits *device);

/* Sets a kernel's first two arguments: any buffer of a tile, and where the data starts in it. */
void clf_source_arguments(unsigned buffer, clf_argument *arguments);

#endif
