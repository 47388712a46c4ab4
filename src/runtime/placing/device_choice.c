#include "runtime/placing/device_choice.h"

#include "base/clock.h"
#include "runtime/log.h"
#include "runtime/placing/backlog.h"
#include "runtime/placing/locality.h"
#include "runtime/placing/model.h"

#include <inttypes.h>
#include <stdio.h>

/* Bytes a second, of the best links and memories. */
#define BEST_LINK 150e9

/* With nothing known of its kind, a job of so few work-items or elements starts on one device. */
#define SMALL_WORK 4096

static bool is_last_resort(const clf_job *job, unsigned device, double now) {
    const clf_device_status *status = &job->fleet->statuses[device];
    return now < status->shunned_until ||
           clf_status_warmth(status, job->task->family) == CLF_UNBUILDABLE;
}

/* Puts every device that is left in reserve. Returns whether there is one. */
static bool list_candidates(clf_job *job, bool resident, double now, clf_candidate *candidates) {
    clf_participant *const *participants = job->schedule.participants;
    bool has_sound = false, has_any = false;
    for (unsigned i = 0; i < job->fleet->device_count; i++) {
        const clf_device *device = &job->fleet->devices[i];
        *participants[i] = (clf_participant){0};
        candidates[i] = (clf_candidate){0};
        if (!device->selected || job->devices[i].refused ||
            (job->device != CLF_ANY_DEVICE && job->device != (int)i))
            continue;
        double bytes = clf_task_bytes(job->task, resident && !device->traits.shares_memory);
        candidates[i].nominal = (clf_nominal){clf_traits_peak(&device->traits), bytes / BEST_LINK};
        candidates[i].is_gpu = device->traits.kind == CLF_DEVICE_GPU;
        clf_model_of_device(job, i, &candidates[i]);
        participants[i]->state = CLF_PARTICIPANT_RESERVE;
        participants[i]->start = candidates[i].start;
        participants[i]->last_resort = is_last_resort(job, i, now);
        participants[i]->on_host = device->traits.kind == CLF_DEVICE_CPU;
        has_sound |= !participants[i]->last_resort;
        has_any = true;
    }
    for (unsigned i = 0; i < job->fleet->device_count; i++)
        candidates[i].able = participants[i]->state && !(has_sound && participants[i]->last_resort);
    return has_any;
}

/* All take part, but if there can be fewer tiles than devices the slowest build nothing. */
static void choose_all(const clf_job *job, size_t most, clf_candidate *candidates, double *speeds) {
    unsigned count = job->fleet->device_count;
    bool is_stored = !job->schedule.fixed_steps;
    for (unsigned i = 0; i < count; i++)
        is_stored &= !candidates[i].able || candidates[i].pace.runs;
    for (unsigned i = 0; i < count; i++)
        speeds[i] = !candidates[i].able ? 0
                    : is_stored         ? 1 / candidates[i].pace.seconds
                                        : clf_traits_speed(&job->fleet->devices[i].traits);
    for (unsigned i = 0; i < count; i++) {
        size_t faster = 0;
        for (unsigned j = 0; j < count; j++)
            faster += j < i ? speeds[j] >= speeds[i] : speeds[j] > speeds[i];
        candidates[i].chosen = candidates[i].able && faster < most;
    }
}

/* Puts off each device's start by its backlog. Returns whether any has one. */
static bool add_backlogs(const clf_job *job, clf_candidate *candidates) {
    bool has_any = false;
    for (unsigned i = 0; i < job->fleet->device_count; i++) {
        double backlog = candidates[i].able ? clf_backlog_seconds(job->fleet, i) : 0;
        candidates[i].start += backlog;
        has_any |= backlog > 0;
    }
    return has_any;
}

/* The times of whole jobs are from when each had its devices to itself, so here only paces count.
 */
static double choose_by_pace(const clf_job *job, size_t most, int leader, clf_candidate *candidates,
                             double *weights) {
    for (unsigned i = 0; i < job->fleet->device_count; i++)
        weights[i] = (int)i == leader;
    return clf_device_set_divide(candidates, job->fleet->device_count, most, 0, weights,
                                 &(double){0});
}

static size_t most_devices(const clf_job *job, const clf_candidate *candidates) {
    bool is_known = !job->schedule.adapts || job->task->work > SMALL_WORK;
    for (unsigned i = 0; i < job->fleet->device_count; i++)
        is_known |= candidates[i].pace.runs > 0;
    return is_known ? clf_divide_up(job->schedule.steps, clf_smallest_share(&job->schedule)) : 1;
}

static double choose_by_earlier_times(const clf_job *job, size_t most, clf_candidate *candidates) {
    unsigned count = job->fleet->device_count;
    double promised = clf_device_set_propose(candidates, count, most);
    clf_estimate together = clf_model_recall(job, clf_model_device_set(job, candidates));
    return clf_device_set_decide(candidates, count, promised, together);
}

