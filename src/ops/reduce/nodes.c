#include "ops/reduce/nodes.h"

#include <stdlib.h>
#include <string.h>

static size_t span_at(size_t at, size_t end) {
    size_t span = 1;
    while (!(at & span) && at + 2 * span <= end)
        span *= 2;
    return span;
}

size_t clf_nodes_in(clf_range blocks) {
    size_t count = 0;
    for (size_t at = blocks.begin; at < blocks.end; at += span_at(at, blocks.end))
        count++;
    return count;
}

bool clf_nodes_add(clf_nodes *nodes, clf_range blocks, const char *values) {
    size_t needed = nodes->count + clf_nodes_in(blocks);
    if (needed > nodes->capacity) {
        clf_tree_node *list = realloc(nodes->list, 2 * needed * sizeof *list);
        if (!list)
            return false;
        nodes->list = list;
        nodes->capacity = 2 * needed;
    }
    for (size_t at = blocks.begin; at < blocks.end; values += nodes->value_bytes) {
        clf_tree_node *node = &nodes->list[nodes->count++];
        *node = (clf_tree_node){.first = at, .span = span_at(at, blocks.end)};
        memcpy(node->value, values, nodes->value_bytes);
        at += node->span;
    }
    return true;
}

static int compare(const void *a, const void *b) {
    size_t one = ((const clf_tree_node *)a)->first, other = ((const clf_tree_node *)b)->first;
    return (one > other) - (one < other);
}

void clf_nodes_sort(clf_nodes *nodes) {
    if (nodes->count)
        qsort(nodes->list, nodes->count, sizeof *nodes->list, compare);
}

size_t clf_nodes_pack(clf_nodes *nodes, size_t count, char *packed) {
    clf_tree_node *stack = nodes->list + nodes->next;
    char *joins = packed + count * nodes->value_bytes;
    size_t depth = 0;
    for (size_t i = 0; i < count; i++) {
        clf_tree_node node = stack[i];
        memcpy(packed + i * nodes->value_bytes, node.value, nodes->value_bytes);
        bool is_last = nodes->next + i + 1 == nodes->count;
        for (joins[i] = 0; depth; joins[i]++) {
            const clf_tree_node *left = &stack[depth - 1];
            if (!is_last && (left->span != node.span || left->first & left->span))
                break;
            node.first = left->first;
            node.span += stack[--depth].span;
        }
        stack[depth++] = node;
    }
    memmove(stack + count - depth, stack, depth * sizeof *stack);
    nodes->next += count - depth;
    return depth;
}

void clf_nodes_unpack(clf_nodes *nodes, size_t count, const char *values) {
    for (size_t i = 0; i < count; i++)
        memcpy(nodes->list[nodes->next + i].value, values + i * nodes->value_bytes,
               nodes->value_bytes);
}
