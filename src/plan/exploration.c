#include "plan/exploration.h"

#include "plan/forecast.h"

#include <math.h>

/* An exploration run may risk the time of so many jobs, or this part of all the time so far. The
 * first lets a CPU be tried early: beside a GPU it can seem 15 times slower, and yet win alone. */
#define EXPLORATION_JOBS 3
#define EXPLORATION_BUDGET 0.2

/* The part of the job that a slow device has taken on by the time that reserves take over. */
#define EXPLORATION_PART (1.0 / 16)

/* The part of all time that goes to retries. A verdict from few runs is more likely to be wrong, so
 * it has the larger budget. */
#define RETRY_BUDGET 0.005
#define EARLY_RETRY_BUDGET 0.05
#define FEW_RUNS (CLF_LEAST_RUNS + 1)

/* A device set that takes this multiple of the best time did not lose by chance. */
#define CLEAR_LOSS 2

/* A retry is charged at least this part of a job, so that sets which tie don't keep alternating. */
#define LEAST_RETRY_COST 0.05

/* A loser whose last run beat the best time by this part may have got faster, and is retried at
 * once. It is twice the least gain, because one run is noisier than a median. */
#define SUDDEN_GAIN (2 * CLF_LEAST_GAIN)

/* A retry of resident data is charged this much more, so that tiny jobs, whose moves seem free,
 * don't keep moving. */
#define RESIDENT_RETRY_SECONDS 5e-3

bool clf_is_unmeasured_gpu(const clf_participant *participant) {
    return participant->is_gpu && participant->prospects.eligible &&
           participant->prospects.busy.all_runs < CLF_LEAST_RUNS;
}

/* An exploration run may record no time, and would then be due for ever. So they are allowed only
 * for a few jobs each time that the winner's count of runs reaches a power of two. */
static bool has_just_doubled(clf_estimate winner) {
    return winner.jobs_since <= CLF_LEAST_RUNS && !(winner.all_runs & (winner.all_runs - 1));
}

/* In a shared job, a CPU gets thin tiles and waits for the cores that copy a GPU's data, so its
 * pace can hide that it would win alone. A GPU that is not measured yet, or has had only its slow
 * first run, is explored whatever the guess. */
bool clf_exploration_is_due(const clf_participant *participant, double guess, clf_estimate winner) {
    const clf_prospects *prospects = &participant->prospects;
    bool ignores_guess =
        clf_is_unmeasured_gpu(participant) || (participant->is_gpu && prospects->alone.runs);
    double risk = winner.seconds + EXPLORATION_PART * prospects->seconds;
    return prospects->eligible && prospects->alone.runs < CLF_LEAST_RUNS &&
           clf_participant_wait(participant) + (ignores_guess ? 0 : guess) < winner.seconds &&
           has_just_doubled(winner) &&
           risk <= winner.seconds * fmax(EXPLORATION_JOBS, winner.runs * EXPLORATION_BUDGET);
}

/* Moving the arrays to a device and back, and enough jobs there to time it. */
static double visit_seconds(double job_seconds, double moving) {
    return moving + CLF_LEAST_RUNS * job_seconds + moving;
}

/* No reserve takes over from a device that has the data, so whole jobs are at risk. */
bool clf_resident_exploration_is_due(const clf_participant *participant, double moving,
                                     clf_estimate fastest) {
    double risk =
        clf_participant_wait(participant) + visit_seconds(participant->prospects.seconds, moving);
    return clf_is_unmeasured_gpu(participant) && fastest.all_runs >= CLF_LEAST_RUNS &&
           has_just_doubled(fastest) &&
           risk <= fastest.seconds * fastest.all_runs * EXPLORATION_BUDGET;
}

bool clf_retry_is_due(clf_estimate loser, double best) {
    double cost = fmax(loser.seconds - best, LEAST_RETRY_COST * best);
    double budget = loser.runs <= FEW_RUNS ? EARLY_RETRY_BUDGET : RETRY_BUDGET;
    return loser.runs &&
           (loser.latest < best * (1 - SUDDEN_GAIN) ||
            (loser.seconds < CLEAR_LOSS * best && loser.jobs_since * budget * best >= cost));
}

bool clf_resident_retry_is_affordable(clf_estimate loser, double best, double moving) {
    return loser.jobs_since * best * RETRY_BUDGET >=
           visit_seconds(loser.seconds, moving) + RESIDENT_RETRY_SECONDS;
}
