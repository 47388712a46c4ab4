#include "runtime/placing/device_choice.h"

#include "base/clock.h"
#include "plan/device_set.h"
#include "plan/forecast.h"
#include "plan/resident_shares.h"
#include "runtime/log.h"
#include "runtime/placing/backlog.h"
#include "runtime/placing/locality.h"
#include "runtime/placing/model.h"

#include <inttypes.h>
#include <stdio.h>

/* Bytes a second, of the best links and memories. Guesses are hopeful, so that devices get tried.
 */
#define BEST_LINK 150e9

/* With nothing known of its kind, a job of so few work-items or elements starts on one device,
 * since sharing it would cost more than running it. */
#define SMALL_WORK 4096

/* Times vary, so a device set that has proved itself is overdue only after this multiple of its
 * own. */
#define PROVEN_PATIENCE 1.5

static bool is_last_resort(const clf_job *job, unsigned device, double now) {
    const clf_device_status *status = &job->fleet->statuses[device];
    return now < status->last_resort_until ||
           clf_status_warmth(status, job->task->family) == CLF_UNBUILDABLE;
}

/* Puts every device that may have the job in reserve. Returns whether there is one. */
static bool list_participants(clf_job *job, bool resident, double now) {
    clf_participant *const *participants = job->schedule.participants;
    bool has_sound = false, has_any = false;
    for (unsigned i = 0; i < job->fleet->device_count; i++) {
        const clf_device *device = &job->fleet->devices[i];
        clf_participant *participant = participants[i];
        *participant = (clf_participant){0};
        if (!device->selected || job->devices[i].refused || !clf_task_allows(job->task, device) ||
            (job->device != CLF_ANY_DEVICE && job->device != (int)i))
            continue;
        double bytes = clf_task_bytes(job->task, resident && !device->traits.shares_memory);
        participant->state = CLF_PARTICIPANT_RESERVE;
        participant->nominal = (clf_nominal){clf_traits_peak(&device->traits), bytes / BEST_LINK};
        participant->last_resort = is_last_resort(job, i, now);
        participant->on_host = device->traits.kind == CLF_DEVICE_CPU;
        participant->is_gpu = device->traits.kind == CLF_DEVICE_GPU;
        clf_model_of_device(job, i);
        has_sound |= !participant->last_resort;
        has_any = true;
    }
    for (unsigned i = 0; i < job->fleet->device_count; i++)
        participants[i]->prospects.eligible = participants[i]->state == CLF_PARTICIPANT_RESERVE &&
                                              !(has_sound && participants[i]->last_resort);
    return has_any;
}

/* For the static schedule. Every device takes part, unless there are too few tiles to go round, and
 * then the slowest stay in reserve. */
static void choose_all(clf_job *job, size_t most) {
    clf_participant *const *participants = job->schedule.participants;
    unsigned count = job->fleet->device_count;
    bool is_stored = !job->schedule.fixed_steps;
    for (unsigned i = 0; i < count; i++)
        is_stored &= !participants[i]->prospects.eligible || participants[i]->prospects.busy.runs;
    for (unsigned i = 0; i < count; i++)
        if (participants[i]->prospects.eligible)
            participants[i]->weight = is_stored ? 1 / participants[i]->prospects.busy.seconds
                                                : clf_traits_speed(&job->fleet->devices[i].traits);
    for (unsigned i = 0; i < count; i++) {
        double own = participants[i]->weight;
        size_t faster = 0;
        for (unsigned j = 0; j < count; j++)
            faster += j < i ? participants[j]->weight >= own : participants[j]->weight > own;
        clf_participant_choose(participants[i], faster < most);
    }
}

/* Delays each device by its backlog. Returns whether any has one. */
static bool add_backlogs(clf_job *job) {
    bool has_any = false;
    for (unsigned i = 0; i < job->fleet->device_count; i++) {
        clf_prospects *prospects = &job->schedule.participants[i]->prospects;
        prospects->delay = prospects->eligible ? clf_backlog_seconds(job->fleet, i) : 0;
        has_any |= prospects->delay > 0;
    }
    return has_any;
}

static size_t most_devices(const clf_job *job) {
    bool may_share = !job->schedule.adapts || job->task->work > SMALL_WORK;
    for (unsigned i = 0; i < job->fleet->device_count; i++)
        may_share |= job->schedule.participants[i]->prospects.busy.runs > 0;
    return may_share ? clf_divide_up(job->schedule.steps, clf_smallest_share(&job->schedule)) : 1;
}

/* Returns the job's time to expect, or 0 if nothing is known. */
static double choose_adaptively(clf_job *job, size_t most, bool resident, int leader,
                                bool has_company) {
    clf_schedule *schedule = &job->schedule;
    /* The job stays with its leader as it would with its data. */
    if (leader != CLF_ANY_DEVICE)
        schedule->participants[leader]->weight = 1;
    if (resident)
        return clf_choose_by_locality(job, most, leader != CLF_ANY_DEVICE);
    /* A device set's times are from jobs that ran alone, so among other jobs only each device's own
     * time counts. That is how resident arrays are placed, but here there is nothing to move. */
    if (has_company)
        return clf_resident_shares_choose(schedule, most, 0, &(double){0});
    double promised = clf_device_set_propose(schedule, most);
    return clf_device_set_decide(schedule, promised,
                                 clf_model_recall(job, clf_model_device_set(job)));
}

