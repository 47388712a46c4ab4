/* Opening and closing a fleet, which starts and stops every other part of the runtime. */
#include "base/error.h"
#include "base/host.h"
#include "device/discover.h"
#include "plan/selection.h"
#include "runtime/compiler.h"
#include "runtime/express/feeder.h"
#include "runtime/log.h"
#include "runtime/placing/version_choice.h"
#include "runtime/queue.h"
#include "runtime/tuning/tuning.h"
#include "runtime/worker.h"

#include <stdlib.h>

static bool is_idle(const void *devices, unsigned index) {
    const clf_device *device = (const clf_device *)devices + index;
    return clf_device_display(device) != CLF_DISPLAY_YES &&
           clf_device_busy(device) < CLF_BUSY_PERCENT;
}

static bool select_devices(clf_fleet *fleet, const char *selector, clf_error **error) {
    if (!selector) {
        selector = getenv("CLFLEET_DEVICES");
        selector = selector && *selector ? selector : "auto";
    }
    clf_identity *identities = calloc(clf_max(fleet->device_count, 1), sizeof *identities);
    if (!clf_allocated(identities, error))
        return false;
    for (unsigned i = 0; i < fleet->device_count; i++) {
        identities[i] = fleet->devices[i].identity;
        fleet->devices[i].verdict = clf_identity_verdict(identities, i);
    }
    bool selected[CLF_MAX_DEVICES];
    clf_machine machine = {identities, fleet->device_count, is_idle, fleet->devices};
    bool ok = clf_select(selector, &machine, selected, error);
    for (unsigned i = 0; ok && i < fleet->device_count; i++)
        fleet->devices[i].selected = selected[i];
    free(identities);
    return ok;
}

static void close_fleet(clf_fleet *fleet) {
    pthread_mutex_lock(&fleet->lock);
    clf_queue_drain(fleet);
    fleet->closing = true;
    pthread_mutex_unlock(&fleet->lock);
    clf_callbacks_stop(fleet);
    clf_watch_stop(fleet);
    clf_workers_stop(fleet);
    clf_feeders_stop(fleet);
    clf_compiler_close(fleet->compiler);
    for (unsigned i = 0; i < fleet->device_count; i++)
        clf_device_destroy(&fleet->devices[i]);
    free(fleet->devices);
    free(fleet->statuses);
    free(clf_timeline_stop(&fleet->timeline).spans);
    clf_model_store_close(fleet->model_store);
    clf_tuning_close(fleet->tuning);
    pthread_cond_destroy(&fleet->room);
    pthread_cond_destroy(&fleet->ended);
    pthread_mutex_destroy(&fleet->lock);
    free(fleet);
}

clf_fleet *clf_fleet_open(const char *selector, clf_error **error) {
    clf_fleet *fleet = calloc(1, sizeof *fleet);
    if (!clf_allocated(fleet, error))
        return NULL;
    fleet->references = 1;
    fleet->wake_workers = clf_workers_wake;
    fleet->close = close_fleet;
    fleet->cores = clf_host_cores();
    fleet->lock = fleet->timeline.lock = CLF_BRIEF_LOCK;
    pthread_cond_init(&fleet->ended, NULL);
    pthread_cond_init(&fleet->room, NULL);
    fleet->devices = clf_discover(&fleet->device_count, error);
    for (unsigned i = 0; i < fleet->device_count; i++)
        fleet->devices[i].timeline = &fleet->timeline;
    fleet->model_store = clf_model_store_open();
    fleet->tuning = clf_tuning_open(fleet->device_count, error);
    fleet->compiler = clf_compiler_open(fleet);
    fleet->statuses = calloc(clf_max(fleet->device_count, 1), sizeof *fleet->statuses);
    if (clf_log_open(fleet, error) && fleet->devices && fleet->tuning &&
        clf_allocated(fleet->model_store, error) && clf_allocated(fleet->statuses, error) &&
        clf_allocated(fleet->compiler, error) && clf_version_choice_open(fleet, error) &&
        select_devices(fleet, selector, error) && clf_feeders_start(fleet, error) &&
        clf_workers_start(fleet, error) && clf_watch_start(fleet, error))
        return fleet;
    clf_fleet_release(fleet);
    return NULL;
}
