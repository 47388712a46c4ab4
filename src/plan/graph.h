/* Which jobs must wait for each other. Each unfinished job has a slot, and is known by it. */
#ifndef CLF_PLAN_GRAPH_H
#define CLF_PLAN_GRAPH_H

#include "plan/job_set.h"
#include "plan/region.h"

/* A job's use of an array. It goes by host addresses, so that two arrays which wrap the same memory
 * are ordered too. */
typedef struct {
    clf_range addresses; /* From the first byte that it uses to the last. */
    bool exclusive;      /* It writes, or moves a stream. */
    bool on_device;      /* A device can work on it and leave the host out. */
    /* Which of those it uses, wherever the offsets count from. NULL stands for all. */
    const clf_region *region;
} clf_use;

/* Whether two uses share a byte, and whether the first has all the bytes of the second. */
bool clf_use_overlaps(const clf_use *a, const clf_use *b);
bool clf_use_covers(const clf_use *outer, const clf_use *inner);

/* A new job is compared with every unfinished one, so the usual answer takes no call. */
static inline bool clf_use_conflicts(const clf_use *a, const clf_use *b) {
    return (a->exclusive || b->exclusive) && clf_range_overlaps(a->addresses, b->addresses) &&
           clf_use_overlaps(a, b);
}

typedef struct {
    const clf_use *uses;
    unsigned use_count;
    clf_job_set earlier, later; /* An edge that others imply may be left out. */
    clf_job_set firm;           /* Those of `earlier` that a device's own order can't stand for. */
} clf_node;

/* It starts as zeros. */
typedef struct {
    clf_node nodes[CLF_MAX_JOBS];
    uint8_t order[CLF_MAX_JOBS]; /* The slots in use, the oldest first. */
    clf_job_set taken;
    unsigned count;
} clf_graph;

/* Adds a job after all that it conflicts with, and returns its slot. There must be room, and `uses`
 * must last until it is removed. */
unsigned clf_graph_add(clf_graph *graph, const clf_use *uses, unsigned use_count);

/* Adds a firm edge. */
void clf_graph_link(clf_graph *graph, unsigned earlier, unsigned later);

/* Removes a job that waits for none. */
void clf_graph_remove(clf_graph *graph, unsigned slot);

/* Whether a job can go to a device that has been given the jobs in `given`, to run after them. */
static inline bool clf_graph_can_follow(const clf_graph *graph, unsigned slot,
                                        const clf_job_set *given) {
    const clf_node *node = &graph->nodes[slot];
    return clf_job_set_is_empty(&node->firm) && clf_job_set_within(&node->earlier, given);
}

#endif
