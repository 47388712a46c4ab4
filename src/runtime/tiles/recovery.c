#include "runtime/tiles/recovery.h"

#include "base/clock.h"
#include "base/error.h"
#include "runtime/log.h"

static void warn(clf_job *job, const clf_error *error, const char *remedy) {
    clf_fleet_unlock(job->fleet);
    clf_fleet_warn(job->fleet, "%s; %s", clf_error_message(error), remedy);
    pthread_mutex_lock(&job->fleet->lock);
}

static void check_memory(clf_job *job, bool ok) {
    clf_allocated(ok ? job : NULL, &job->error);
}

static void count_failure(clf_job *job, unsigned device, clf_error *error) {
    job->devices[device].failures++;
    clf_error_release(job->setback);
    job->setback = NULL;
    clf_error_share(&job->setback, error);
}

/* Returns whether the job goes on. A refusal says less than an earlier failure does. */
static bool retire(clf_job *job, unsigned device, clf_error *error) {
    job->devices[device].participant.state = CLF_PARTICIPANT_OUT;
    check_memory(job, clf_schedule_give_up_share(&job->schedule, device));
    if (!clf_schedule_has_devices(&job->schedule) && job->schedule.left)
        clf_error_share(&job->error, job->setback ? job->setback : error);
    return !job->error;
}

static void lose(clf_job *job, unsigned device, clf_error *error) {
    if (retire(job, device, error))
        warn(job, error, "its work goes to the other devices");
}

void clf_recover_start(clf_job *job, clf_device *device, clf_error *error, bool is_current) {
    CLF_ASSERT_HELD(&job->fleet->lock);
    if (job->state != CLF_JOB_RUNNING || !is_current) {
        if (clf_error_device(error) >= 0 && !job->error)
            warn(job, error, "the job was done without it");
    } else if (clf_error_device(error) < 0) {
        retire(job, device->index, error);
    } else {
        count_failure(job, device->index, error);
        lose(job, device->index, error);
    }
    clf_error_release(error);
}

/* The slabs may be what it has no room for, so the rest of a share is run from the host. */
static bool shrink(clf_job *job, unsigned device, clf_range steps) {
    if (job->schedule.division != CLF_ANCHORED)
        return clf_schedule_shrink(&job->schedule, device, clf_range_size(steps));
    check_memory(job, clf_schedule_give_up_share(&job->schedule, device));
    return true;
}

void clf_recover_tile(clf_tile *tile, clf_error *error) {
    CLF_ASSERT_HELD(&tile->job->fleet->lock);
    clf_job *job = tile->job;
    unsigned device = tile->device->index;
    clf_range steps = tile->steps;
    clf_job_device *per_device = &job->devices[device];
    bool is_devices = clf_error_device(error) >= 0;
    bool is_out = job->devices[device].participant.state == CLF_PARTICIPANT_OUT;
    if (is_devices)
        count_failure(job, device, error);
    if (is_devices && !is_out && clf_error_code(error) != CLF_ERROR_MEMORY)
        clf_status_fail(&job->fleet->statuses[device], clf_now());
    if (!is_devices || tile->has_lost_data)
        clf_error_share(&job->error, error);
    check_memory(job, clf_schedule_give_back(&job->schedule, device, steps));
    tile->next = job->io.failed;
    job->io.failed = tile;

    if (job->error || is_out) {
        /* It has been told of, but this tile may be all that was left. */
        retire(job, device, error);
    } else if (clf_error_code(error) != CLF_ERROR_MEMORY || !shrink(job, device, steps)) {
        lose(job, device, error);
    } else if (!per_device->shrunk) {
        per_device->shrunk = true;
        warn(job, error, "it goes on with smaller tiles");
    }
    clf_error_release(error);
}
