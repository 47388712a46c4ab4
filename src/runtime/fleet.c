#include "runtime/fleet.h"

#include "base/error.h"
#include "device/measure.h"

/* The fleet whose completion callbacks this thread makes, or NULL. */
static _Thread_local const clf_fleet *callbacks_of;

const char *clf_version(void) {
    return CLF_VERSION;
}

unsigned clf_fleet_device_count(const clf_fleet *fleet) {
    return fleet ? fleet->device_count : 0;
}

const clf_device *clf_fleet_device(const clf_fleet *fleet, unsigned index) {
    return index < clf_fleet_device_count(fleet) ? &fleet->devices[index] : NULL;
}

void clf_fleet_schedule(clf_fleet *fleet, clf_schedule_policy policy) {
    if (fleet)
        fleet->policy = policy;
}

void clf_fleet_device_memory(clf_fleet *fleet, uint64_t bytes) {
    for (unsigned i = 0; i < clf_fleet_device_count(fleet); i++)
        clf_pool_limit(&fleet->devices[i].pool, bytes);
}

bool clf_fleet_measure(clf_fleet *fleet, unsigned index, clf_measure measure, double *value,
                       clf_error **error) {
    if (!clf_given(fleet, "fleet", error) || !clf_given(value, "value", error))
        return false;
    if (index < fleet->device_count && fleet->devices[index].selected)
        return clf_measure_device(&fleet->devices[index], measure, value, error);
    CLF_FAIL(error, CLF_ERROR_ARGUMENT, "device %u is not one that the fleet selected", index);
    return false;
}

clf_fleet *clf_fleet_retain(clf_fleet *fleet) {
    atomic_fetch_add(&fleet->references, 1);
    return fleet;
}

void clf_fleet_release(clf_fleet *fleet) {
    if (!fleet || atomic_fetch_sub(&fleet->references, 1) > 1)
        return;
    if (clf_fleet_is_in_callback(fleet))
        fleet->callbacks.closes_fleet = true;
    else
        fleet->close(fleet);
}

void clf_fleet_unlock(clf_fleet *fleet) {
    fleet->wake_workers(fleet);
    pthread_mutex_unlock(&fleet->lock);
}

void clf_fleet_signal_progress(clf_fleet *fleet) {
    CLF_ASSERT_HELD(&fleet->lock);
    if (fleet->room_at && fleet->graph.count <= fleet->room_at) {
        fleet->room_at = 0;
        pthread_cond_broadcast(&fleet->room);
    }
    if (!fleet->graph.count || fleet->callbacks.first)
        pthread_cond_broadcast(&fleet->ended);
}

void clf_fleet_mark_callback_thread(const clf_fleet *fleet) {
    callbacks_of = fleet;
}

bool clf_fleet_is_in_callback(const clf_fleet *fleet) {
    return callbacks_of == fleet;
}
