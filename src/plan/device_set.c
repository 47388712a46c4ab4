#include "plan/device_set.h"

#include "plan/forecast.h"

#include <math.h>

/* What any job takes, however small, and what sharing one adds. */
#define JOB_SECONDS 100e-6
#define SHARING_SECONDS 200e-6

/* The slowest devices are left out while, together, they would do less than this part of a job. */
#define NEGLIGIBLE 0.02

/* Fixed shares can't make up for a wrong pace, so they are made or changed only for this gain. */
#define FIXED_SHARES_GAIN 0.15

/* Equal devices drift apart for a while by chance, so data that is divided among them stays until
 * this much time has been lost. */
#define DRIFT_SECONDS 1.0

/* Devices of one make whose paces differ by less than this factor count as equal. */
#define TWIN_SPREAD 1.6

/* A shared job has more that can go wrong, and its times vary more, so sharing must win by this
 * much. */
#define SHARING_GAIN 0.06

/* The part of all time that goes to running a close loser again, in case things have changed. */
#define RETRY_BUDGET 0.005

/* A close loser takes less than this multiple of the best time. */
#define CLOSE 2

/* An exploration run gives a whole job to a device that was slow beside others. It may risk the
 * time of so many jobs, or this part of all the time so far. A CPU that beats a GPU when each is
 * alone can seem 15 times slower than the GPU when they share. */
#define EXPLORATION_JOBS 3
#define EXPLORATION_BUDGET 0.2

/* The part of the job that the explored device has taken on by the time that reserves take over. */
#define EXPLORATION_PART (1.0 / 16)

/* The first times of brief jobs are far off, and many such jobs are placed before any is timed. */
#define BRIEF_SECONDS 1e-3
#define BRIEF_TRIALS 8
#define TRIAL_SECONDS 5e-3

static double guess(const clf_candidate *of, const clf_candidate *from) {
    double work = fmax(from->pace.seconds - JOB_SECONDS, 0);
    return clf_pace_guess(of->nominal, from->nominal, work) +
           fmin(from->pace.seconds, JOB_SECONDS) / 2;
}

static const clf_candidate *fastest(const clf_candidate *candidates, unsigned count) {
    const clf_candidate *best = NULL;
    for (const clf_candidate *c = candidates; c < candidates + count; c++)
        if (c->able && c->pace.runs && (!best || c->pace.seconds < best->pace.seconds))
            best = c;
    return best;
}

/* Returns false if no pace is known. */
static bool estimate(clf_candidate *candidates, unsigned count) {
    const clf_candidate *best = fastest(candidates, count);
    for (clf_candidate *c = candidates; c < candidates + count; c++) {
        c->chosen = c->able;
        c->seconds = !best || !c->able            ? 0
                     : !c->pace.runs              ? guess(c, best)
                     : c->pace.runs >= CLF_TRIALS ? c->pace.seconds
                                                  : fmin(c->pace.seconds, guess(c, best));
    }
    return best != NULL;
}

/* Leaves out those that would do least. */
static void thin_out(clf_candidate *candidates, unsigned count, size_t most) {
    double all = 0, dropped = 0;
    size_t chosen = 0;
    for (unsigned i = 0; i < count; i++) {
        all += candidates[i].chosen ? candidates[i].part : 0;
        chosen += candidates[i].chosen;
    }
    for (; chosen > 1; chosen--) {
        unsigned least = count;
        for (unsigned i = 0; i < count; i++)
            if (candidates[i].chosen &&
                (least == count || candidates[i].part <= candidates[least].part))
                least = i;
        if (least == count ||
            ((dropped += candidates[least].part) > NEGLIGIBLE * all && chosen <= most))
            return;
        candidates[least].chosen = false;
    }
}

/* With nothing known, the job may be small, so it starts on what is soon ready. */
static void choose_blind(clf_candidate *candidates, unsigned count, size_t most) {
    double soonest = INFINITY;
    for (unsigned i = 0; i < count; i++)
        soonest = fmin(soonest, candidates[i].able ? candidates[i].start : INFINITY);
    for (unsigned i = 0; i < count; i++) {
        candidates[i].chosen &= candidates[i].start <= 4 * soonest + CLF_LEAST_PATIENCE;
        candidates[i].part = candidates[i].nominal.peak;
    }
    thin_out(candidates, count, most);
}

static double promise(const clf_candidate *candidates, unsigned count) {
    clf_outlook outlooks[CLF_MAX_DEVICES];
    outlooks[0] = (clf_outlook){0};
    for (unsigned i = 0; i < count; i++)
        outlooks[i] =
            (clf_outlook){candidates[i].start, candidates[i].chosen * candidates[i].seconds};
    return clf_forecast_end(outlooks, count, count, 1);
}

static unsigned count_chosen(const clf_candidate *candidates, unsigned count) {
    unsigned chosen = 0;
    for (unsigned i = 0; i < count; i++)
        chosen += candidates[i].chosen;
    return chosen;
}

