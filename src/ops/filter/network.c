/* The elements that all the windows of a run share are sorted, and what can no longer have the rank
 * is dropped. Then each half of the run goes on in the same way. Each row of a box is sorted once.
 * Merges are Batcher's, less the comparisons that no result depends on. */
#include "ops/filter/network.h"

#include "base/error.h"
#include "ops/filter/footprint.h"
#include "plan/range.h"

#include <stdlib.h>
#include <string.h>

#define SPAN (CLF_NETWORK_AREA + CLF_NETWORK_RUN - 1)

/* Sorting a whole window takes under 14,000, and a run sorts no more than each of its windows. */
#define MAX_NODES (16384 * CLF_NETWORK_RUN)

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
    const clf_stage *stage;
    size_t height, row_area;
    list rows[SPAN]; /* Of a box. They are empty until they are sorted. */
    int results[CLF_NETWORK_RUN];
    int count;
    node nodes[MAX_NODES];
} network;

/* A row of the run's windows, and a place among that row's planes and columns. */
typedef struct {
    size_t row, place;
} element;

/* In ascending order of rows. */
typedef struct {
    size_t count;
    element list[CLF_NETWORK_AREA];
} elements;

/* Whether every window of `run`, which is not empty, has that element. */
static bool is_shared(const network *net, clf_range run, element at) {
    size_t width = net->stage->size[CLF_X];
    for (size_t top = run.begin; top < run.end; top++)
        if (at.row < top || at.row - top >= net->height ||
            !clf_footprint_has(net->stage, at.place / width, at.row - top, at.place % width))
            return false;
    return true;
}

/* Those that the windows of `run` share, and those of `whole` do not, unless that is empty. */
static elements find_fresh(const network *net, clf_range run, clf_range whole) {
    elements fresh = {0};
    for (element at = {run.begin, 0}; at.row < run.begin + net->height; at.row++)
        for (at.place = 0; at.place < net->row_area; at.place++)
            if (is_shared(net, run, at) && !(clf_range_size(whole) && is_shared(net, whole, at)))
                fresh.list[fresh.count++] = at;
    return fresh;
}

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

static list sort_any(network *net, const element *first, size_t count) {
    list loaded = {0};
    if (count == 1)
        append(net, &loaded, (node){LOAD, (int)first->row, (int)first->place, false});
    if (count <= 1)
        return loaded;
    loaded = sort_any(net, first, count / 2);
    return merge(net, loaded, sort_any(net, first + count / 2, count - count / 2));
}

/* The elements are whole rows of a box, which follow each other. */
static list sort_rows(network *net, const element *first, size_t count) {
    if (!count)
        return (list){0};
    size_t half = (first[count - 1].row + 1 - first->row) / 2 * net->row_area;
    if (half) {
        list upper = sort_rows(net, first, half);
        return merge(net, upper, sort_rows(net, first + half, count - half));
    }
    if (!net->rows[first->row].count)
        net->rows[first->row] = sort_any(net, first, count);
    return net->rows[first->row];
}

/* `candidates` came from what the windows of `whole` share, and each window has `unseen` other
 * elements. Among the candidates and those, its result has the place `rank`. */
static void solve(network *net, clf_range run, clf_range whole, list candidates, size_t unseen,
                  size_t rank) {
    elements fresh = find_fresh(net, run, whole);
    candidates = merge(net, candidates,
                       net->stage->footprint.count ? sort_any(net, fresh.list, fresh.count)
                                                   : sort_rows(net, fresh.list, fresh.count));
    unseen -= fresh.count;
    size_t low = clf_less(rank, unseen), middle = (run.begin + run.end) / 2;
    candidates.count = clf_min(candidates.count, rank + 1) - low;
    memmove(candidates.nodes, candidates.nodes + low, candidates.count * sizeof(int));
    if (middle == run.begin) {
        net->results[middle] = candidates.nodes[0];
        return;
    }
    solve(net, (clf_range){run.begin, middle}, run, candidates, unseen, rank - low);
    solve(net, (clf_range){middle, run.end}, run, candidates, unseen, rank - low);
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
    net->stage = stage;
    net->height = stage->size[CLF_Y];
    net->row_area = stage->size[CLF_Z] * stage->size[CLF_X];
    solve(net, (clf_range){0, CLF_NETWORK_RUN}, (clf_range){0, 0}, (list){0},
          clf_stage_members(stage), stage->rank);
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
