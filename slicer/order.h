/* Finding a kernel's loops, and putting its blocks in the order that a slice has. */
#ifndef SLICER_ORDER_H
#define SLICER_ORDER_H

#include "llvm.h"
#include "map.h"

/* Blocks that can't be reached are left out. */
typedef struct {
    uint32_t count;
    llvm_block *blocks;
    uint32_t *loop_ends; /* As in clf_block. */
    map indices;
} block_order;

block_order order_blocks(llvm_value kernel);

/* Returns ABSENT for a block that is left out. */
static inline uint32_t index_of_block(const block_order *order, llvm_block block) {
    return map_get(&order->indices, (uintptr_t)block, 0);
}

#endif
