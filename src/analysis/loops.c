#include "analysis/loops.h"

#include "analysis/blocks.h"
#include "analysis/induction.h"
#include "analysis/paths.h"

#include <string.h>

/* A loop that may repeat so often counts as having no end. */
#define ENDLESS ((int64_t)1 << 40)

/* A loop whose variables are not affine is run round by round: for as long as they are constants,
 * as when a stride halves, or if it is short. A few rounds are tried of any that does not depend on
 * data, such as one that reflects an index at a border. */
#define MOST_UNROLLED 66
#define SHORT_LOOP 16
#define FEW_ROUNDS 3

#define MOST_NARROWINGS 2

typedef struct {
    uint32_t header, phi_count;
    const clf_arrival *entry;
    clf_induction *variables;
    clf_value *values; /* Of the phis, in the round that is run. */
    clf_symbol counter;
    int64_t repeats; /* The most times that it jumps back. */

    /* As they were when it was entered. */
    clf_footprint footprint;
    clf_arrival *newest;
    unsigned store_count, seam_count;
} loop;

/* Forgets all that the loop has done. */
static void take_back(clf_interpreter *run, const loop *l) {
    for (; run->newest != l->newest; run->newest = run->newest->older)
        if (run->arrivals[run->newest->block] == run->newest)
            run->arrivals[run->newest->block] = run->newest->next;
    clf_footprint *footprint = run->footprint, restored = l->footprint;
    restored.touches = footprint->touches;
    restored.sure_writes = footprint->sure_writes;
    restored.obstacle = footprint->obstacle;
    *footprint = restored;
    run->store_count = l->store_count;
    run->seam_count = l->seam_count;
    run->path = l->entry->path;
    clf_solver_focus(&run->solver, run->path.facts);
}

/* Whether every work-item that enters jumps back just as often, so that the counter is free. */
static bool is_uniform(const clf_interpreter *run, const loop *l, const clf_arrival *back) {
    bool uniform =
        back && back->path.is_exact && run->solver.symbols[l->counter].high == l->repeats - 1;
    for (const clf_fact *fact = uniform ? back->path.conditions : NULL;
         uniform && fact && fact != l->entry->path.conditions; fact = fact->next)
        uniform = fact->form.count == 1 && clf_form_factor(&fact->form, l->counter) > 0;
    return uniform;
}

static void forget_certainties(clf_interpreter *run, const loop *l) {
    clf_footprint *footprint = run->footprint;
    footprint->sure_count = l->footprint.sure_count;
    footprint->local.sure = l->footprint.local.sure;
    for (size_t i = l->footprint.touch_count; i < footprint->touch_count; i++)
        footprint->touches[i].is_certain = false;
}

/* All who enter a loop leave it, so its exits together are a fork of the path that entered. */
static void share_out_exits(clf_interpreter *run, const loop *l) {
    const clf_range blocks = {l->header, run->slice->blocks[l->header].loop_end};
    uint64_t count = 0;
    for (const clf_arrival *exit = run->newest; exit != l->newest; exit = exit->older)
        count += exit->block < blocks.begin || exit->block >= blocks.end;
    clf_path side = clf_fork(run, &l->entry->path, clf_max(count, 1));
    uint64_t spare = side.weight ? l->entry->path.weight - count * side.weight : 0;
    side.is_exact = false;
    for (clf_arrival *exit = run->newest; exit != l->newest; exit = exit->older) {
        run->solver.budget--;
        if (exit->block >= blocks.begin && exit->block < blocks.end)
            continue;
        side.facts = exit->path.facts;
        exit->path = side;
        exit->path.weight += spare;
        spare = 0;
    }
    run->store_count = l->store_count;
}

/* Returns whether the guesses held. If not, they are widened. */
static bool check_variables(clf_interpreter *run, const loop *l, const clf_arrival *back) {
    bool hold = true;
    for (uint32_t i = 0; back && i < l->phi_count; i++)
        hold &= clf_induction_check(run, &l->variables[i], &l->values[i], &back->phis[i],
                                    l->entry->path.facts);
    return hold;
}

/* The counter's bound at the end of a round says how often the loop can jump back. */
static int64_t find_repeats(clf_interpreter *run, const loop *l, const clf_arrival *back) {
    clf_form counter = clf_form_symbol(l->counter);
    clf_wide most = back ? clf_tight_most(&run->solver, &counter) + 1 : 0;
    return (int64_t)clf_wide_min(clf_wide_max(most, 0), ENDLESS);
}

static void make_endless(clf_interpreter *run, loop *l) {
    l->repeats = ENDLESS;
    for (uint32_t i = 0; i < l->phi_count; i++)
        clf_induction_drop_steps(run, &l->variables[i], l->entry->path.facts);
}

static bool narrow(clf_interpreter *run, loop *l, const clf_arrival *back, int64_t repeats) {
    bool is_narrower = repeats < l->repeats;
    l->repeats = is_narrower ? repeats : l->repeats;
    for (uint32_t i = 0; back && i < l->phi_count; i++)
        is_narrower |=
            clf_induction_narrow(run, &l->variables[i], &back->phis[i], l->entry->path.facts);
    return is_narrower;
}

static bool is_worth_unrolling(const loop *l, const clf_value *values, unsigned round) {
    bool is_worth = false;
    for (uint32_t i = 0; i < l->phi_count; i++) {
        const clf_induction *variable = &l->variables[i];
        if (!clf_induction_is_affine(variable))
            is_worth |= (variable->is_constant && !values[i].form.count) ||
                        ((l->repeats <= SHORT_LOOP || round < FEW_ROUNDS) && !variable->is_opaque);
    }
    return is_worth;
}

