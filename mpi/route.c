#include "route.h"

#include "errors.h"

#include <stdlib.h>

static const char unlike[] =
    "the ranks do not all give the same launch, on arrays of one shape and type";

typedef struct {
    clf_mpi *part;
    const clf_joint *joint;
    size_t steps, grain;
    size_t *cuts;  /* Each rank's first step, and then all the steps. */
    uint64_t hash; /* Of what every rank's steps touch, as this one sees it. */
} planner;

static size_t end_of(clf_interval range) {
    return range.first + range.count;
}

static clf_interval between(size_t first, size_t end) {
    return (clf_interval){first, end > first ? end - first : 0};
}

static clf_interval common(clf_interval a, clf_interval b) {
    return between(a.first > b.first ? a.first : b.first,
                   end_of(a) < end_of(b) ? end_of(a) : end_of(b));
}

static clf_interval steps_of(const planner *p, int rank) {
    return between(p->cuts[rank], p->cuts[rank + 1]);
}

/* Ranks differ in the work-groups that their devices take, so this is a multiple of every grain. */
static size_t common_grain(const planner *p) {
    clf_mpi_gather(p->part, (clf_mpi_report){.grain = clf_joint_grain(p->joint)});
    size_t grain = p->part->reports[0].grain;
    for (int rank = 1; rank < p->part->ranks; rank++)
        for (size_t last = grain; grain < p->steps && grain % p->part->reports[rank].grain;)
            grain += last;
    return grain < p->steps ? grain : p->steps;
}

/* Leaves in the reports what each rank holds of the array. Returns its size. */
static size_t gather_holdings(const planner *p, unsigned array, clf_error **error) {
    size_t bytes, next = 0;
    clf_mpi_report own;
    clf_joint_array(p->joint, array, &bytes, &own.held);
    clf_mpi_gather(p->part, own);
    bool in_order = true;
    for (int rank = 0; rank < p->part->ranks; rank++) {
        clf_interval *held = &p->part->reports[rank].held;
        in_order &= !held->count || held->first == next;
        held->first = next;
        next += held->count;
    }
    if (!in_order || next != bytes)
        clf_mpi_fail(error, CLF_ERROR_ARGUMENT,
                     "the ranks must hold each row of a spread array once, in their order");
    return bytes;
}

/* Steps follow the rows of an output, or else of the largest input. Returns whether there is one.
 */
static bool choose_lead(const planner *p, unsigned *lead) {
    size_t bytes, best = 0;
    for (unsigned array = 0; clf_joint_array(p->joint, array, &bytes, &(clf_interval){0});
         array++) {
        clf_interval pieces[CLF_MAX_INTERVALS];
        size_t rank = clf_joint_reach(p->joint, array, true, (clf_interval){0, p->steps}, pieces)
                          ? SIZE_MAX
                          : bytes;
        *lead = rank > best ? array : *lead;
        best = rank > best ? rank : best;
    }
    return best > 0;
}

static void cut_steps(const planner *p, bool has_lead, unsigned lead, clf_error **error) {
    size_t bytes = has_lead ? gather_holdings(p, lead, error) : 0;
    for (int rank = 1; rank < p->part->ranks; rank++) {
        long double before =
            bytes ? (long double)p->part->reports[rank].held.first / bytes : p->part->cuts[rank];
        p->cuts[rank] = clf_mpi_cut(before, p->steps, p->grain);
    }
    p->cuts[p->part->ranks] = p->steps;
}

typedef struct {
    clf_mpi_exchange *exchange;
    clf_mpi_move move;
    clf_error **error;
} mover;

static void add_move(void *user, const clf_byte_box *box) {
    mover *m = user;
    m->move.box = *box;
    clf_mpi_exchange_add(m->exchange, m->move, m->error);
}

