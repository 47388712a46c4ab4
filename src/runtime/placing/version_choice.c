#include "runtime/placing/version_choice.h"

#include "base/error.h"
#include "runtime/built.h"
#include "runtime/compiler.h"
#include "runtime/log.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

bool clf_version_choice_open(clf_fleet *fleet, clf_error **error) {
    static const char *const names[] = {[CLF_PROGRAMS_AUTO] = "auto",
                                        [CLF_PROGRAMS_GENERAL] = "general",
                                        [CLF_PROGRAMS_SPECIALIZED] = "specialized"};
    const char *given = getenv("CLFLEET_PROGRAMS");
    for (unsigned i = 0; i < CLF_COUNT(names); i++) {
        if (!given || !*given || strcmp(given, names[i]) == 0) {
            fleet->programs = (clf_program_policy)i;
            return true;
        }
    }
    CLF_FAIL(error, CLF_ERROR_ARGUMENT,
             "CLFLEET_PROGRAMS must be auto, general or specialized, not `%s`", given);
    return false;
}

static bool may_run(const clf_device *device, int pinned) {
    return device->selected && (pinned == CLF_ANY_DEVICE || pinned == (int)device->index);
}

static bool is_at_hand(const clf_device *device, int pinned) {
    return may_run(device, pinned) && (device->context || device->traits.kind == CLF_DEVICE_CPU);
}

/* A job starts on the devices that are soonest ready, so a GPU that has no context yet matters only
 * if there is no other. */
static bool matters(const clf_fleet *fleet, const clf_device *device, int pinned) {
    bool has_any = false;
    for (unsigned i = 0; i < fleet->device_count; i++)
        has_any |= is_at_hand(&fleet->devices[i], pinned);
    return has_any ? is_at_hand(device, pinned) : may_run(device, pinned);
}

/* The best that any device has. The scheduler starts the others beside the job. */
static clf_availability availability_of(const clf_fleet *fleet, const clf_task *task, int pinned,
                                        bool looks_on_disk) {
    clf_availability best = CLF_UNCOMPILED;
    for (const clf_device *device = fleet->devices;
         best != CLF_IN_MEMORY && device < fleet->devices + fleet->device_count; device++) {
        clf_availability own = matters(fleet, device, pinned)
                                   ? clf_built_availability(task, device, looks_on_disk)
                                   : CLF_UNCOMPILED;
        best = own < best ? own : best;
    }
    return best;
}

bool clf_may_want_general(clf_fleet *fleet, const clf_task *task) {
    return fleet->programs == CLF_PROGRAMS_GENERAL ||
           (fleet->programs == CLF_PROGRAMS_AUTO &&
            availability_of(fleet, task, CLF_ANY_DEVICE, false) != CLF_IN_MEMORY);
}

/* The count is stored with the speeds, so that a command which is run again and again comes to
 * have its specialized programs too. */
static uint32_t count_use(clf_fleet *fleet, const clf_task *task) {
    const int64_t facts[] = {(int64_t)task->general->family, ilogb(task->work)};
    return clf_model_store_count(fleet->model_store, clf_hash(task->kind, facts, sizeof facts));
}

static clf_specialization choose(clf_fleet *fleet, const clf_task *task, int pinned) {
    clf_specialization_case job = {.specialized = availability_of(fleet, task, pinned, true),
                                   .loss = INFINITY,
                                   .work = task->work};
    if (job.specialized == CLF_IN_MEMORY)
        return CLF_RUN_SPECIALIZED;
    job.general = availability_of(fleet, task->general, pinned, true);
    job.uses = count_use(fleet, task);
    for (const clf_device *device = fleet->devices; device < fleet->devices + fleet->device_count;
         device++)
        if (matters(fleet, device, pinned))
            job.loss = fmin(job.loss, clf_general_seconds(&device->traits, task->offer.taps));
    return clf_specialization_choose(job);
}

clf_task *clf_choose_version(clf_fleet *fleet, clf_task *task, int device) {
    if (!task->general)
        return task;
    clf_specialization choice =
        fleet->programs == CLF_PROGRAMS_GENERAL ? CLF_RUN_GENERAL : choose(fleet, task, device);
    if (choice == CLF_RUN_SPECIALIZED)
        return task;
    for (unsigned i = 0; choice == CLF_RUN_GENERAL_AND_BUILD && i < fleet->device_count; i++)
        if (matters(fleet, &fleet->devices[i], device))
            clf_compiler_ask(fleet, task, &fleet->devices[i]);
    CLF_LOG(fleet, CLF_LOG_INFO, "a job runs general programs%s",
            choice == CLF_RUN_GENERAL ? "" : ", while its specialized ones are built");
    return task->general;
}