/* NOLINTBEGIN(misc-no-recursion): each level is a loop, and CLF_MAX_LOOP_DEPTH bounds those. */
static void run_blocks(clf_interpreter *run, uint32_t first, uint32_t end);

/* Runs one round on the interpreter's path. Returns the path that jumps back, in focus, or NULL. */
static const clf_arrival *run_round(clf_interpreter *run, const loop *l, const clf_value *values) {
    run->path.fork = NULL;
    run->path.fork_count = 0;
    run->path.weight = CLF_FULL_WEIGHT;
    clf_run_block(run, l->header, values);
    run_blocks(run, l->header + 1, run->slice->blocks[l->header].loop_end);
    const clf_arrival *back = clf_meet(run, l->header);
    clf_add_rounds(run, 1);
    return clf_has_stopped(run) ? NULL : back;
}

/* Runs a round that stands for all, by the guesses. If `guesses`, the counter has no bound yet. */
static const clf_arrival *run_any_round(clf_interpreter *run, loop *l, bool guesses) {
    take_back(run, l);
    l->counter = clf_symbol_new(&run->solver, (clf_bounds){0, l->repeats}, CLF_SYMBOL_FREE);
    if (clf_has_stopped(run))
        return NULL;
    run->solver.symbols[l->counter].dimension = 4;
    run->guessing = guesses ? l->counter : run->guessing;
    for (uint32_t i = 0; i < l->phi_count; i++)
        l->values[i] = clf_induction_value(run, &l->variables[i], l->counter);
    const clf_arrival *back = run_round(run, l, l->values);
    run->solver.symbols[l->counter].kind = CLF_SYMBOL_DERIVED;
    return back;
}

/* If it fails, its seams are kept, since it may succeed in a smaller zone. */
static bool unroll(clf_interpreter *run, loop *l) {
    take_back(run, l);
    const clf_arrival *back = l->entry;
    for (unsigned round = 0;
         back && round < MOST_UNROLLED && is_worth_unrolling(l, back->phis, round); round++) {
        back = run_round(run, l, back->phis);
        l->seam_count = round ? l->seam_count : run->seam_count;
    }
    return !back;
}

static void settle(clf_interpreter *run, loop *l) {
    const clf_arrival *back = NULL;
    if (l->repeats == ENDLESS)
        make_endless(run, l);
    for (unsigned narrowings = 0; !clf_has_stopped(run);) {
        back = run_any_round(run, l, false);
        if (!check_variables(run, l, back))
            continue;
        int64_t repeats = find_repeats(run, l, back);
        if (repeats > l->repeats || (repeats == ENDLESS && l->repeats < ENDLESS))
            make_endless(run, l);
        else if (narrowings++ >= MOST_NARROWINGS || !narrow(run, l, back, repeats))
            break;
    }
    if (l->repeats && !is_uniform(run, l, back))
        forget_certainties(run, l);
    clf_wide each = run->footprint->rounds - l->footprint.rounds;
    clf_add_rounds(run, l->repeats < ENDLESS ? each * l->repeats : UINT64_MAX);
}

/* The first round suggests the steps, and a round with those suggests the number of repeats. */
static void repeat(clf_interpreter *run, loop *l, const clf_arrival *back) {
    l->variables = clf_solver_allocate(&run->solver, l->phi_count * sizeof *l->variables);
    l->values = clf_solver_allocate(&run->solver, l->phi_count * sizeof *l->values);
    if (!l->variables || !l->values)
        return;
    for (uint32_t i = 0; i < l->phi_count; i++) {
        l->variables[i] =
            (clf_induction){&l->entry->phis[i],
                            .width = clf_width_of(run, run->slice->blocks[l->header].first + i)};
        clf_induction_guess(run, &l->variables[i], &back->phis[i], l->entry->path.facts);
    }
    clf_symbol guessing = run->guessing;
    l->repeats = ENDLESS;
    back = run_any_round(run, l, true);
    run->guessing = guessing;
    check_variables(run, l, back);
    l->repeats = find_repeats(run, l, back);
    if (!unroll(run, l))
        settle(run, l);
}

static void run_loop(clf_interpreter *run, uint32_t header, const clf_arrival *entry) {
    loop l = {header,
              clf_phi_count(run->slice, header),
              entry,
              .footprint = *run->footprint,
              .newest = run->newest,
              .store_count = run->store_count,
              .seam_count = run->seam_count};
    const clf_arrival *back = run_round(run, &l, entry->phis);
    if (back)
        repeat(run, &l, back);
    share_out_exits(run, &l);
}

static void run_blocks(clf_interpreter *run, uint32_t first, uint32_t end) {
    for (uint32_t block = first; block < end && !clf_has_stopped(run);) {
        uint32_t loop_end = run->slice->blocks[block].loop_end;
        const clf_arrival *entry = clf_meet(run, block);
        run->solver.budget--;
        if (entry && loop_end)
            run_loop(run, block, entry);
        else if (entry)
            clf_run_block(run, block, entry->phis);
        block = loop_end ? loop_end : block + 1;
    }
}
/* NOLINTEND(misc-no-recursion) */

void clf_run_slice(clf_interpreter *run) {
    const clf_slice *slice = run->slice;
    memset(run->arrivals, 0, (slice->block_count + 1) * sizeof(clf_arrival *));
    memset(run->values, 0, slice->instruction_count * sizeof *run->values);
    run->solver.budget -= slice->instruction_count / 8;
    run->newest = NULL;
    run->store_count = 0;
    run->guessing = 0;
    clf_jump(run, &(clf_path){.is_exact = true, .weight = CLF_FULL_WEIGHT}, 0, 0);
    run_blocks(run, 0, slice->block_count);
    if (!clf_has_stopped(run))
        clf_meet(run, slice->block_count);
}
