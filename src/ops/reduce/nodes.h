/* The nodes of a user's operator that have come back to the host. The host can't run the operator,
 * but it knows the tree, so it says in which order a device is to join them. */
#ifndef CLF_OPS_REDUCE_NODES_H
#define CLF_OPS_REDUCE_NODES_H

#include "plan/range.h"

#include <clfleet/reductions.h>

/* An array of 2^56 bytes has this many levels of blocks. */
#define CLF_MAX_LEVELS 43

typedef struct {
    size_t first, span; /* In blocks. */
    char value[CLF_MAX_PARTIAL_BYTES];
} clf_tree_node;

/* It starts as zeros, with only `value_bytes` set. Those before `next` are used up. */
typedef struct {
    size_t value_bytes;
    clf_tree_node *list;
    size_t next, count, capacity;
} clf_nodes;

/* The number of largest nodes that make up the blocks. */
size_t clf_nodes_in(clf_range blocks);

/* Adds the nodes of those blocks, from packed values. Returns false if memory runs out. */
bool clf_nodes_add(clf_nodes *nodes, clf_range blocks, const char *values);

void clf_nodes_sort(clf_nodes *nodes);

/* Packs the next `count` nodes as clf_join takes them. Returns how many nodes joining them will
 * leave. Those become the next ones, and lack their values. Joining the last of all leaves one. */
size_t clf_nodes_pack(clf_nodes *nodes, size_t count, char *packed);

/* Gives the nodes that a join left their values. */
void clf_nodes_unpack(clf_nodes *nodes, size_t count, const char *values);

#endif