/* Whether a device in reserve is to be started beside this job, for the sake of later ones. */
static bool is_worth_warming(const clf_job *job, unsigned device, double seconds, double now) {
    const clf_participant *participant = job->schedule.participants[device];
    return clf_status_warmth(&job->fleet->statuses[device], job->task->family) == CLF_COLD &&
           clf_device_set_misses(participant, seconds) &&
           clf_forecast_has_earned_start(now - job->fleet->first_job_at, participant->start);
}

static const char *basis_of(const clf_job *job, bool resident, bool has_company, bool is_proven,
                            double seconds) {
    if (job->device != CLF_ANY_DEVICE)
        return job->task->run_on_host ? "its bytes are kept there" : "it is pinned there";
    if (!job->schedule.adapts)
        return "its schedule is static, or its tiles are of a fixed size";
    if (resident)
        return "that is the best place for its resident arrays";
    if (has_company)
        return "that should end it soonest, beside the other jobs";
    if (seconds <= 0)
        return "no job of its kind has been timed, and that is soonest ready";
    return is_proven ? "of the times of earlier jobs of its kind"
                     : "that has not been timed enough on jobs of its kind";
}

static const char *role_of(const clf_job *job, unsigned device) {
    const clf_participant *participant = job->schedule.participants[device];
    if (participant->state == CLF_PARTICIPANT_OUT)
        return job->devices[device].refused || job->device == CLF_ANY_DEVICE
                   ? "can't run it"
                   : "is not the one that it is pinned to";
    if (participant->state != CLF_PARTICIPANT_RESERVE)
        return "starts on it";
    return participant->last_resort ? "is a last resort, having failed" : "is in reserve";
}

static void log_choice(const clf_job *job, const char *basis) {
    clf_fleet *fleet = job->fleet;
    char list[CLF_MAX_DEVICES * sizeof ", 255"] = "";
    unsigned chosen = 0;
    for (unsigned i = 0, used = 0; i < fleet->device_count; i++)
        if (clf_participant_is_active(job->schedule.participants[i]))
            used += (unsigned)sprintf(list + used, chosen++ ? ", %u" : "%u", i);
    CLF_LOG(fleet, CLF_LOG_INFO, "job %" PRIu64 ", of %zu steps, starts on device%s %s, because %s",
            job->number, job->schedule.steps, chosen > 1 ? "s" : "", list, basis);
    for (unsigned i = 0; i < fleet->device_count; i++) {
        const clf_participant *participant = job->schedule.participants[i];
        if (fleet->devices[i].selected)
            CLF_LOG(fleet, CLF_LOG_DEBUG,
                    "job %" PRIu64 ": device %u (%s) %s; it should be ready in %.3g s and take "
                    "%.3g s alone, from %u timed runs",
                    job->number, i, fleet->devices[i].name, role_of(job, i),
                    clf_participant_wait(participant), clf_participant_expected(participant),
                    participant->prospects.busy.all_runs);
    }
}

bool clf_choose_devices(clf_job *job, bool resident, int leader) {
    clf_schedule *schedule = &job->schedule;
    double now = clf_now(), seconds = 0;
    clf_model_open(job);
    if (!list_participants(job, resident, now))
        return false;
    size_t most = most_devices(job);
    /* A job must wait for its leader wherever it goes, so backlogs then make no difference. */
    bool has_company = leader != CLF_ANY_DEVICE || add_backlogs(job);
    if (schedule->adapts)
        seconds = choose_adaptively(job, most, resident, leader, has_company);
    else
        choose_all(job, most);
    if (!schedule->adapts && resident && !schedule->fixed_steps)
        clf_keep_locality(job);

    job->model.placement = !has_company;
    job->model.device_set = clf_model_device_set(job);
    bool is_proven = resident || has_company ||
                     clf_model_recall(job, job->model.device_set).runs >= CLF_LEAST_RUNS;
    schedule->patience = (is_proven ? PROVEN_PATIENCE : 1) * seconds + CLF_LEAST_PATIENCE;
    for (unsigned i = 0; i < schedule->device_count; i++) {
        clf_participant *participant = schedule->participants[i];
        const clf_estimate *busy = &participant->prospects.busy;
        if (busy->runs >= CLF_LEAST_RUNS)
            participant->pace.prior = busy->seconds / (double)schedule->steps;
        participant->trusted =
            clf_participant_is_active(participant) && is_proven && participant->pace.prior > 0;
        job->devices[i].warms = is_worth_warming(job, i, seconds, now);
    }
    if (clf_logs(job->fleet, CLF_LOG_INFO))
        log_choice(job, basis_of(job, resident, has_company, is_proven, seconds));
    return true;
}
