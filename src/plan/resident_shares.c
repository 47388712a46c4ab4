#include "plan/resident_shares.h"

#include "plan/device_set.h"
#include "plan/exploration.h"
#include "plan/forecast.h"

#include <math.h>

/* Fixed shares can't make up for a wrong pace, so they are made or changed only for this gain. */
#define FIXED_SHARES_GAIN 0.15

/* Equal devices drift apart for a while by chance. So unless a new division would be this many
 * times faster, shared data stays until so many more seconds have been lost. */
#define DRIFT_SPREAD 2
#define DRIFT_SECONDS 1.0

/* Twins are devices of equal peak whose times differ by at most this factor, which is how much the
 * speed of a virtual machine's core was seen to vary. */
#define TWIN_SPREAD 1.6

/* The first times of jobs this brief are far off, and many such jobs are placed before any is
 * timed, so they are believed only after more runs. */
#define BRIEF_SECONDS 1e-3
#define BRIEF_RUNS 8

/* Whether the devices that have the data have run often enough for their times to move it. */
static bool is_settled(clf_schedule *schedule) {
    bool settled = true;
    for (unsigned i = 0; i < schedule->device_count; i++) {
        clf_estimate *busy = &schedule->participants[i]->prospects.busy;
        if (schedule->participants[i]->weight == 0)
            continue;
        /* If this device's jobs are so rare, each counts as a first run, and it would never
         * settle. */
        if (busy->runs && busy->jobs_since >= CLF_STALE_JOBS)
            busy->runs = busy->all_runs = BRIEF_RUNS;
        settled &= busy->all_runs >= (busy->seconds < BRIEF_SECONDS ? BRIEF_RUNS : CLF_LEAST_RUNS);
    }
    return settled;
}

/* A time that is in doubt gives way to a hopeful guess, which would draw the data to that device.
 * So such times are believed until a retry is affordable. */
static void put_off_retries(clf_schedule *schedule, double moving) {
    double best = INFINITY;
    for (unsigned i = 0; i < schedule->device_count; i++)
        if (schedule->participants[i]->weight > 0)
            best = fmin(best, schedule->participants[i]->prospects.busy.seconds);
    for (unsigned i = 0; !isinf(best) && i < schedule->device_count; i++) {
        clf_estimate *busy = &schedule->participants[i]->prospects.busy;
        if (busy->runs && !clf_resident_retry_is_affordable(*busy, best, moving))
            busy->runs = CLF_LEAST_RUNS;
    }
}

static double seconds_alone(const clf_participant *participant) {
    return clf_participant_wait(participant) + participant->prospects.seconds;
}

/* The best device alone, or NULL if sharing, which promises `shared` seconds, is enough better. */
static const clf_participant *best_alone(const clf_schedule *schedule, double shared) {
    const clf_participant *best = NULL;
    for (unsigned i = 0; i < schedule->device_count; i++) {
        const clf_participant *participant = schedule->participants[i];
        if (participant->prospects.eligible &&
            (!best || seconds_alone(participant) < seconds_alone(best)))
            best = participant;
    }
    return best && seconds_alone(best) * (1 - FIXED_SHARES_GAIN) < shared ? best : NULL;
}

/* The GPU that is to have the data for an exploration run, or NULL. */
static const clf_participant *to_explore(const clf_schedule *schedule, double moving) {
    const clf_participant *fastest = clf_device_set_fastest(schedule);
    for (unsigned i = 0; fastest && i < schedule->device_count; i++) {
        const clf_participant *participant = schedule->participants[i];
        if (participant->weight == 0 &&
            clf_resident_exploration_is_due(participant, moving, fastest->prospects.busy))
            return participant;
    }
    return NULL;
}

/* The job's time with the weights as they are, or INFINITY if they can't be kept. `*holders` is set
 * to the number of devices that have a weight. */
static double seconds_as_divided(const clf_schedule *schedule, size_t most, unsigned *holders) {
    double all = 0, end = 0;
    *holders = 0;
    for (unsigned i = 0; i < schedule->device_count; i++)
        all += schedule->participants[i]->weight;
    for (unsigned i = 0; i < schedule->device_count; i++) {
        const clf_participant *participant = schedule->participants[i];
        if (participant->weight == 0)
            continue;
        ++*holders;
        double own = clf_participant_wait(participant) +
                     participant->prospects.seconds * participant->weight / all;
        end = fmax(end, participant->prospects.eligible ? own : INFINITY);
    }
    return !*holders || *holders > most ? INFINITY : end + (*holders > 1 ? CLF_SHARING_SECONDS : 0);
}

/* The mean time of a device and its twins. A difference between those is chance and would not
 * last, whereas the shares do. */
static double mean_of_twins(const clf_schedule *schedule, const clf_participant *participant) {
    double own = participant->prospects.seconds, sum = 0, twins = 0;
    for (unsigned i = 0; i < schedule->device_count; i++) {
        const clf_participant *other = schedule->participants[i];
        double seconds = other->prospects.seconds;
        if (other->prospects.eligible && other->nominal.peak == participant->nominal.peak &&
            fmax(seconds, own) <= TWIN_SPREAD * fmin(seconds, own)) {
            sum += seconds;
            twins++;
        }
    }
    return sum / twins;
}

/* Gives all the data to `lone` or, if that is NULL, shares it among the chosen devices. */
static void divide_anew(clf_schedule *schedule, const clf_participant *lone, bool is_timed) {
    for (unsigned i = 0; i < schedule->device_count; i++) {
        clf_participant *participant = schedule->participants[i];
        bool holds = lone ? participant == lone : clf_participant_is_active(participant);
        participant->weight = !holds     ? 0
                              : is_timed ? 1 / mean_of_twins(schedule, participant)
                                         : participant->nominal.peak;
    }
}

double clf_resident_shares_choose(clf_schedule *schedule, size_t most, double moving,
                                  double *regret) {
    bool settled = is_settled(schedule);
    put_off_retries(schedule, moving);
    double shared = clf_device_set_propose(schedule, most);
    bool is_timed = shared > 0;
    const clf_participant *explored = settled ? to_explore(schedule, moving) : NULL;
    const clf_participant *lone = explored   ? explored
                                  : is_timed ? best_alone(schedule, shared)
                                             : NULL;
    unsigned holders;
    double best = lone ? seconds_alone(lone) : shared;
    double kept = seconds_as_divided(schedule, most, &holders);

    double least_gain = holders > 1 ? FIXED_SHARES_GAIN : CLF_LEAST_GAIN;
    *regret = settled && is_timed && best < kept * (1 - least_gain) ? *regret + kept - best : 0;
    bool may_be_drift = holders > 1 && kept < DRIFT_SPREAD * best;
    bool moves = explored || isinf(kept) ||
                 *regret > moving + (may_be_drift ? DRIFT_SECONDS : CLF_SHARING_SECONDS);
    if (moves) {
        divide_anew(schedule, lone, is_timed);
        *regret = 0;
    }
    for (unsigned i = 0; i < schedule->device_count; i++)
        clf_participant_choose(schedule->participants[i], schedule->participants[i]->weight > 0);
    return moves || !is_timed ? best : kept;
}