/* Adds this rank's moves of what the steps of `worker` touch, to or from the ranks that hold it. */
static void add_moves(const planner *p, clf_mpi_exchange *exchange, unsigned array, bool writes,
                      int worker, clf_error **error) {
    const clf_mpi *part = p->part;
    bool works = worker == part->rank;
    for (int holder = works ? 0 : part->rank; holder <= (works ? part->ranks - 1 : part->rank);
         holder++) {
        mover m = {exchange, {array, works ? holder : worker, .sends = works == writes}, error};
        if (holder != worker)
            clf_joint_visit(p->joint, array, writes, steps_of(p, worker),
                            part->reports[holder].held, add_move, &m, error);
    }
}

static void add_array(planner *p, clf_mpi_route *route, unsigned array, clf_error **error) {
    gather_holdings(p, array, error);
    for (int worker = 0; worker < p->part->ranks; worker++) {
        for (int writes = 0; writes < 2; writes++) {
            clf_interval pieces[CLF_MAX_INTERVALS];
            unsigned count = clf_joint_reach(p->joint, array, writes, steps_of(p, worker), pieces);
            route->wraps |= worker == p->part->rank && count > 1;
            p->hash = clf_mpi_hash(p->hash + 1, pieces, count * sizeof *pieces);
            add_moves(p, writes ? &route->after : &route->before, array, writes, worker, error);
        }
    }
}

/* Whether grains `first` to `end` of the share read only what this rank holds. */
static bool is_local(const planner *p, clf_interval share, size_t first, size_t end) {
    clf_interval held, pieces[CLF_MAX_INTERVALS];
    clf_interval steps =
        common(share, between(share.first + first * p->grain, share.first + end * p->grain));
    for (unsigned array = 0; clf_joint_array(p->joint, array, &(size_t){0}, &held); array++)
        for (unsigned i = clf_joint_reach(p->joint, array, false, steps, pieces); i--;)
            if (common(pieces[i], held).count < pieces[i].count)
                return false;
    return true;
}

/* More steps never read less, so the middle grain is widened each way by bisection. */
static clf_interval find_middle(const planner *p, clf_interval share) {
    size_t grains = (share.count + p->grain - 1) / p->grain, first = grains / 2, end = first + 1;
    if (!grains || clf_joint_has_stream(p->joint) || !is_local(p, share, first, end))
        return (clf_interval){share.first, 0};
    for (size_t stride = (size_t)1 << 62; stride; stride /= 2) {
        if (stride <= first && is_local(p, share, first - stride, end))
            first -= stride;
        if (stride <= grains - end && is_local(p, share, first, end + stride))
            end += stride;
    }
    return common(share, between(share.first + first * p->grain, share.first + end * p->grain));
}

bool clf_mpi_route_find(clf_mpi_route *route, clf_mpi *part, const clf_joint *joint,
                        clf_error **error) {
    planner p = {part, joint, .steps = clf_joint_steps(joint),
                 .cuts = clf_mpi_allocate((size_t)part->ranks + 1, sizeof *p.cuts, error)};
    unsigned lead = 0;
    bool has_lead = choose_lead(&p, &lead);
    const size_t facts[] = {p.steps, has_lead, lead};
    bool ok = clf_mpi_all_alike(
        part->comm, clf_mpi_hash(clf_joint_mark(joint), facts, sizeof facts), unlike, error);
    if (ok && p.cuts) {
        p.grain = common_grain(&p);
        cut_steps(&p, has_lead, lead, error);
        for (unsigned array = 0; clf_joint_array(joint, array, &(size_t){0}, &(clf_interval){0});
             array++)
            add_array(&p, route, array, error);
        route->steps = steps_of(&p, part->rank);
        route->middle = find_middle(&p, route->steps);
        ok = clf_mpi_all_alike(part->comm, p.hash, unlike, error);
    }
    free(p.cuts);
    return ok;
}

void clf_mpi_route_clear(clf_mpi_route *route) {
    clf_mpi_exchange_clear(&route->before);
    clf_mpi_exchange_clear(&route->after);
}
