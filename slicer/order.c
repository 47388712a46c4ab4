#include "order.h"

#include "output.h"

#include <stdlib.h>

/* Until they are sorted, blocks are numbered in reverse postorder. */
typedef struct {
    llvm_block block;
    uint32_t *predecessors, predecessor_count;

    /* The headers of the loops around it, from the outermost, and then the block itself. */
    uint32_t path[CLF_MAX_LOOP_DEPTH + 1], depth;
} node;

typedef struct {
    llvm_block block;
    unsigned successors_left;
} visit;

static visit begin_visit(block_order *order, llvm_block block) {
    map_set(&order->indices, (uintptr_t)block, 0, 0);
    return (visit){block, LLVMGetNumSuccessors(LLVMGetBasicBlockTerminator(block))};
}

static void list_in_postorder(block_order *order, llvm_value kernel) {
    visit *stack = allocate(LLVMCountBasicBlocks(kernel), sizeof *stack), *top = stack;
    *top++ = begin_visit(order, LLVMGetFirstBasicBlock(kernel));
    while (top > stack) {
        visit *last = top - 1;
        if (!last->successors_left) {
            order->blocks[order->count++] = (--top)->block;
            continue;
        }
        llvm_block next =
            LLVMGetSuccessor(LLVMGetBasicBlockTerminator(last->block), --last->successors_left);
        if (index_of_block(order, next) == ABSENT)
            *top++ = begin_visit(order, next);
    }
    free(stack);
}

static void number(block_order *order, const node *nodes) {
    for (uint32_t i = 0; i < order->count; i++) {
        order->blocks[i] = nodes[i].block;
        map_set(&order->indices, (uintptr_t)nodes[i].block, 0, i);
    }
}

static void link_predecessors(const block_order *order, node *nodes) {
    for (uint32_t i = 0; i < order->count; i++) {
        llvm_value jump = LLVMGetBasicBlockTerminator(nodes[i].block);
        for (unsigned k = 0; k < LLVMGetNumSuccessors(jump); k++) {
            node *to = &nodes[index_of_block(order, LLVMGetSuccessor(jump, k))];
            to->predecessors = grow(to->predecessors, to->predecessor_count, sizeof i);
            to->predecessors[to->predecessor_count++] = i;
        }
    }
}

/* Returns false if the block is in that loop already. */
static bool join_loop(node *member, uint32_t header) {
    if (member->depth && member->path[member->depth - 1] == header)
        return false;
    if (member->depth == CLF_MAX_LOOP_DEPTH)
        give_up(CLF_SLICER_OBSTACLE, "its loops nest more than %d deep", CLF_MAX_LOOP_DEPTH);
    member->path[member->depth++] = header;
    return true;
}

/* Walks backward from each jump back to `header`. Where that passes the header by, the loop has
 * another entrance. */
static void find_loop(node *nodes, uint32_t header, uint32_t *stack) {
    uint32_t *top = stack;
    for (uint32_t i = 0; i < nodes[header].predecessor_count; i++) {
        uint32_t latch = nodes[header].predecessors[i];
        if (latch < header)
            continue;
        join_loop(&nodes[header], header);
        if (join_loop(&nodes[latch], header))
            *top++ = latch;
    }
    while (top > stack) {
        const node *member = &nodes[*--top];
        for (uint32_t i = 0; i < member->predecessor_count; i++) {
            uint32_t before = member->predecessors[i];
            if (before < header)
                give_up(CLF_SLICER_OBSTACLE, "it jumps into the middle of a loop");
            if (join_loop(&nodes[before], header))
                *top++ = before;
        }
    }
}

static int compare_paths(const void *first, const void *second) {
    const node *a = first, *b = second;
    uint32_t i = 0;
    while (i < a->depth && i < b->depth && a->path[i] == b->path[i])
        i++;
    return (a->path[i] > b->path[i]) - (a->path[i] < b->path[i]);
}

/* The blocks of a loop share the start of their paths, so sorting has made them consecutive. */
static void mark_loop_ends(block_order *order, const node *nodes) {
    uint32_t headers[CLF_MAX_LOOP_DEPTH] = {0};
    for (uint32_t i = 0; i < order->count; i++) {
        uint32_t depth = nodes[i].depth;
        if (depth && nodes[i].path[depth - 1] == nodes[i].path[depth])
            headers[depth - 1] = i;
        for (uint32_t k = 0; k < depth; k++)
            order->loop_ends[headers[k]] = i + 1;
    }
}

block_order order_blocks(llvm_value kernel) {
    unsigned most = LLVMCountBasicBlocks(kernel);
    block_order order = {.blocks = allocate(most, sizeof(llvm_block)),
                         .loop_ends = allocate(most, sizeof(uint32_t))};
    list_in_postorder(&order, kernel);
    node *nodes = allocate(order.count, sizeof *nodes);
    for (uint32_t i = 0; i < order.count; i++)
        nodes[i].block = order.blocks[order.count - 1 - i];
    number(&order, nodes);
    link_predecessors(&order, nodes);

    uint32_t *stack = allocate(order.count, sizeof *stack);
    for (uint32_t i = 0; i < order.count; i++) {
        find_loop(nodes, i, stack);
        nodes[i].path[nodes[i].depth] = i;
    }
    free(stack);
    qsort(nodes, order.count, sizeof *nodes, compare_paths);
    number(&order, nodes);
    mark_loop_ends(&order, nodes);
    for (uint32_t i = 0; i < order.count; i++)
        free(nodes[i].predecessors);
    free(nodes);
    return order;
}
