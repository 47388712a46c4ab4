#include "runtime/seating.h"

#include "base/clock.h"
#include "runtime/experience.h"

/* Bytes a second: of the best links and memories, and of moving an array between devices. */
#define BEST_LINK 150e9
#define MOVING_RATE 10e9

static double bytes_to_move(const clf_task *task, bool keeps_slabs) {
    double bytes = 0;
    for (unsigned i = 0; i < task->operand_count; i++)
        if (!task->operands[i].untiled && !(keeps_slabs && clf_task_may_use_slab(task, i)))
            bytes += (double)clf_range_size(task->operands[i].array.bytes);
    return bytes;
}

static bool is_last_resort(const clf_job *job, unsigned device, double now) {
    const clf_standing *standing = &job->fleet->standings[device];
    return now < standing->shunned_until ||
           clf_standing_warmth(standing, job->task->family) == CLF_UNBUILDABLE;
}

/* Puts every device that is left in reserve. Returns whether there is one. */
static bool list_candidates(clf_job *job, bool resident, double now, clf_candidate *candidates) {
    clf_seat *seats = job->schedule.seats;
    bool has_sound = false, has_any = false;
    for (unsigned i = 0; i < job->fleet->device_count; i++) {
        const clf_device *device = &job->fleet->devices[i];
        seats[i] = (clf_seat){0};
        candidates[i] = (clf_candidate){0};
        if (!device->selected || job->parts[i].refused)
            continue;
        double bytes = bytes_to_move(job->task, resident && !device->traits.shares_memory);
        candidates[i].nominal = (clf_nominal){clf_traits_peak(&device->traits), bytes / BEST_LINK};
        clf_experience_of_device(job, i, &candidates[i]);
        seats[i].state = CLF_SEAT_RESERVE;
        seats[i].last_resort = is_last_resort(job, i, now);
        seats[i].on_host = device->traits.kind == CLF_DEVICE_CPU;
        has_sound |= !seats[i].last_resort;
        has_any = true;
    }
    for (unsigned i = 0; i < job->fleet->device_count; i++)
        candidates[i].able = seats[i].state && !(has_sound && seats[i].last_resort);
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

/* The job follows its largest array that has been divided, and the others then follow that. */
static double choose_by_data(const clf_job *job, size_t most, clf_candidate *candidates,
                             double *weights) {
    const clf_task *task = job->task;
    size_t largest = 0;
    double regret = 0;
    for (unsigned i = 0; i < job->fleet->device_count; i++)
        weights[i] = 0;
    for (unsigned i = 0; i < task->operand_count; i++) {
        const clf_array *array = &task->operands[i].array;
        if (clf_task_may_use_slab(task, i) && clf_range_size(array->bytes) > largest &&
            clf_resident_division(array->storage, weights, &regret))
            largest = clf_range_size(array->bytes);
    }
    double moving = (bytes_to_move(task, false) - bytes_to_move(task, true)) / MOVING_RATE;
    double seconds =
        clf_lineup_anchor(candidates, job->fleet->device_count, most, moving, weights, &regret);
    for (unsigned i = 0; i < task->operand_count; i++)
        if (clf_task_may_use_slab(task, i))
            clf_resident_divide(task->operands[i].array.storage, weights, regret);
    return seconds;
}

static double choose_by_record(const clf_job *job, size_t most, clf_candidate *candidates) {
    unsigned count = job->fleet->device_count;
    double promised = clf_lineup_team(candidates, count, most);
    clf_experience team = clf_experience_recall(job, clf_experience_lineup(job, candidates));
    return clf_lineup_settle(candidates, count, promised, team);
}

/* A device that later jobs could use is started beside this one, once the program has run for long
 * enough that waiting for it at the end would add little. */
static bool is_worth_warming(const clf_job *job, unsigned device, const clf_candidate *candidate,
                             double seconds, double now) {
    return clf_standing_warmth(&job->fleet->standings[device], job->task->family) == CLF_COLD &&
           clf_lineup_misses(candidate, seconds) &&
           4 * (now - job->fleet->first_job_at) >= candidate->start;
}

bool clf_seat_devices(clf_job *job, bool resident) {
    clf_schedule *schedule = &job->schedule;
    clf_candidate candidates[CLF_MAX_DEVICES];
    double now = clf_now(), speeds[CLF_MAX_DEVICES], seconds = 0, steps = (double)schedule->steps;
    if (!list_candidates(job, resident, now, candidates))
        return false;
    size_t most = clf_divide_up(schedule->steps, clf_smallest_share(schedule));
    if (!schedule->adapts)
        choose_all(job, most, candidates, speeds);
    else if (resident)
        seconds = choose_by_data(job, most, candidates, speeds);
    else
        seconds = choose_by_record(job, most, candidates);

    job->lineup = clf_experience_lineup(job, candidates);
    bool is_proven = resident || clf_experience_recall(job, job->lineup).runs >= CLF_TRIALS;
    schedule->patience = (is_proven ? 1.5 : 1) * seconds + CLF_LEAST_PATIENCE;
    for (unsigned i = 0; i < schedule->seat_count; i++) {
        const clf_candidate *candidate = &candidates[i];
        clf_seat *seat = &schedule->seats[i];
        seat->state = candidate->chosen ? CLF_SEAT_CALLED : seat->state;
        seat->speed = resident || !schedule->adapts ? speeds[i] : 0;
        seat->start = candidate->start;
        seat->nominal = (clf_nominal){candidate->nominal.peak, candidate->nominal.link / steps};
        seat->pace.prior = candidate->pace.runs >= CLF_TRIALS ? candidate->pace.seconds / steps : 0;
        seat->trusted = candidate->chosen && is_proven && seat->pace.prior > 0;
        job->parts[i].warms = is_worth_warming(job, i, candidate, seconds, now);
    }
    return true;
}
