#include "device/device.h"

#include "base/assert.h"
#include "device/program.h"

void clf_device_init(clf_device *device, unsigned index) {
    device->index = device->traits.index = index;
    device->name = device->identity.name;
    pthread_mutex_init(&device->context_lock, NULL);
    pthread_mutex_init(&device->pinning_lock, NULL);
    pthread_mutex_init(&device->program_lock, NULL);
    pthread_mutex_init(&device->exclusive, NULL);
    pthread_mutex_init(&device->lane_staging.lock, NULL);
    pthread_rwlock_init(&device->filling, NULL);
    clf_pool_init(&device->pool, device);
    clf_staging_pool_init(&device->staging_pool, device);
    device->express_lock = CLF_FAIR_LOCK;
    device->slab_lane = (clf_lane){.device = device, .role = CLF_ROLE_SLABS};
    for (unsigned i = 0; i < CLF_COUNT(device->bulk_lanes); i++)
        device->bulk_lanes[i] = (clf_lane){device, CLF_ROLE_SLABS, .ordinal = i + 1};
}

void clf_device_claim(clf_device *device, bool alone) {
    if (alone || !device->traits.shares_buffers)
        clf_fair_lock_take(&device->express_lock);
    pthread_mutex_lock(&device->exclusive);
}

void clf_device_yield(clf_device *device, bool alone) {
    CLF_ASSERT_HELD(&device->exclusive);
    pthread_mutex_unlock(&device->exclusive);
    if (alone || !device->traits.shares_buffers)
        clf_fair_lock_release(&device->express_lock);
}

void clf_device_destroy(clf_device *device) {
    clf_staging_pool_destroy(&device->staging_pool);
    clf_lane_staging_destroy(&device->lane_staging);
    clf_lane_close(&device->slab_lane);
    for (unsigned i = 0; i < CLF_COUNT(device->bulk_lanes); i++)
        clf_lane_close(&device->bulk_lanes[i]);
    clf_pool_destroy(&device->pool);
    clf_programs_free(device->programs);
    if (device->pinning_queue)
        clReleaseCommandQueue(device->pinning_queue);
    if (device->context)
        clReleaseContext(device->context);
    pthread_mutex_destroy(&device->exclusive);
    pthread_rwlock_destroy(&device->filling);
    pthread_mutex_destroy(&device->program_lock);
    pthread_mutex_destroy(&device->pinning_lock);
    pthread_mutex_destroy(&device->context_lock);
}

const char *clf_device_name(const clf_device *device) {
    return device->name;
}

const char *clf_device_platform(const clf_device *device) {
    return device->identity.platform;
}

clf_device_kind clf_device_type(const clf_device *device) {
    return device->traits.kind;
}

unsigned clf_device_compute_units(const clf_device *device) {
    return device->traits.compute_units;
}

unsigned clf_device_clock_mhz(const clf_device *device) {
    return device->traits.megahertz;
}

unsigned clf_device_simd_width(const clf_device *device) {
    return device->traits.simd_width;
}

const char *clf_device_features(const clf_device *device) {
    return device->features;
}

const char *clf_device_pci(const clf_device *device) {
    return device->identity.pci;
}

const char *clf_device_uuid(const clf_device *device) {
    return device->identity.uuid;
}

const char *clf_device_why(const clf_device *device) {
    return device->verdict.why;
}

uint64_t clf_device_memory(const clf_device *device) {
    return device->traits.memory;
}

bool clf_device_selected(const clf_device *device) {
    return device->selected;
}

cl_device_id clf_device_id(const clf_device *device) {
    return device->id;
}
