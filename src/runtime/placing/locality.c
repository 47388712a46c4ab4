#include "runtime/placing/locality.h"

#include <math.h>

/* Bytes a second, of moving an array to a device. */
#define MOVING_RATE 10e9

/* A device with less than one part in so many of a view has only a halo of it. */
#define HALO_PART 16

/* Loading a program takes less than this, and starting a GPU takes more. */
#define BRIEF_START 0.05

static bool is_view(const clf_array *array) {
    return clf_range_size(array->bytes) < array->storage->bytes;
}

/* Bands of one array lie wherever jobs have left them, so a view has no division on record. */
static bool weigh_view(const clf_fleet *fleet, const clf_array *view, double *weights) {
    size_t size = clf_range_size(view->bytes), on_host = size, least = size / HALO_PART;
    clf_region region = clf_region_of(view->bytes);
    double found[CLF_MAX_DEVICES];
    for (unsigned i = 0; i < fleet->device_count; i++) {
        size_t bytes = clf_resident_only_on(view->storage, i, &region);
        found[i] = bytes > least ? (double)bytes : 0;
        on_host -= bytes > least ? bytes : 0;
    }
    if (on_host == size)
        return false;
    for (unsigned i = 0; i < fleet->device_count; i++) {
        const clf_device *device = &fleet->devices[i];
        bool has_rest = on_host > least && device->selected && device->traits.shares_memory;
        weights[i] = found[i] + (has_rest ? (double)on_host : 0);
        on_host = has_rest ? 0 : on_host;
    }
    return true;
}

/* The job follows its largest array that has a place. */
static bool weigh(const clf_job *job, double *weights, double *regret) {
    size_t largest = 0;
    for (unsigned i = 0; i < job->task->operand_count; i++) {
        const clf_array *array = &job->task->operands[i].array;
        if (clf_task_may_use_slab(job->task, i) && clf_range_size(array->bytes) > largest &&
            (is_view(array) ? weigh_view(job->fleet, array, weights)
                            : clf_resident_division(array->storage, weights, regret)))
            largest = clf_range_size(array->bytes);
    }
    return largest > 0;
}

static double seconds_to_supply(const clf_job *job, unsigned device) {
    size_t bytes = 0;
    for (unsigned i = 0; i < job->task->operand_count; i++) {
        const clf_operand *operand = &job->task->operands[i];
        clf_region region = clf_operand_region(operand);
        if (clf_task_may_use_slab(job->task, i) && !clf_operand_written(operand))
            bytes += clf_resident_missing(operand->array.storage, device, &region);
    }
    return (double)bytes / MOVING_RATE;
}

/* The first place that arrays get is for many jobs. So a brief start does not count against a
 * device, nor does an upload that every device with slabs would need. */
static void adjust_first_starts(const clf_job *job, clf_candidate *candidates) {
    const clf_fleet *fleet = job->fleet;
    double supply[CLF_MAX_DEVICES], least = INFINITY;
    for (unsigned i = 0; i < fleet->device_count; i++) {
        bool has_slabs = candidates[i].able && !fleet->devices[i].traits.shares_memory;
        supply[i] = has_slabs ? seconds_to_supply(job, i) : 0;
        least = has_slabs ? fmin(least, supply[i]) : least;
    }
    for (unsigned i = 0; i < fleet->device_count; i++) {
        double start = job->schedule.participants[i]->start;
        candidates[i].start += fmax(supply[i] - least, 0) - (start < BRIEF_START ? start : 0);
    }
}

static void divide(const clf_task *task, const double *weights, double regret) {
    for (unsigned i = 0; i < task->operand_count; i++)
        if (clf_task_may_use_slab(task, i) && !is_view(&task->operands[i].array))
            clf_resident_divide(task->operands[i].array.storage, weights, regret);
}

double clf_choose_by_locality(const clf_job *job, size_t most, int leader,
                              clf_candidate *candidates, double *weights) {
    const clf_task *task = job->task;
    unsigned count = job->fleet->device_count;
    double regret = 0;
    for (unsigned i = 0; i < count; i++)
        weights[i] = (int)i == leader;
    if (!weigh(job, weights, &regret) && leader == CLF_ANY_DEVICE)
        adjust_first_starts(job, candidates);
    double moving = (clf_task_bytes(task, false) - clf_task_bytes(task, true)) / MOVING_RATE;
    double seconds = clf_device_set_divide(candidates, count, most, moving, weights, &regret);
    divide(task, weights, regret);
    return seconds;
}

void clf_keep_locality(const clf_job *job, const clf_candidate *candidates, double *weights) {
    unsigned count = job->fleet->device_count;
    double found[CLF_MAX_DEVICES], regret;
    bool stays = weigh(job, found, &regret);
    for (unsigned i = 0; stays && i < count; i++)
        stays = (found[i] > 0) == candidates[i].chosen;
    for (unsigned i = 0; i < count; i++)
        weights[i] = stays ? found[i] : candidates[i].chosen * weights[i];
    divide(job->task, weights, 0);
}
