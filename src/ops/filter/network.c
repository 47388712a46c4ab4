/* Each row of a window is sorted once. The rows that all the windows of a run share are merged, and
 * what can no longer be a median is dropped. Then each half of the run goes on in the same way.
 * Merges are Batcher's, less the comparisons that no result depends on. */
#include "ops/filter/network.h"

#include "base/error.h"
#include "plan/range.h"

#include <stdlib.h>
#include <string.h>

#define SPAN (CLF_NETWORK_AREA + CLF_NETWORK_RUN - 1)

/* Sorting a whole window takes under 3,000, and a run sorts no more than each of its windows. */
#define MAX_NODES (4096 * CLF_NETWORK_RUN)

typedef struct {
    enum {
        LOAD,
        LESSER,
        GREATER
    } act;
    int a, b; /* Two nodes, or a row and a place in it. */
    bool is_needed;
} node;

/* Nodes, in ascending order of their values. */
typedef struct {
    size_t count;
    int nodes[CLF_NETWORK_AREA];
} list;

typedef struct {
    size_t height, row_area;
    list rows[SPAN]; /* Empty until they are sorted. */
    int results[CLF_NETWORK_RUN];
    int count;
    node nodes[MAX_NODES];
} network;

static void append(network *net, list *to, node made) {
    net->nodes[net->count] = made;
    to->nodes[to->count++] = net->count++;
}

static list every_other(const list *from, size_t first) {
    list picked = {0};
    for (size_t i = first; i < from->count; i += 2)
        picked.nodes[picked.count++] = from->nodes[i];
    return picked;
}

static void compare(network *net, list *to, int a, int b) {
    append(net, to, (node){LESSER, a, b, false});
    append(net, to, (node){GREATER, a, b, false});
}

/* NOLINTBEGIN(misc-no-recursion): each level halves a list, a range of rows or a run. */
static list merge(network *net, list a, list b) {
    list merged = {0};
    if (!a.count || !b.count)
        return a.count ? a : b;
    if (a.count + b.count == 2) {
        compare(net, &merged, a.nodes[0], b.nodes[0]);
        return merged;
    }
    list evens = merge(net, every_other(&a, 0), every_other(&b, 0));
    list odds = merge(net, every_other(&a, 1), every_other(&b, 1));
    merged.nodes[merged.count++] = evens.nodes[0];
    for (size_t i = 0; i < odds.count || i + 1 < evens.count; i++) {
        if (i < odds.count && i + 1 < evens.count)
            compare(net, &merged, odds.nodes[i], evens.nodes[i + 1]);
        else
            merged.nodes[merged.count++] = i < odds.count ? odds.nodes[i] : evens.nodes[i + 1];
    }
    return merged;
}

static list sort_places(network *net, size_t row, size_t first, size_t count) {
    list loaded = {0};
    if (count == 1) {
        append(net, &loaded, (node){LOAD, (int)row, (int)first, false});
        return loaded;
    }
    loaded = sort_places(net, row, first, count / 2);
    return merge(net, loaded, sort_places(net, row, first + count / 2, count - count / 2));
}

static list sort_rows(network *net, size_t first, size_t count) {
    if (count > 1) {
        list upper = sort_rows(net, first, count / 2);
        return merge(net, upper, sort_rows(net, first + count / 2, count - count / 2));
    }
    if (count && !net->rows[first].count)
        net->rows[first] = sort_places(net, first, 0, net->row_area);
    return count ? net->rows[first] : (list){0};
}

/* `seen` are the rows that `candidates` came from. With the other rows of any window in `run`, the
 * median has the place `rank`. */
static void solve(network *net, clf_range run, clf_range seen, list candidates, size_t rank) {
    clf_range shared = {run.end - 1, run.begin + net->height};
    if (clf_range_size(shared)) {
        if (!clf_range_size(seen))
            seen = (clf_range){shared.begin, shared.begin};
        list fresh = sort_rows(net, shared.begin, seen.begin - shared.begin);
        fresh = merge(net, fresh, sort_rows(net, seen.end, shared.end - seen.end));
        candidates = merge(net, candidates, fresh);
        seen = shared;
        size_t low = clf_less(rank, (net->height - clf_range_size(seen)) * net->row_area);
        candidates.count = clf_min(candidates.count, rank + 1) - low;
        memmove(candidates.nodes, candidates.nodes + low, candidates.count * sizeof(int));
        rank -= low;
    }
    size_t middle = (run.begin + run.end) / 2;
    if (middle == run.begin) {
        net->results[middle] = candidates.nodes[0];
        return;
    }
    solve(net, (clf_range){run.begin, middle}, seen, candidates, rank);
    solve(net, (clf_range){middle, run.end}, seen, candidates, rank);
}
/* NOLINTEND(misc-no-recursion) */

static void mark_needed(network *net) {
    for (size_t i = 0; i < CLF_NETWORK_RUN; i++)
        net->nodes[net->results[i]].is_needed = true;
    for (const node *at = net->nodes + net->count; at-- > net->nodes;)
        if (at->is_needed && at->act != LOAD)
            net->nodes[at->a].is_needed = net->nodes[at->b].is_needed = true;
}

bool clf_network_write(const clf_stage *stage, FILE *out, clf_error **error) {
    network *net = calloc(1, sizeof *net);
    if (!clf_allocated(net, error))
        return false;
    int width = (int)stage->size[CLF_X];
    net->height = stage->size[CLF_Y];
    net->row_area = stage->size[CLF_Z] * stage->size[CLF_X];
    solve(net, (clf_range){0, CLF_NETWORK_RUN}, (clf_range){0, 0}, (list){0},
          clf_stage_area(stage) / 2);
    mark_needed(net);

    fputs("INLINE void make_run(view v, NUMBERS REAL *weights, WIDE(VALUE) results[RUN]) {\n", out);
    for (int i = 0; i < net->count; i++) {
        const node *at = &net->nodes[i];
        if (at->is_needed && at->act == LOAD)
            fprintf(out, "work n%d = AT(v, %d, %d, %d);\n", i, at->b / width, at->a, at->b % width);
        else if (at->is_needed)
            fprintf(out, "work n%d = %s(n%d, n%d);\n", i, at->act == LESSER ? "lesser" : "greater",
                    at->a, at->b);
    }
    for (int i = 0; i < CLF_NETWORK_RUN; i++)
        fprintf(out, "results[%d] = restore(n%d);\n", i, net->results[i]);
    fputs("}\n", out);
    free(net);
    return true;
}
