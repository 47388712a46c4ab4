#include "device/nvml.h"

#include <dlfcn.h>
#include <string.h>

/* Each returns 0 on success. */
typedef struct {
    int (*start)(void);
    int (*stop)(void);
    int (*find)(const char *pci, void **card);
    int (*display_active)(void *card, int *active);
    int (*utilization)(void *card, unsigned percent[2]); /* Of its cores, and of its memory. */
} nvml;

static bool load(void *library, const char *name, void *function) {
    void *symbol = dlsym(library, name);
    memcpy(function, &symbol, sizeof symbol);
    return symbol != NULL;
}

/* The library counts its starts and stops, so this disturbs no other use of it. */
static void ask(const nvml *calls, const char *pci, clf_nvml_status *status) {
    if (calls->start())
        return;
    void *card;
    int active;
    unsigned percent[2];
    if (!calls->find(pci, &card)) {
        if (!calls->display_active(card, &active))
            status->display = active ? CLF_DISPLAY_YES : CLF_DISPLAY_NO;
        if (!calls->utilization(card, percent))
            status->busy = (int)percent[0];
    }
    calls->stop();
}

clf_nvml_status clf_nvml_read(const char *pci) {
    clf_nvml_status status = {CLF_DISPLAY_UNKNOWN, -1};
    void *library = dlopen("libnvidia-ml.so.1", RTLD_NOW | RTLD_NODELETE);
    if (!library)
        return status;
    nvml calls;
    if (load(library, "nvmlInit_v2", &calls.start) && load(library, "nvmlShutdown", &calls.stop) &&
        load(library, "nvmlDeviceGetHandleByPciBusId_v2", &calls.find) &&
        load(library, "nvmlDeviceGetDisplayActive", &calls.display_active) &&
        load(library, "nvmlDeviceGetUtilizationRates", &calls.utilization))
        ask(&calls, pci, &status);
    dlclose(library);
    return status;
}
