/* Ways to combine private copies of an array of integers, which give the same result in any order.
 */
#ifndef CLF_BASE_MERGE_H
#define CLF_BASE_MERGE_H

#include <stddef.h>
#include <stdint.h>

typedef enum {
    CLF_MERGE_ADD, /* It wraps, as in a kernel. */
    CLF_MERGE_UMIN,
    CLF_MERGE_UMAX,
    CLF_MERGE_SMIN,
    CLF_MERGE_SMAX,
    CLF_MERGE_AND,
    CLF_MERGE_OR,
    CLF_MERGE_XOR,
    CLF_MERGE_CONSTANT, /* The elements of a copy that equal `constant` are stored. */
} clf_merge_kind;

typedef struct {
    clf_merge_kind kind;
    unsigned bytes; /* Of an element: 1, 2, 4 or 8. */
    uint64_t constant;
} clf_merge;

/* The element that changes nothing when it is merged. */
uint64_t clf_merge_identity(clf_merge merge);

/* Fills `data` with the identity. Here and below, `bytes` is whole elements, at any alignment. */
void clf_merge_start(clf_merge merge, void *data, size_t bytes);

void clf_merge_into(clf_merge merge, void *to, const void *from, size_t bytes);

#endif