double clf_device_set_propose(clf_candidate *candidates, unsigned count, size_t most) {
    if (!estimate(candidates, count)) {
        choose_blind(candidates, count, most);
        return 0;
    }
    double end = promise(candidates, count);
    for (unsigned i = 0; i < count; i++)
        candidates[i].part =
            candidates[i].able ? fmax(end - candidates[i].start, 0) / candidates[i].seconds : 0;
    thin_out(candidates, count, most);
    return promise(candidates, count) + (count_chosen(candidates, count) > 1 ? SHARING_SECONDS : 0);
}

typedef struct {
    clf_estimate known;
    double hope; /* The time that it might take. */
} option;

/* The device's pace may be from a shared job, in which others had the memory's bandwidth. */
static option alone(const clf_candidate *c) {
    return (option){c->alone, c->start + fmin(c->seconds, c->pace.runs ? guess(c, c) : INFINITY)};
}

static double expected(option o) {
    return o.known.runs >= CLF_TRIALS ? o.known.seconds
           : o.known.runs             ? fmin(o.known.seconds, o.hope)
                                      : o.hope;
}

static bool is_due_again(option o, double best) {
    double loss = fmax(o.known.seconds - best, 0.05 * best);
    /* A verdict from few runs is reopened sooner. */
    double budget = RETRY_BUDGET * (o.known.runs <= CLF_TRIALS + 1 ? 10 : 1);
    return o.known.runs &&
           (o.known.latest < best * (1 - 2 * CLF_LEAST_GAIN) ||
            (o.known.seconds < CLOSE * best && o.known.passed * budget * best >= loss));
}

/* Drivers count a GPU's units each in their own way, so a guess can be far out. */
static bool is_unmeasured_gpu(const clf_candidate *c) {
    return c->is_gpu && c->able && c->pace.timed < CLF_TRIALS;
}

/* An exploration run may leave no time behind, so there is only one set of them each time that the
 * winner's runs double. */
static bool has_just_doubled(clf_estimate winner) {
    return winner.passed <= CLF_TRIALS && !(winner.timed & (winner.timed - 1));
}

/* In a shared job, a CPU gets thin tiles and waits for the cores that feed a GPU, so its pace can
 * hide that it would win alone. For a GPU that has not been measured, or has had only its slow
 * first trial, the guess only sets the risk. */
static bool is_due_exploration(const clf_candidate *c, const clf_candidate *best,
                               clf_estimate winner) {
    double loss = winner.seconds + EXPLORATION_PART * c->seconds;
    bool is_owed = is_unmeasured_gpu(c) || (c->is_gpu && c->alone.runs);
    return best && c->able && c->alone.runs < CLF_TRIALS &&
           c->start + (is_owed ? 0 : guess(c, best)) < winner.seconds && has_just_doubled(winner) &&
           winner.seconds * fmax(EXPLORATION_JOBS, winner.runs * EXPLORATION_BUDGET) >= loss;
}

/* The proposed devices, together, are the option at `count`. */
double clf_device_set_decide(clf_candidate *candidates, unsigned count, double promised,
                             clf_estimate together) {
    if (promised == 0)
        return 0;
    option options[CLF_MAX_DEVICES + 1];
    for (unsigned i = 0; i < count; i++)
        options[i] = candidates[i].able ? alone(&candidates[i]) : (option){.hope = INFINITY};
    together.seconds /= 1 - SHARING_GAIN;
    together.latest /= 1 - SHARING_GAIN;
    options[count] = count_chosen(candidates, count) > 1
                         ? (option){together, promised / (1 - SHARING_GAIN)}
                         : (option){.hope = INFINITY};
    unsigned best = count;
    double proven = INFINITY;
    for (unsigned i = 0; i <= count; i++) {
        best = expected(options[i]) < expected(options[best]) ? i : best;
        proven = fmin(proven, options[i].known.runs ? options[i].known.seconds : INFINITY);
    }
    /* A shared job times every device, and costs less than a slow device alone would. */
    if (together.runs < CLF_TRIALS && options[count].hope < proven &&
        options[best].known.runs < CLF_TRIALS)
        best = count;
    const clf_candidate *leader = fastest(candidates, count);
    clf_estimate won = options[best].known;
    unsigned winner = best;
    for (unsigned i = 0; i <= count && won.runs >= CLF_TRIALS; i++)
        best = i != winner && is_due_again(options[i], won.seconds) ? i : best;
    /* A retry stays due, but the moment for an exploration run passes, so exploration goes first.
     */
    for (unsigned i = 0; i < count && won.runs >= CLF_TRIALS; i++)
        best = i != winner && is_due_exploration(&candidates[i], leader, won) ? i : best;
    for (unsigned i = 0; best < count && i < count; i++)
        candidates[i].chosen = i == best;
    if (options[best].known.runs >= CLF_TRIALS)
        return options[best].known.seconds;
    return isinf(proven) ? 2 * options[best].hope : proven;
}

