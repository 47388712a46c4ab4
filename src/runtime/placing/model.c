#include "runtime/placing/model.h"

#include <math.h>

/* Until they are measured: loading a program, and a GPU's driver making a context. */
#define LOAD_SECONDS 0.02
#define CONTEXT_SECONDS 0.3

/* A device that had less than this part of a job's steps, and of its time, has shown little but the
 * overhead of its tiles, so its pace is not recorded. */
#define TELLING_PART 0.2

/* A device set that needed reserves is charged the time that it would have taken without them. That
 * is a guess, so the set is taken to have done at least this part of the steps. */
#define LEAST_OWN_PART 0.1

/* In a job's kind, an operand is one byte: its kind of storage, above this many bits of access. */
#define ACCESS_BITS 4

/* These go into stored keys, so their values must stay. */
enum {
    PACE,
    COLD_MEMBER,
    WARM_MEMBER,
    COLD_START,
    WARM_START
};

static uint64_t key_with(uint64_t key, const clf_device *device, uint64_t what) {
    const uint64_t parts[] = {device->speed_key, what};
    return clf_hash(key, parts, sizeof parts);
}

/* The output of a user's kernel is of one kind, whether or not it proves to need no zeroing. */
static clf_access access_of(const clf_operand *operand) {
    return operand->alignment && operand->access == CLF_WRITE ? CLF_ZEROED : operand->access;
}

void clf_model_open(clf_job *job) {
    const clf_task *task = job->task;
    if (job->model.kind)
        return;
    uint8_t facts[CLF_MAX_OPERANDS + 1] = {(uint8_t)ilogb(task->work)};
    for (unsigned i = 0; i < task->operand_count; i++) {
        const clf_operand *operand = &task->operands[i];
        facts[i + 1] = (uint8_t)(operand->array.storage->kind << ACCESS_BITS | access_of(operand));
    }
    job->model.kind = clf_hash(task->kind, facts, task->operand_count + 1);
    if (job->schedule.adapts) {
        job->model.ordinal = clf_model_store_count(job->fleet->model_store, job->model.kind);
        job->model.family_ordinal = clf_model_store_count(job->fleet->model_store, task->family);
    }
}

static bool is_warm(const clf_job *job, unsigned device) {
    return clf_status_warmth(&job->fleet->statuses[device], job->task->family) == CLF_WARM;
}

/* A device set's time includes the start of those that are cold. */
static uint64_t with_member(uint64_t key, const clf_job *job, unsigned device) {
    return key_with(key, &job->fleet->devices[device],
                    is_warm(job, device) ? WARM_MEMBER : COLD_MEMBER);
}

clf_estimate clf_model_recall(const clf_job *job, uint64_t key) {
    clf_estimate found = clf_model_store_recall(job->fleet->model_store, key, job->model.ordinal);
    found.seconds *= job->task->work;
    found.latest *= job->task->work;
    return found;
}

uint64_t clf_model_start_key(const clf_task *task, const clf_device *device) {
    return key_with(task->family, device, device->context ? WARM_START : COLD_START);
}

/* One slow start proves little: a GPU's first after a boot takes seconds. */
static double start_of(const clf_job *job, const clf_device *device) {
    clf_estimate known = clf_model_store_recall(
        job->fleet->model_store, clf_model_start_key(job->task, device), job->model.family_ordinal);
    double usual =
        device->context || device->traits.kind == CLF_DEVICE_CPU ? LOAD_SECONDS : CONTEXT_SECONDS;
    return known.runs >= CLF_LEAST_RUNS ? known.seconds
           : known.runs                 ? fmin(known.seconds, usual)
                                        : usual;
}

void clf_model_of_device(clf_job *job, unsigned device) {
    const clf_device *own = &job->fleet->devices[device];
    clf_participant *participant = job->schedule.participants[device];
    participant->start = is_warm(job, device) ? 0 : start_of(job, own);
    /* A start that has outlasted one job may be a long one, as of a context or a compiler. */
    if (clf_status_warmth(&job->fleet->statuses[device], job->task->family) == CLF_WARMING)
        participant->start = fmax(participant->start, CONTEXT_SECONDS);
    participant->prospects.busy = clf_model_recall(job, key_with(job->model.kind, own, PACE));
    participant->prospects.alone = clf_model_recall(job, with_member(job->model.kind, job, device));
}

uint64_t clf_model_device_set(const clf_job *job) {
    uint64_t key = job->model.kind;
    for (unsigned i = 0; i < job->fleet->device_count; i++)
        if (clf_participant_is_active(job->schedule.participants[i]))
            key = with_member(key, job, i);
    return key;
}

static bool ran_alone(const clf_job *job) {
    return job->model.placement == job->fleet->placements;
}

void clf_model_learn_express(const clf_job *job, const clf_device *device, double seconds,
                             double now) {
    if (!job->schedule.adapts)
        return;
    clf_model_store *model_store = job->fleet->model_store;
    double work = job->task->work;
    clf_model_store_add(model_store, key_with(job->model.kind, device, PACE), job->model.ordinal,
                        seconds / work);
    if (ran_alone(job))
        clf_model_store_add(model_store, job->model.device_set, job->model.ordinal,
                            (now - job->schedule.began_at) / work);
}

/* A reserve that joins a job on resident arrays gets its tiles from the host, which says nothing of
 * its pace with the data in place. */
static bool went_without_slabs(const clf_job *job, unsigned device) {
    return job->schedule.participants[device]->late &&
           !job->fleet->devices[device].traits.shares_memory &&
           clf_task_bytes(job->task, true) < clf_task_bytes(job->task, false);
}

void clf_model_learn(const clf_job *job) {
    const clf_schedule *schedule = &job->schedule;
    if (job->error || job->device_error || !schedule->adapts || !schedule->steps)
        return;
    clf_model_store *model_store = job->fleet->model_store;
    double steps = (double)schedule->steps, seconds = job->ended_at - schedule->began_at;
    double by_first_devices = 0;
    bool is_typical = ran_alone(job);
    for (unsigned i = 0; i < schedule->device_count; i++) {
        const clf_participant *participant = schedule->participants[i];
        const clf_pace *pace = &participant->pace;
        if ((pace->done > TELLING_PART * steps || pace->busy > TELLING_PART * seconds) &&
            !went_without_slabs(job, i))
            clf_model_store_add(
                model_store, key_with(job->model.kind, &job->fleet->devices[i], PACE),
                job->model.ordinal, pace->busy / pace->done * steps / job->task->work);
        by_first_devices += participant->late ? 0 : pace->done;
        is_typical &= participant->late || !job->devices[i].compiled;
    }
    if (is_typical)
        clf_model_store_add(model_store, job->model.device_set, job->model.ordinal,
                            seconds / fmax(by_first_devices / steps, LEAST_OWN_PART) /
                                job->task->work);
}