/* A device that later jobs could use is started beside this one, once the program has run for long
 * enough that waiting for it at the end would add little. */
static bool is_worth_warming(const clf_job *job, unsigned device, const clf_candidate *candidate,
                             double seconds, double now) {
    return clf_status_warmth(&job->fleet->statuses[device], job->task->family) == CLF_COLD &&
           clf_device_set_misses(candidate, seconds) &&
           4 * (now - job->fleet->first_job_at) >= job->schedule.participants[device]->start;
}

static const char *basis_of(const clf_job *job, bool resident, bool has_company, bool is_proven,
                            double seconds) {
    if (job->device != CLF_ANY_DEVICE)
        return "it is pinned there";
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
        return job->devices[device].refused ? "can't run it"
                                            : "is not the one that it is pinned to";
    if (participant->state != CLF_PARTICIPANT_RESERVE)
        return "starts on it";
    return participant->last_resort ? "is a last resort, having failed" : "is in reserve";
}

static void log_choice(const clf_job *job, const clf_candidate *candidates, const char *basis) {
    clf_fleet *fleet = job->fleet;
    char list[CLF_MAX_DEVICES * sizeof ", 255"] = "";
    unsigned chosen = 0;
    for (unsigned i = 0, used = 0; i < fleet->device_count; i++)
        if (candidates[i].chosen)
            used += (unsigned)sprintf(list + used, chosen++ ? ", %u" : "%u", i);
    CLF_LOG(fleet, CLF_LOG_INFO, "job %" PRIu64 ", of %zu steps, starts on device%s %s, because %s",
            job->number, job->schedule.steps, chosen > 1 ? "s" : "", list, basis);
    for (unsigned i = 0; i < fleet->device_count; i++) {
        const clf_candidate *candidate = &candidates[i];
        if (fleet->devices[i].selected)
            CLF_LOG(fleet, CLF_LOG_DEBUG,
                    "job %" PRIu64 ": device %u (%s) %s; it should be ready in %.3g s and take "
                    "%.3g s alone, from %u timed runs",
                    job->number, i, fleet->devices[i].name, role_of(job, i), candidate->start,
                    candidate->pace.runs ? candidate->pace.seconds : candidate->seconds,
                    candidate->pace.timed);
    }
}

bool clf_choose_devices(clf_job *job, bool resident, int leader) {
    clf_schedule *schedule = &job->schedule;
    clf_candidate candidates[CLF_MAX_DEVICES];
    double now = clf_now(), speeds[CLF_MAX_DEVICES], seconds = 0, steps = (double)schedule->steps;
    clf_model_open(job);
    if (!list_candidates(job, resident, now, candidates))
        return false;
    size_t most = most_devices(job, candidates);
    /* A job must wait for its leader wherever it goes. */
    bool has_company = leader != CLF_ANY_DEVICE || add_backlogs(job, candidates);
    if (!schedule->adapts)
        choose_all(job, most, candidates, speeds);
    else if (resident)
        seconds = clf_choose_by_locality(job, most, leader, candidates, speeds);
    else if (has_company)
        seconds = choose_by_pace(job, most, leader, candidates, speeds);
    else
        seconds = choose_by_earlier_times(job, most, candidates);
    if (!schedule->adapts && resident && !schedule->fixed_steps)
        clf_keep_locality(job, candidates, speeds);

    job->model.placement = !has_company;
    job->model.device_set = clf_model_device_set(job, candidates);
    bool is_proven =
        resident || has_company || clf_model_recall(job, job->model.device_set).runs >= CLF_TRIALS;
    schedule->patience = (is_proven ? 1.5 : 1) * seconds + CLF_LEAST_PATIENCE;
    for (unsigned i = 0; i < schedule->device_count; i++) {
        const clf_candidate *candidate = &candidates[i];
        clf_participant *participant = schedule->participants[i];
        participant->state = candidate->chosen ? CLF_PARTICIPANT_CALLED : participant->state;
        participant->speed = resident || !schedule->adapts ? speeds[i] : 0;
        participant->expected = candidate->pace.runs ? candidate->pace.seconds : candidate->seconds;
        participant->nominal =
            (clf_nominal){candidate->nominal.peak, candidate->nominal.link / steps};
        participant->pace.prior =
            candidate->pace.runs >= CLF_TRIALS ? candidate->pace.seconds / steps : 0;
        participant->trusted = candidate->chosen && is_proven && participant->pace.prior > 0;
        job->devices[i].warms = is_worth_warming(job, i, candidate, seconds, now);
    }
    if (clf_logs(job->fleet, CLF_LOG_INFO))
        log_choice(job, candidates, basis_of(job, resident, has_company, is_proven, seconds));
    return true;
}
