#include "plan/identity.h"

#include "base/sizes.h"

#include <stdio.h>
#include <string.h>

static int class_of(const clf_identity *device) {
    return device->emulated ? 2 + (device->kind == CLF_DEVICE_SIMULATOR)
                            : device->kind == CLF_DEVICE_CPU;
}

/* A maker's own driver is faster and more complete than one that serves many makers. */
static int generality(const clf_identity *device) {
    static const char *const general[] = {"rusticl", "Portable Computing Language", "clvk",
                                          "Clover"};
    for (int i = 0; i < (int)CLF_COUNT(general); i++)
        if (strcmp(device->platform, general[i]) == 0)
            return i + 1;
    return 0;
}

int clf_identity_compare(const clf_identity *a, const clf_identity *b) {
    const int keys[] = {
        class_of(a) - class_of(b),
        !*a->pci - !*b->pci,
        strcmp(a->pci, b->pci),
        generality(a) - generality(b),
        strcmp(a->platform, b->platform),
        (int)a->driver - (int)b->driver,
        (int)a->ordinal - (int)b->ordinal,
    };
    for (size_t i = 0; i < CLF_COUNT(keys); i++)
        if (keys[i])
            return keys[i];
    return 0;
}

static bool same_hardware(const clf_identity *a, const clf_identity *b) {
    if (a->kind != b->kind || a->kind == CLF_DEVICE_CPU)
        return a->kind == b->kind;
    if (*a->pci && *b->pci)
        return strcmp(a->pci, b->pci) == 0;
    if (*a->uuid && strcmp(a->uuid, b->uuid) == 0)
        return true;
    /* Drivers name one card differently, and may give it different UUIDs. With no address to go by,
     * a second driver for a maker's cards is taken to show the same ones. */
    return a->vendor == b->vendor &&
           (generality(a) != generality(b) ||
            (!*a->uuid && strcmp(clf_identity_own_name(a), clf_identity_own_name(b)) == 0));
}

/* A driver lists each device once, so two of one platform are never the same. */
int clf_identity_twin(const clf_identity *devices, unsigned index) {
    const clf_identity *device = &devices[index];
    for (unsigned i = 0; i < index && !device->emulated; i++) {
        const clf_identity *other = &devices[i];
        if (!clf_identity_is_usable(other) || !same_hardware(other, device))
            continue;
        if (other->driver != device->driver)
            return (int)i;
        if (device->kind == CLF_DEVICE_CPU)
            break;
    }
    return -1;
}

clf_auto_choice clf_identity_verdict(const clf_identity *devices, unsigned index) {
    static const char *const taken[] = {
        [CLF_DEVICE_CPU] = "taken: the CPU, through its preferred driver",
        [CLF_DEVICE_GPU] = "taken: a GPU, through its preferred driver",
        [CLF_DEVICE_ACCELERATOR] = "taken: an accelerator, through its preferred driver",
        [CLF_DEVICE_SIMULATOR] = "",
    };
    const clf_identity *device = &devices[index];
    const char *flaw = device->faulty     ? "its driver failed to describe it"
                       : device->outdated ? "its driver is older than OpenCL 1.2"
                       : device->kind == CLF_DEVICE_SIMULATOR ? "a simulator, which is very slow"
                       : device->emulated ? "llvmpipe, which is slow and cuts long loops short"
                                          : NULL;
    int twin = flaw ? -1 : clf_identity_twin(devices, index);
    clf_auto_choice verdict = {.taken = !flaw && twin < 0};
    if (twin >= 0)
        snprintf(verdict.why, sizeof verdict.why, "left out: the same %s as device %d",
                 device->kind == CLF_DEVICE_CPU ? "CPU" : "card", twin);
    else
        snprintf(verdict.why, sizeof verdict.why, "%s%s", flaw ? "left out: " : "",
                 flaw ? flaw : taken[device->kind]);
    return verdict;
}
