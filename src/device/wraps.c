#include "device/wraps.h"

#include "device/device.h"

#include <stdlib.h>

/* Guards the list, and each wrap's `users` and `memory`. The driver is called without it, so a wrap
 * is listed from before its buffer is made until after that is released. */
static pthread_mutex_t lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
static clf_wrap *wraps;

/* Each fleet has a clf_device of its own for the driver's one device. */
static clf_wrap *find_overlap(const clf_wrap *wanted) {
    clf_wrap *other = wraps;
    while (other && !(clf_range_overlaps(other->addresses, wanted->addresses) &&
                      other->device->id == wanted->device->id))
        other = other->next;
    return other;
}

/* A part of a span is not shared. The rest could be freed, or changed behind a driver's cached
 * copy, while the part kept the buffer alive. */
static bool can_share(const clf_wrap *held, const clf_wrap *wanted) {
    return held->mode == CLF_WRAP_SHARED && wanted->mode == CLF_WRAP_SHARED &&
           held->device == wanted->device && held->users && held->memory &&
           held->addresses.begin == wanted->addresses.begin &&
           held->addresses.end == wanted->addresses.end;
}

/* Returns `wanted` once it is listed, or the wrap to use in its place, or NULL. */
static clf_wrap *reserve(clf_wrap *wanted) {
    pthread_mutex_lock(&lock);
    clf_wrap *found = find_overlap(wanted);
    if (!found) {
        wanted->next = wraps;
        wanted->link = &wraps;
        if (wraps)
            wraps->link = &wanted->next;
        found = wraps = wanted;
    } else if (can_share(found, wanted)) {
        found->users++;
    } else {
        found = NULL;
    }
    pthread_mutex_unlock(&lock);
    return found;
}

static void forget(clf_wrap *wrap) {
    pthread_mutex_lock(&lock);
    *wrap->link = wrap->next;
    if (wrap->next)
        wrap->next->link = wrap->link;
    pthread_mutex_unlock(&lock);
    free(wrap);
}

clf_wrap *clf_wrap_take(const clf_device *device, char *data, size_t bytes, clf_wrap_mode mode) {
    clf_wrap *wrap = malloc(sizeof *wrap);
    if (!wrap)
        return NULL;
    *wrap = (clf_wrap){.device = device,
                       .addresses = {(uintptr_t)data, (uintptr_t)data + bytes},
                       .mode = mode,
                       .users = 1};
    clf_wrap *reserved = reserve(wrap);
    if (reserved != wrap) {
        free(wrap);
        return reserved;
    }
    if (mode == CLF_WRAP_NONE)
        return wrap;
    cl_mem_flags access = mode == CLF_WRAP_WRITTEN ? CL_MEM_READ_WRITE : CL_MEM_READ_ONLY;
    cl_mem memory =
        clCreateBuffer(device->context, CL_MEM_USE_HOST_PTR | access, bytes, data, NULL);
    if (!memory) {
        forget(wrap);
        return NULL;
    }
    pthread_mutex_lock(&lock);
    wrap->memory = memory;
    pthread_mutex_unlock(&lock);
    return wrap;
}

void clf_wrap_release(clf_wrap *wrap) {
    if (!wrap)
        return;
    pthread_mutex_lock(&lock);
    bool is_last = !--wrap->users;
    pthread_mutex_unlock(&lock);
    if (!is_last)
        return;
    if (wrap->memory)
        clReleaseMemObject(wrap->memory);
    forget(wrap);
}
