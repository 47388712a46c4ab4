/* A stand-in for NVIDIA's management library. CLFLEET_NVML has "ADDRESS ACTIVE BUSY" for each card
 * that it knows, with any mark between. A BUSY of -1 is not supported, as under MIG. */
#include <stdlib.h>
#include <string.h>

#define NOT_SUPPORTED 3
#define NOT_FOUND 6

int nvmlInit_v2(void);
int nvmlShutdown(void);
int nvmlDeviceGetHandleByPciBusId_v2(const char *pci, const char **card);
int nvmlDeviceGetDisplayActive(const char *card, int *active);
int nvmlDeviceGetUtilizationRates(const char *card, int *percent);

int nvmlInit_v2(void) {
    return 0;
}

int nvmlShutdown(void) {
    return 0;
}

/* A handle is the text after the address. */
int nvmlDeviceGetHandleByPciBusId_v2(const char *pci, const char **card) {
    const char *cards = getenv("CLFLEET_NVML"), *found = cards ? strstr(cards, pci) : NULL;
    *card = found ? found + strlen(pci) : NULL;
    return found ? 0 : NOT_FOUND;
}

int nvmlDeviceGetDisplayActive(const char *card, int *active) {
    *active = (int)strtol(card, NULL, 10);
    return 0;
}

int nvmlDeviceGetUtilizationRates(const char *card, int *percent) {
    char *rest;
    strtol(card, &rest, 10);
    percent[0] = percent[1] = (int)strtol(rest, NULL, 10);
    return percent[0] < 0 ? NOT_SUPPORTED : 0;
}
