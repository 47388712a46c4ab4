#include "runtime/placing/home.h"

#include "base/clock.h"

#define BRIEF_BYTES CLF_MIB

static bool is_card(const clf_device *device) {
    return device->selected && !device->traits.shares_memory;
}

/* The device that alone has most of an input. */
static int home_of_input(const clf_fleet *fleet, const clf_operand *input) {
    clf_region region = clf_operand_region(input);
    for (unsigned i = 0; i < fleet->device_count; i++)
        if (is_card(&fleet->devices[i]) &&
            clf_resident_only_on(input->array.storage, i, &region) > clf_region_size(&region) / 2)
            return (int)i;
    return CLF_ANY_DEVICE;
}

/* The card that will have all of an output's array when kernels next use it. Until they have
 * divided the array, that is known only if there is one card. */
static int home_of_output(const clf_fleet *fleet, const clf_operand *output) {
    clf_storage *storage = output->array.storage;
    double weights[CLF_MAX_DEVICES], regret = 0;
    bool is_divided = clf_resident_division(storage, weights, &regret);
    int home = CLF_ANY_DEVICE;
    for (unsigned i = 0; i < fleet->device_count; i++) {
        clf_device *device = &fleet->devices[i];
        if (is_divided ? weights[i] == 0 : !is_card(device))
            continue;
        if (home != CLF_ANY_DEVICE || !is_card(device) ||
            storage->bytes > clf_min(clf_pool_slab_room(&device->pool), device->traits.max_buffer))
            return CLF_ANY_DEVICE;
        home = (int)i;
    }
    return home;
}

static int find_home(const clf_job *job) {
    const clf_task *task = job->task;
    int home = CLF_ANY_DEVICE;
    for (unsigned i = 0; home == CLF_ANY_DEVICE && i < task->operand_count; i++) {
        const clf_operand *operand = &task->operands[i];
        if (operand->array.storage->slabs)
            home = (clf_operand_written(operand) ? home_of_output : home_of_input)(job->fleet,
                                                                                   operand);
    }
    return home;
}

bool clf_home_choose(clf_job *job, int leader) {
    int home = !job->task->steps || job->queue.runs_alone ? CLF_ANY_DEVICE
               : leader != CLF_ANY_DEVICE                 ? leader
                                                          : find_home(job);
    bool is_sound = home != CLF_ANY_DEVICE && !job->devices[home].refused &&
                    clf_now() >= job->fleet->statuses[home].last_resort_until;
    job->device = is_sound ? home : CLF_ANY_DEVICE;
    return is_sound;
}

bool clf_home_is_brief(const clf_job *job) {
    const clf_task *task = job->task;
    for (const clf_operand *o = task->operands; o < task->operands + task->operand_count; o++) {
        clf_region region = clf_operand_region(o);
        bool is_fetched = o->array.storage->slabs && clf_operand_needs_fetching(o);
        for (unsigned i = 0; is_fetched && i < job->fleet->device_count; i++)
            if (clf_resident_only_on(o->array.storage, i, &region))
                return false;
    }
    return task->work <= (double)BRIEF_BYTES || task->operands->is_alias;
}

bool clf_home_run(clf_job *job, clf_error **error) {
    const clf_task *task = job->task;
    double began = clf_now();
    /* An eviction would write a slab's old bytes over the new. */
    clf_job_hold_arrays(job, true);
    for (unsigned i = 0; i < task->operand_count; i++) {
        clf_region region = clf_operand_region(&task->operands[i]);
        if (clf_operand_needs_fetching(&task->operands[i]) &&
            !clf_job_fetch(job, i, &region, NULL, error))
            return false;
    }
    task->run_on_host(task);
    for (const clf_operand *o = task->operands; o < task->operands + task->operand_count; o++) {
        clf_region region = clf_operand_region(o);
        if (o->array.storage->slabs && clf_operand_written(o) &&
            !clf_resident_written(o->array.storage, &region, NULL, error))
            return false;
    }
    pthread_mutex_lock(&job->fleet->lock);
    job->schedule.adapts = false;
    job->schedule.began_at = began;
    job->schedule.committed = job->schedule.steps;
    pthread_mutex_unlock(&job->fleet->lock);
    return true;
}
