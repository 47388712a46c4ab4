#include "plan/device_set.h"

#include "plan/exploration.h"
#include "plan/forecast.h"

#include <math.h>

/* Up to this much of any job's time is overhead, which does not follow the device's speed. A guess
 * hopes for only a part of it, so that a device with less overhead gets tried on tiny jobs. */
#define JOB_SECONDS 100e-6
#define HOPED_OVERHEAD 0.5

/* The slowest devices are left out while, together, they would do less than this part of a job. */
#define NEGLIGIBLE 0.02

/* A job of which nothing is known may be small, so it leaves out a device that would take more than
 * this many times as long to start as the quickest. */
#define SLOW_START 4

/* A shared job has more that can go wrong, and its times vary more, so sharing must win by this
 * much. */
#define SHARING_GAIN 0.06

/* A guess is hopeful, so a job with nothing else to go by is expected to take this multiple of
 * it. */
#define GUESS_MARGIN 2

/* A job shorter than this would lose to sharing most of what a slower device added. */
#define SHORTEST_SHARED_JOB (4 * CLF_SHARING_SECONDS)

/* The whole job's time on one device, from its nominal speed and the time that another took. */
static double guess(const clf_participant *of, const clf_participant *from) {
    double seconds = from->prospects.busy.seconds;
    return clf_nominal_guess(of->nominal, from->nominal, fmax(seconds - JOB_SECONDS, 0)) +
           fmin(seconds, JOB_SECONDS) * HOPED_OVERHEAD;
}

const clf_participant *clf_device_set_fastest(const clf_schedule *schedule) {
    const clf_participant *best = NULL;
    for (unsigned i = 0; i < schedule->device_count; i++) {
        const clf_prospects *prospects = &schedule->participants[i]->prospects;
        if (prospects->eligible && prospects->busy.runs &&
            (!best || prospects->busy.seconds < best->prospects.busy.seconds))
            best = schedule->participants[i];
    }
    return best;
}

/* The measured time once there are enough runs to believe it, and until then no more than the
 * guess. */
static double hoped_seconds(clf_estimate known, double guessed) {
    return known.runs >= CLF_LEAST_RUNS ? known.seconds
           : known.runs                 ? fmin(known.seconds, guessed)
                                        : guessed;
}

static unsigned count_chosen(const clf_schedule *schedule) {
    unsigned chosen = 0;
    for (unsigned i = 0; i < schedule->device_count; i++)
        chosen += clf_participant_is_active(schedule->participants[i]);
    return chosen;
}

/* In proportion to the work that a chosen device would do in a job that ends after `end` seconds.
 * That is 0 if nothing is known, and then its peak decides. */
static double contribution(const clf_participant *participant, double end) {
    return end > 0
               ? fmax(end - clf_participant_wait(participant), 0) / participant->prospects.seconds
               : participant->nominal.peak;
}

/* Leaves out the devices that would do least, down to `most` or until that would matter. */
static void thin_out(clf_schedule *schedule, size_t most, double end) {
    double all = 0, dropped = 0;
    for (unsigned i = 0; i < schedule->device_count; i++)
        if (clf_participant_is_active(schedule->participants[i]))
            all += contribution(schedule->participants[i], end);
    for (unsigned chosen = count_chosen(schedule); chosen > 1; chosen--) {
        clf_participant *least = NULL;
        for (unsigned i = 0; i < schedule->device_count; i++) {
            clf_participant *participant = schedule->participants[i];
            if (clf_participant_is_active(participant) &&
                (!least || contribution(participant, end) <= contribution(least, end)))
                least = participant;
        }
        if (!least || ((dropped += contribution(least, end)) > NEGLIGIBLE * all && chosen <= most))
            return;
        clf_participant_choose(least, false);
    }
}

static void choose_soonest_ready(clf_schedule *schedule) {
    double soonest = INFINITY;
    for (unsigned i = 0; i < schedule->device_count; i++)
        if (schedule->participants[i]->prospects.eligible)
            soonest = fmin(soonest, clf_participant_wait(schedule->participants[i]));
    for (unsigned i = 0; i < schedule->device_count; i++)
        clf_participant_choose(schedule->participants[i],
                               clf_participant_wait(schedule->participants[i]) <=
                                   SLOW_START * soonest + CLF_LEAST_PATIENCE);
}

/* The job's time on the chosen devices, if they did not hinder each other. */
static double promise(const clf_schedule *schedule) {
    unsigned count = schedule->device_count;
    clf_outlook outlooks[CLF_MAX_DEVICES];
    outlooks[0] = (clf_outlook){0};
    for (unsigned i = 0; i < count; i++) {
        const clf_participant *participant = schedule->participants[i];
        outlooks[i] = (clf_outlook){
            clf_participant_wait(participant),
            clf_participant_is_active(participant) ? participant->prospects.seconds : 0};
    }
    return clf_forecast_end(outlooks, count, count, 1);
}

