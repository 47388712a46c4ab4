#include "analysis/paths.h"

#include "analysis/accesses.h"
#include "analysis/bits.h"
#include "analysis/choice.h"
#include "analysis/conditions.h"

uint32_t clf_phi_count(const clf_slice *slice, uint32_t block) {
    uint32_t count = 0;
    while (block < slice->block_count &&
           slice->instructions[slice->blocks[block].first + count].opcode == CLF_OP_PHI)
        count++;
    return count;
}

static const clf_instruction *phi_of(const clf_slice *slice, uint32_t block, uint32_t index) {
    return &slice->instructions[slice->blocks[block].first + index];
}

void clf_jump(clf_interpreter *run, const clf_path *path, uint32_t from, uint32_t to) {
    const clf_slice *slice = run->slice;
    uint32_t count = clf_phi_count(slice, to);
    clf_arrival *arrival =
        clf_solver_allocate(&run->solver, sizeof *arrival + count * sizeof *arrival->phis);
    if (!arrival)
        return;
    *arrival = (clf_arrival){run->arrivals[to], run->newest, to, *path};
    for (uint32_t i = 0; i < count; i++) {
        const clf_instruction *phi = phi_of(slice, to, i);
        const clf_incoming *incoming = &slice->incomings[phi->a], *end = incoming + phi->b;
        while (incoming < end && incoming->block != from)
            incoming++;
        run->solver.budget -= phi->b / 16;
        if (incoming == end)
            run->footprint->obstacle = "its slice is damaged";
        arrival->phis[i] = incoming < end ? run->values[incoming->value] : (clf_value){0};
    }
    run->arrivals[to] = run->newest = arrival;
}

/* A weight that is too small to divide is lost, so that the fork never counts as whole again. */
clf_path clf_fork(clf_interpreter *run, const clf_path *path, uint64_t sides) {
    clf_path side = *path, *fork = clf_solver_allocate(&run->solver, sizeof *fork);
    if (fork) {
        *fork = *path;
        side.fork = fork;
        side.fork_count++;
    }
    side.weight /= sides;
    return side;
}

void clf_branch(clf_interpreter *run, uint32_t from, const clf_instruction *branch) {
    clf_value flag = clf_read_bit(run, branch->a);
    const uint32_t targets[] = {branch->c, branch->b};
    clf_path sides[] = {run->path, run->path};
    bool is_taken[2];
    for (unsigned is_set = 0; is_set < 2; is_set++)
        is_taken[is_set] = clf_assume(run, &sides[is_set], &flag, is_set);
    bool parts = is_taken[0] && is_taken[1];
    clf_path path = parts ? clf_fork(run, &run->path, 2) : run->path;
    for (unsigned is_set = 0; is_set < 2; is_set++) {
        path.facts = sides[is_set].facts;
        if (parts) {
            path.is_exact = sides[is_set].is_exact;
            path.conditions = sides[is_set].conditions;
            path.weight += is_set && path.weight ? run->path.weight % 2 : 0;
        }
        if (is_taken[is_set])
            clf_jump(run, &path, from, targets[is_set]);
    }
}

static void leave_fork(clf_path *path) {
    path->fork = path->fork ? path->fork->fork : NULL;
    path->fork_count -= path->fork_count > 0;
}

/* All but the facts. */
static void add_path(clf_path *joined, clf_path other) {
    while (joined->fork != other.fork)
        leave_fork(joined->fork_count > other.fork_count || !other.fork ? joined : &other);
    joined->weight += other.weight;
    joined->stored &= other.stored;
    joined->is_exact = false;
}

static void join_paths(clf_interpreter *run, const clf_arrival *first) {
    clf_path path = first->path;
    for (const clf_arrival *other = first->next; other; other = other->next)
        add_path(&path, other->path);
    const clf_path *fork = path.fork;
    bool is_whole = fork && path.weight && path.weight == fork->weight;
    for (const clf_arrival *other = first->next; other; other = other->next)
        path.facts = is_whole && fork->facts == clf_facts_common(path.facts, other->path.facts)
                         ? fork->facts
                         : clf_facts_join(&run->solver, path.facts, other->path.facts);
    if (is_whole) {
        path.is_exact = fork->is_exact;
        path.conditions = fork->conditions;
        leave_fork(&path);
    }
    run->path = path;
    clf_solver_focus(&run->solver, path.facts);
    /* What every side has stored is sure now, whatever they branched on. */
    if (is_whole)
        clf_record_sure_stores(run, path.stored & ~fork->stored);
}

clf_arrival *clf_meet(clf_interpreter *run, uint32_t block) {
    clf_arrival *first = run->arrivals[block];
    run->arrivals[block] = NULL;
    if (!first)
        return NULL;
    join_paths(run, first);
    unsigned count = 0;
    for (const clf_arrival *arrival = first; arrival; arrival = arrival->next)
        count++;
    uint32_t phis = count > 1 ? clf_phi_count(run->slice, block) : 0;
    clf_option *options = phis ? clf_solver_allocate(&run->solver, count * sizeof *options) : NULL;
    for (uint32_t i = 0; options && i < phis; i++) {
        clf_option *option = options;
        for (const clf_arrival *arrival = first; arrival; arrival = arrival->next)
            *option++ = (clf_option){&arrival->phis[i], arrival->path.facts};
        first->phis[i] =
            clf_choose(run, options, count, clf_width_of(run, run->slice->blocks[block].first + i));
    }
    first->path = run->path;
    return first;
}
