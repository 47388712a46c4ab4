#include "runtime/placing/locality.h"

#include "plan/device_set.h"
#include "plan/resident_shares.h"

#include <math.h>

/* Bytes a second, of moving an array to a device: about what PCIe gives from ordinary memory. */
#define MOVING_RATE 10e9

/* A device that has less than 1 / HALO_PART of a view has only a neighbour's halo, not a share. */
#define HALO_PART 16

/* Loading a program takes less than this, and starting a GPU takes more. */
#define BRIEF_START 0.05

static bool is_view(const clf_operand *operand) {
    return clf_operand_bytes(operand) < operand->array.storage->bytes;
}

/* Only a whole array keeps its weights, so a view's are the bytes of it that each device has now.
 * The bytes on the host count for a device that works in host memory. Returns false if no device
 * has any. */
static bool weigh_view(const clf_fleet *fleet, const clf_operand *view, double *weights) {
    size_t size = clf_operand_bytes(view), on_host = size, least = size / HALO_PART;
    clf_region region = clf_operand_region(view);
    double found[CLF_MAX_DEVICES];
    for (unsigned i = 0; i < fleet->device_count; i++) {
        size_t bytes = clf_resident_only_on(view->array.storage, i, &region);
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

/* Gets the weights and regret of the job's largest array that is on some device. Returns false, and
 * sets nothing, if there is none. */
static bool weigh(const clf_job *job, double *weights, double *regret) {
    size_t largest = 0;
    for (unsigned i = 0; i < job->task->operand_count; i++) {
        const clf_operand *operand = &job->task->operands[i];
        if (clf_task_may_use_slab(job->task, i) && clf_operand_bytes(operand) > largest &&
            (is_view(operand) ? weigh_view(job->fleet, operand, weights)
                              : clf_resident_division(operand->array.storage, weights, regret)))
            largest = clf_operand_bytes(operand);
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

/* Arrays stay where they are first placed for many jobs. So a brief start does not count against a
 * device, nor does an upload that every device with slabs would need. */
static void adjust_first_delays(clf_job *job) {
    const clf_fleet *fleet = job->fleet;
    double supply[CLF_MAX_DEVICES], least = INFINITY;
    for (unsigned i = 0; i < fleet->device_count; i++) {
        bool has_slabs = job->schedule.participants[i]->prospects.eligible &&
                         !fleet->devices[i].traits.shares_memory;
        supply[i] = has_slabs ? seconds_to_supply(job, i) : 0;
        least = has_slabs ? fmin(least, supply[i]) : least;
    }
    for (unsigned i = 0; i < fleet->device_count; i++) {
        clf_participant *participant = job->schedule.participants[i];
        double start = participant->start;
        participant->prospects.delay +=
            fmax(supply[i] - least, 0) - (start < BRIEF_START ? start : 0);
    }
}

static bool reads_only_host_memory(const clf_task *task) {
    bool reads = false;
    for (unsigned i = 0; i < task->operand_count; i++) {
        if (clf_operand_written(&task->operands[i]))
            continue;
        if (clf_task_may_use_slab(task, i))
            return false;
        reads = true;
    }
    return reads;
}

/* In a job that makes resident arrays from the host's memory, a card's time is mostly its upload,
 * which later jobs will not repeat. A slower CPU must not win a lasting share by that. */
static void leave_to_cards(clf_job *job) {
    const clf_participant *fastest = clf_device_set_fastest(&job->schedule);
    if (!fastest || fastest->on_host || !reads_only_host_memory(job->task))
        return;
    for (unsigned i = 0; i < job->fleet->device_count; i++)
        if (job->schedule.participants[i]->on_host)
            job->schedule.participants[i]->prospects.eligible = false;
}

/* Stores the participants' weights in the job's whole arrays, for later jobs. */
static void keep_weights(const clf_job *job, double regret) {
    const clf_task *task = job->task;
    double weights[CLF_MAX_DEVICES];
    for (unsigned i = 0; i < job->fleet->device_count; i++)
        weights[i] = job->schedule.participants[i]->weight;
    for (unsigned i = 0; i < task->operand_count; i++)
        if (clf_task_may_use_slab(task, i) && !is_view(&task->operands[i]))
            clf_resident_divide(task->operands[i].array.storage, weights, regret);
}

double clf_choose_by_locality(clf_job *job, size_t most, bool has_leader) {
    const clf_task *task = job->task;
    double found[CLF_MAX_DEVICES], regret = 0;
    bool has_place = weigh(job, found, &regret);
    for (unsigned i = 0; has_place && i < job->fleet->device_count; i++)
        job->schedule.participants[i]->weight = found[i];
    if (!has_place && !has_leader)
        adjust_first_delays(job);
    if (!has_leader)
        leave_to_cards(job);
    double moving = (clf_task_bytes(task, false) - clf_task_bytes(task, true)) / MOVING_RATE;
    double seconds = clf_resident_shares_choose(&job->schedule, most, moving, &regret);
    keep_weights(job, regret);
    return seconds;
}

void clf_keep_locality(clf_job *job) {
    clf_participant *const *participants = job->schedule.participants;
    unsigned count = job->fleet->device_count;
    double found[CLF_MAX_DEVICES], regret;
    bool stays = weigh(job, found, &regret);
    for (unsigned i = 0; stays && i < count; i++)
        stays = (found[i] > 0) == clf_participant_is_active(participants[i]);
    for (unsigned i = 0; i < count; i++) {
        if (stays)
            participants[i]->weight = found[i];
        else if (!clf_participant_is_active(participants[i]))
            participants[i]->weight = 0;
    }
    keep_weights(job, 0);
}
