/* The workloads that run users' kernels. */
#include "library/graphs.h"
#include "library/workload.h"
#include "workloads.h"

#include <semaphore.h>

static void judge_graph_error(const graph *g, const clf_error *error) {
    assert_excused(error, (g->resident ? WRITES_RESIDENT : 0) | (g->pins ? IS_PINNED : 0));
}

/* A device that has failed is a last resort, so only pinned jobs soon bring it back into use. */
bool run_small_jobs(clf_fleet *fleet, uint64_t *seed) {
    graph g = {.seed = pick(seed, 0, UINT32_MAX), .jobs = 30, .on_error = judge_graph_error};
    g.threads = (unsigned)pick(seed, 1, 2);
    g.width = (size_t)16 << pick(seed, 0, 4);
    g.resident = 2 * (unsigned)pick(seed, 0, 2);
    g.pins = pick(seed, 0, 1);
    run_graph(fleet, &g);
    if (g.wrong)
        fail_msg("graph %zu had %zu wrong results", (size_t)g.seed, (size_t)g.wrong);
    return !g.refused;
}

bool run_halos_and_sums(clf_fleet *fleet, uint64_t *seed) {
    workload w = {.kept = pick_keeping(seed)};
    w.tile = pick(seed, 0, 1) ? pick(seed, 64, 1024) : 0;
    w.seed = pick(seed, 0, UINT32_MAX);
    run_workload_on(fleet, &w);
    return succeeded(w.error, w.kept == RESIDENT ? WRITES_RESIDENT : RISKS_NOTHING);
}

/* The shared fleet starts and closes only once. */
bool run_on_a_new_fleet(clf_fleet *fleet, uint64_t *seed) {
    clf_fleet *own = open_without_faults();
    bool is_clean = run_halos_and_sums(own, seed);
    clf_fleet_release(own);
    return is_clean;
}

/* Each job's callback submits the next, so only one thread has this at a time. */
typedef struct {
    clf_launch *launch;
    size_t legs, cancelled_leg, ended;
    unsigned risks;
    bool has_failed;
    sem_t finished;
} relay;

static clf_job_callback end_leg;

static void start_leg(relay *r) {
    clf_error *error = NULL;
    clf_job *job = clf_submit(r->launch, &error);
    if (r->ended == r->cancelled_leg) {
        r->risks |= WAS_CANCELLED;
        clf_job_cancel(job);
    }
    clf_job_on_end(job, end_leg, r, &error);
    clf_job_release(job);
    assert_no_error(error);
}

static void end_leg(void *user, const clf_error *error) {
    relay *r = user;
    r->has_failed = error;
    if (error)
        assert_excused(error, r->risks);
    if (error || ++r->ended == r->legs)
        sem_post(&r->finished);
    else
        start_leg(r);
}

bool run_relay(clf_fleet *fleet, uint64_t *seed) {
    size_t items = 64 * pick(seed, 1, 64);
    bool is_resident = pick(seed, 0, 1);
    clf_error *error = NULL;
    clf_array *array =
        (is_resident ? clf_array_resident : clf_array_new)(fleet, CLF_I32, 1, &items, &error);
    assert_no_error(error);
    relay r = {launch_increment(fleet, array, items), .legs = pick(seed, 1, 12),
               .risks = is_resident ? WRITES_RESIDENT : RISKS_NOTHING};
    r.cancelled_leg = pick(seed, 0, 30);
    assert_int_equal(sem_init(&r.finished, 0, 0), 0);
    start_leg(&r);
    assert_int_equal(sem_wait(&r.finished), 0);
    const int32_t *values = clf_array_read(array, &error);
    assert_false(r.has_failed && values);
    for (size_t i = 0; values && i < items; i++)
        assert_int_equal(values[i], r.legs);
    sem_destroy(&r.finished);
    clf_launch_release(r.launch);
    clf_array_release(array);
    return succeeded(error, r.risks);
}
