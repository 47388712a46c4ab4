#include "plan/graph.h"

#include <string.h>

static clf_region addresses_of(const clf_use *use) {
    if (!use->region)
        return clf_region_of(use->addresses);
    clf_region region = *use->region;
    clf_region_move(&region, use->addresses.begin - region.boxes[0].offset);
    return region;
}

bool clf_use_overlaps(const clf_use *a, const clf_use *b) {
    if (!a->region && !b->region)
        return clf_range_overlaps(a->addresses, b->addresses);
    clf_region one = addresses_of(a), other = addresses_of(b);
    return clf_region_overlaps(&one, &other);
}

bool clf_use_covers(const clf_use *outer, const clf_use *inner) {
    if (!outer->region)
        return clf_range_covers(outer->addresses, inner->addresses);
    clf_region one = addresses_of(outer), other = addresses_of(inner);
    return clf_region_covers(&one, &other);
}

static unsigned free_slot(const clf_graph *graph) {
    unsigned word = 0;
    while (graph->taken.words[word] == UINT64_MAX)
        word++;
    return 64 * word + (unsigned)__builtin_ctzll(~graph->taken.words[word]);
}

static void add_edge(clf_graph *graph, unsigned earlier, unsigned later, bool is_firm) {
    clf_job_set_add(&graph->nodes[earlier].later, later);
    clf_job_set_add(&graph->nodes[later].earlier, earlier);
    if (is_firm)
        clf_job_set_add(&graph->nodes[later].firm, earlier);
}

/* A job that writes all the same bytes already waits for all before it, so the search ends there.
 */
static void order_use(clf_graph *graph, unsigned slot, const clf_use *use) {
    bool is_covered = !clf_range_size(use->addresses);
    for (unsigned place = graph->count; !is_covered && place--;) {
        const clf_node *node = &graph->nodes[graph->order[place]];
        for (const clf_use *other = node->uses; other < node->uses + node->use_count; other++) {
            if (!clf_use_conflicts(use, other))
                continue;
            add_edge(graph, graph->order[place], slot, !use->on_device || !other->on_device);
            is_covered |= other->exclusive && clf_use_covers(other, use);
        }
    }
}

unsigned clf_graph_add(clf_graph *graph, const clf_use *uses, unsigned use_count) {
    unsigned slot = free_slot(graph);
    graph->nodes[slot] = (clf_node){.uses = uses, .use_count = use_count};
    for (unsigned i = 0; i < use_count; i++)
        order_use(graph, slot, &uses[i]);
    clf_job_set_add(&graph->taken, slot);
    graph->order[graph->count++] = (uint8_t)slot;
    return slot;
}

void clf_graph_link(clf_graph *graph, unsigned earlier, unsigned later) {
    add_edge(graph, earlier, later, true);
}

void clf_graph_remove(clf_graph *graph, unsigned slot) {
    for (unsigned later; clf_job_set_take(&graph->nodes[slot].later, &later);) {
        clf_job_set_remove(&graph->nodes[later].earlier, slot);
        clf_job_set_remove(&graph->nodes[later].firm, slot);
    }
    clf_job_set_remove(&graph->taken, slot);
    uint8_t *place = memchr(graph->order, (int)slot, graph->count--);
    memmove(place, place + 1, graph->count - (size_t)(place - graph->order));
}
