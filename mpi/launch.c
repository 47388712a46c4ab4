/* Running a joint's rounds. After an error a rank skips its work but none of its messages, until
 * the ranks next agree, and there all stop. */
#include "errors.h"
#include "merge.h"
#include "route.h"

#include <stdlib.h>

/* Rows that arrive this soon are waited for, since the share then runs as one job and not three. */
#define BRIEF_SECONDS 100e-6

/* While a job runs, MPI is polled this often. Waiting in MPI would spin on the job's core. */
#define POLL_SECONDS 200e-6

static const char unlike[] = "the ranks do not all run the same reduction";

struct clf_mpi_launch {
    clf_mpi *part;
    clf_joint *joint;
    clf_mpi_route route; /* Of the first round. */
    double usage[CLF_MPI_AGREE_SECONDS + 1];
    double charged_at;
};

clf_mpi_launch *clf_mpi_prepare(clf_mpi *part, const clf_launch *launch, clf_error **error) {
    CLF_MPI_NEED_ERROR(error);
    if (!clf_mpi_given(part, "part", error))
        return NULL;
    clf_mpi_launch *made = clf_mpi_allocate(1, sizeof *made, error);
    clf_joint *joint = *error ? NULL : clf_joint_new(part->fleet, launch, error);
    clf_mpi_route route = {0};
    if (clf_mpi_route_find(&route, part, joint, error) && made) {
        part->references++;
        *made = (clf_mpi_launch){part, joint, .route = route};
        return made;
    }
    clf_mpi_route_clear(&route);
    clf_joint_release(joint);
    free(made);
    return NULL;
}

/* Puts the time since the last call down to `measure`. */
static void charge(clf_mpi_launch *launch, clf_mpi_measure measure) {
    double now = MPI_Wtime();
    launch->usage[measure] += now - launch->charged_at;
    launch->charged_at = now;
}

static clf_job *submit(clf_mpi_launch *launch, size_t first, size_t end, clf_error **error) {
    if (first == end || *error)
        return NULL;
    launch->usage[CLF_MPI_STEPS] += (double)(end - first);
    return clf_joint_submit(launch->joint, (clf_interval){first, end - first}, error);
}

static void begin_exchange(clf_mpi_launch *launch, clf_mpi_exchange *exchange, bool has_data,
                           clf_error **error) {
    launch->usage[CLF_MPI_BYTES_SENT] += (double)clf_mpi_exchange_begin(
        exchange, launch->joint, launch->part->comm, has_data, error);
}

/* Returns false if rows that it needs did not come. */
static bool submit_share(clf_mpi_launch *launch, clf_mpi_route *route, clf_error **error) {
    size_t first = route->steps.first, end = first + route->steps.count;
    size_t gap = end, past_gap = end;
    begin_exchange(launch, &route->before, true, error);
    for (double until = MPI_Wtime() + BRIEF_SECONDS;
         !clf_mpi_exchange_poll(&route->before) && MPI_Wtime() < until;)
        continue;
    charge(launch, CLF_MPI_HALO_SECONDS);
    if ((!route->before.is_over || route->wraps) && route->middle.count) {
        gap = route->middle.first;
        past_gap = gap + route->middle.count;
        clf_job *early = submit(launch, gap, past_gap, error);
        launch->usage[CLF_MPI_EARLY_STEPS] +=
            early && !route->before.is_over ? (double)route->middle.count : 0;
        while (!clf_mpi_exchange_poll(&route->before) && !clf_job_wait_for(early, POLL_SECONDS))
            continue;
        clf_job_release(early);
        charge(launch, CLF_MPI_JOB_SECONDS);
    }
    bool has_rows = clf_mpi_exchange_end(&route->before);
    charge(launch, CLF_MPI_HALO_SECONDS);
    if (has_rows) {
        clf_job_release(submit(launch, first, gap, error));
        clf_job_release(submit(launch, past_gap, end, error));
    }
    return has_rows;
}

static bool run_round(clf_mpi_launch *launch, clf_mpi_route *route, bool *has_more,
                      clf_error **error) {
    const clf_mpi *part = launch->part;
    const void *partial = NULL;
    size_t bytes = 0;
    bool has_rows = submit_share(launch, route, error);
    if (has_rows && !*error)
        clf_joint_take(launch->joint, &partial, &bytes, error);
    charge(launch, CLF_MPI_JOB_SECONDS);
    begin_exchange(launch, &route->after, has_rows, error);
    clf_mpi_exchange_end(&route->after);
    charge(launch, CLF_MPI_HALO_SECONDS);
    if (!clf_mpi_all_alike(part->comm, bytes > 0, unlike, error))
        return false;
    /* With nothing to add up, ending the round can't fail. */
    if (!bytes)
        return clf_joint_next(launch->joint, has_more, error);
    if (!clf_mpi_merge(part, launch->joint, partial, bytes, error))
        return false;
    clf_joint_next(launch->joint, has_more, error);
    return clf_mpi_all_alike(part->comm, *has_more, unlike, error);
}

bool clf_mpi_run(clf_mpi_launch *launch, clf_error **error) {
    CLF_MPI_NEED_ERROR(error);
    if (!clf_mpi_given(launch, "launch", error))
        return false;
    launch->charged_at = MPI_Wtime();
    clf_joint_start(launch->joint, error);
    bool has_more, ok = run_round(launch, &launch->route, &has_more, error);
    while (ok && has_more) {
        clf_mpi_route route = {0};
        ok = clf_mpi_route_find(&route, launch->part, launch->joint, error);
        charge(launch, CLF_MPI_AGREE_SECONDS);
        ok = ok && run_round(launch, &route, &has_more, error);
        clf_mpi_route_clear(&route);
    }
    charge(launch, CLF_MPI_AGREE_SECONDS);
    if (!ok)
        clf_joint_fail(launch->joint, *error);
    return ok;
}

clf_summary *clf_mpi_summary(const clf_mpi_launch *launch, clf_error **error) {
    return clf_mpi_given(launch, "launch", error) ? clf_joint_summary(launch->joint, error) : NULL;
}

clf_table *clf_mpi_table(const clf_mpi_launch *launch, clf_error **error) {
    return clf_mpi_given(launch, "launch", error) ? clf_joint_table(launch->joint, error) : NULL;
}

double clf_mpi_usage(const clf_mpi_launch *launch, clf_mpi_measure measure) {
    return launch && (unsigned)measure <= CLF_MPI_AGREE_SECONDS ? launch->usage[measure] : 0;
}

void clf_mpi_launch_release(clf_mpi_launch *launch) {
    if (!launch)
        return;
    clf_mpi_route_clear(&launch->route);
    clf_joint_release(launch->joint);
    clf_mpi_release(launch->part);
    free(launch);
}