/* The time that fixed shares promise, or INFINITY if they can't be kept. */
static double promise_divided(const clf_candidate *candidates, unsigned count, size_t most,
                              const double *weights, unsigned *members) {
    double all = 0, end = 0;
    for (unsigned i = 0; i < count; i++)
        all += weights[i];
    for (unsigned i = 0; i < count; i++) {
        const clf_candidate *c = &candidates[i];
        *members += weights[i] > 0;
        if (weights[i] > 0)
            end = fmax(end, c->able ? c->start + c->seconds * weights[i] / all : INFINITY);
    }
    return !*members || *members > most ? INFINITY : end + (*members > 1 ? SHARING_SECONDS : 0);
}

/* Data that has a place is not moved on the word of its first runs there, and only seldom to try a
 * known loser again. */
static bool is_settled_in(clf_candidate *candidates, unsigned count, const double *weights,
                          double moving) {
    bool is_settled = true;
    double seconds = INFINITY;
    for (unsigned i = 0; i < count; i++) {
        clf_estimate *pace = &candidates[i].pace;
        if (weights[i] == 0)
            continue;
        /* Where its jobs are so rare, each would count as a first run, and it would never leave. */
        if (pace->runs && pace->passed >= CLF_STALE_JOBS)
            pace->runs = pace->timed = BRIEF_TRIALS;
        is_settled &= pace->timed >= (pace->seconds < BRIEF_SECONDS ? BRIEF_TRIALS : CLF_TRIALS);
        seconds = fmin(seconds, pace->seconds);
    }
    for (unsigned i = 0; !isinf(seconds) && i < count; i++) {
        clf_estimate *pace = &candidates[i].pace;
        double cost = 2 * moving + CLF_TRIALS * pace->seconds + TRIAL_SECONDS;
        if (pace->runs && pace->passed * seconds * RETRY_BUDGET < cost)
            pace->runs = CLF_TRIALS;
    }
    return is_settled;
}

/* Between devices of one make, such a difference in pace is chance, and would not last. */
static double among_twins(const clf_candidate *candidates, unsigned count, const clf_candidate *c) {
    double sum = 0, twins = 0;
    for (const clf_candidate *other = candidates; other < candidates + count; other++) {
        if (other->able && other->nominal.peak == c->nominal.peak &&
            fmax(other->seconds, c->seconds) <= TWIN_SPREAD * fmin(other->seconds, c->seconds)) {
            sum += other->seconds;
            twins++;
        }
    }
    return sum / twins;
}

/* The GPU that is to have the data for a trial, or `count`. No reserve takes over from it there, so
 * the risk is whole jobs, and moving the data both ways. */
static unsigned gpu_due_trial(const clf_candidate *candidates, unsigned count, double moving,
                              const double *weights) {
    const clf_candidate *best = fastest(candidates, count);
    if (!best || best->pace.timed < CLF_TRIALS || !has_just_doubled(best->pace))
        return count;
    double budget = best->pace.seconds * best->pace.timed * EXPLORATION_BUDGET;
    for (unsigned i = 0; i < count; i++) {
        const clf_candidate *c = &candidates[i];
        if (is_unmeasured_gpu(c) && weights[i] == 0 &&
            c->start + CLF_TRIALS * c->seconds + 2 * moving <= budget)
            return i;
    }
    return count;
}

double clf_device_set_divide(clf_candidate *candidates, unsigned count, size_t most, double moving,
                             double *weights, double *regret) {
    bool is_settled = is_settled_in(candidates, count, weights, moving);
    double best = clf_device_set_propose(candidates, count, most);
    unsigned lone = count;
    for (unsigned i = 0; best > 0 && i < count; i++) {
        double seconds = candidates[i].start + candidates[i].seconds;
        if (candidates[i].able && seconds * (lone == count ? 1 - FIXED_SHARES_GAIN : 1) < best) {
            best = seconds;
            lone = i;
        }
    }
    unsigned tried = is_settled ? gpu_due_trial(candidates, count, moving, weights) : count;
    if (tried < count) {
        lone = tried;
        best = candidates[tried].start + candidates[tried].seconds;
    }
    unsigned members = 0;
    double held = promise_divided(candidates, count, most, weights, &members);
    double margin = members > 1 ? FIXED_SHARES_GAIN : CLF_LEAST_GAIN;
    *regret = is_settled && best > 0 && best < held * (1 - margin) ? *regret + held - best : 0;
    bool may_be_chance = members > 1 && best > held / 2;
    bool moves = tried < count || isinf(held) ||
                 *regret > moving + (may_be_chance ? DRIFT_SECONDS : SHARING_SECONDS);
    for (unsigned i = 0; i < count; i++) {
        clf_candidate *c = &candidates[i];
        if (moves && (lone < count ? i != lone : !c->chosen))
            weights[i] = 0;
        else if (moves)
            weights[i] = best > 0 ? 1 / among_twins(candidates, count, c) : c->nominal.peak;
        c->chosen = weights[i] > 0;
    }
    *regret = moves ? 0 : *regret;
    return moves || best == 0 ? best : held;
}

bool clf_device_set_misses(const clf_candidate *candidate, double seconds) {
    return candidate->able && !candidate->chosen && candidate->seconds > 0 &&
           (candidate->seconds < seconds || is_unmeasured_gpu(candidate) ||
            (candidate->seconds * CLF_LEAST_GAIN < seconds && seconds > 4 * SHARING_SECONDS));
}