double clf_device_set_propose(clf_schedule *schedule, size_t most) {
    const clf_participant *fastest = clf_device_set_fastest(schedule);
    for (unsigned i = 0; i < schedule->device_count; i++) {
        clf_participant *participant = schedule->participants[i];
        clf_prospects *prospects = &participant->prospects;
        prospects->seconds = fastest && prospects->eligible
                                 ? hoped_seconds(prospects->busy, guess(participant, fastest))
                                 : 0;
        clf_participant_choose(participant, true);
    }
    if (!fastest) {
        choose_soonest_ready(schedule);
        thin_out(schedule, most, 0);
        return 0;
    }
    thin_out(schedule, most, promise(schedule));
    return promise(schedule) + (count_chosen(schedule) > 1 ? CLF_SHARING_SECONDS : 0);
}

/* A device set that the job could have. */
typedef struct {
    clf_estimate known;
    double guess; /* INFINITY if it is not on offer. */
} option;

/* The device's time may be from a shared job, in which others had the memory's bandwidth. A guess
 * from that same time takes off what slow transfers could explain. */
static option alone(const clf_participant *participant) {
    const clf_prospects *prospects = &participant->prospects;
    if (!prospects->eligible)
        return (option){.guess = INFINITY};
    double unhindered = prospects->busy.runs ? guess(participant, participant) : INFINITY;
    return (option){prospects->alone,
                    clf_participant_wait(participant) + fmin(prospects->seconds, unhindered)};
}

static double hope(option o) {
    return hoped_seconds(o.known, o.guess);
}

/* The option that is due a retry or an exploration run, or else `winner`. A retry stays due, but
 * the moment for an exploration run passes, so that has priority. */
static unsigned challenger(const clf_schedule *schedule, const option *options, unsigned winner) {
    const clf_participant *fastest = clf_device_set_fastest(schedule);
    clf_estimate won = options[winner].known;
    unsigned due = winner;
    for (unsigned i = 0; i <= schedule->device_count; i++)
        if (i != winner && clf_retry_is_due(options[i].known, won.seconds))
            due = i;
    for (unsigned i = 0; fastest && i < schedule->device_count; i++) {
        const clf_participant *participant = schedule->participants[i];
        if (i != winner && participant->prospects.eligible &&
            clf_exploration_is_due(participant, guess(participant, fastest), won))
            due = i;
    }
    return due;
}

double clf_device_set_decide(clf_schedule *schedule, double promised, clf_estimate together) {
    if (promised == 0)
        return 0;
    /* The options are each device alone, and then the proposed set. */
    option options[CLF_MAX_DEVICES + 1];
    unsigned shared = schedule->device_count;
    for (unsigned i = 0; i < shared; i++)
        options[i] = alone(schedule->participants[i]);
    together.seconds /= 1 - SHARING_GAIN;
    together.latest /= 1 - SHARING_GAIN;
    options[shared] = count_chosen(schedule) > 1 ? (option){together, promised / (1 - SHARING_GAIN)}
                                                 : (option){.guess = INFINITY};
    unsigned best = shared;
    double least_measured = INFINITY;
    for (unsigned i = 0; i <= shared; i++) {
        best = hope(options[i]) < hope(options[best]) ? i : best;
        if (options[i].known.runs)
            least_measured = fmin(least_measured, options[i].known.seconds);
    }
    /* While the best is uncertain, sharing goes first. It times every device, and costs less than a
     * slow device alone would. */
    if (options[best].known.runs >= CLF_LEAST_RUNS)
        best = challenger(schedule, options, best);
    else if (together.runs < CLF_LEAST_RUNS && options[shared].guess < least_measured)
        best = shared;
    for (unsigned i = 0; best != shared && i < shared; i++)
        clf_participant_choose(schedule->participants[i], i == best);
    if (options[best].known.runs >= CLF_LEAST_RUNS)
        return options[best].known.seconds;
    return isinf(least_measured) ? GUESS_MARGIN * options[best].guess : least_measured;
}

bool clf_device_set_misses(const clf_participant *participant, double seconds) {
    double own = participant->prospects.seconds;
    return participant->prospects.eligible && !clf_participant_is_active(participant) && own > 0 &&
           (own < seconds || clf_is_unmeasured_gpu(participant) ||
            (own * CLF_LEAST_GAIN < seconds && seconds > SHORTEST_SHARED_JOB));
}
