#include "runtime/tiles/recovery.h"

#include "base/clock.h"
#include "base/error.h"
#include "runtime/log.h"

#define TO_OTHERS "its work goes to the other devices"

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
    clf_error_release(job->device_error);
    job->device_error = NULL;
    clf_error_share(&job->device_error, error);
}

/* Returns whether the job goes on, which a move of bytes can do on the host. A refusal says less
 * than an earlier failure does. */
static bool retire(clf_job *job, unsigned device, clf_error *error) {
    job->devices[device].participant.state = CLF_PARTICIPANT_OUT;
    check_memory(job, clf_schedule_give_up_share(&job->schedule, device));
    if (!clf_schedule_has_devices(&job->schedule) && job->schedule.left && !job->task->run_on_host)
        clf_error_share(&job->error, job->device_error ? job->device_error : error);
    return !job->error;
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
        if (retire(job, device->index, error))
            warn(job, error, TO_OTHERS);
    }
}

/* The slabs may be what it has no room for, so the rest of a share is run from the host. */
static bool shrink(clf_job *job, unsigned device, clf_range steps) {
    if (job->schedule.division != CLF_ANCHORED)
        return clf_schedule_shrink(&job->schedule, device, clf_range_size(steps));
    check_memory(job, clf_schedule_give_up_share(&job->schedule, device));
    return true;
}

static bool is_lack_of_memory(const clf_error *error) {
    return clf_error_code(error) == CLF_ERROR_MEMORY;
}

/* The next two return the remedy that the user is to be told of, or NULL. */

static const char *reschedule(const clf_tile *tile, clf_error *error) {
    clf_job *job = tile->job;
    unsigned device = tile->device->index;
    clf_job_device *per_device = &job->devices[device];
    if (clf_error_device(error) < 0 || tile->has_lost_data)
        clf_error_share(&job->error, error);
    check_memory(job, clf_schedule_give_back(&job->schedule, device, tile->steps));
    /* A device that is already out is retired again, since this tile may be all that was left. */
    if (job->error || per_device->participant.state == CLF_PARTICIPANT_OUT ||
        !is_lack_of_memory(error) || !shrink(job, device, tile->steps))
        return retire(job, device, error) ? TO_OTHERS : NULL;
    bool was_told = per_device->shrunk;
    per_device->shrunk = true;
    return was_told ? NULL : "it goes on with smaller tiles";
}

/* With no other device, the job's next placing fails, and reports the error itself. */
static const char *place_anew(const clf_tile *tile, const clf_error *error) {
    clf_job *job = tile->job;
    job->devices[tile->device->index].refused = !is_lack_of_memory(error);
    if (is_lack_of_memory(error))
        return "the job is tried again";
    for (unsigned i = 0; job->device == CLF_ANY_DEVICE && i < job->fleet->device_count; i++)
        if (i != tile->device->index && job->fleet->devices[i].selected)
            return TO_OTHERS;
    return NULL;
}

void clf_recover_tile(const clf_tile *tile, clf_error *error, bool is_repeat) {
    clf_job *job = tile->job;
    CLF_ASSERT_HELD(&job->fleet->lock);
    bool is_devices = clf_error_device(error) >= 0;
    if (is_devices)
        count_failure(job, tile->device->index, error);
    if (is_devices && !is_repeat && !is_lack_of_memory(error))
        clf_status_fail(&job->fleet->statuses[tile->device->index], clf_now());
    const char *remedy =
        job->state == CLF_JOB_RUNNING ? reschedule(tile, error) : place_anew(tile, error);
    if (remedy && !is_repeat)
        warn(job, error, remedy);
}
