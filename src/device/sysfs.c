#include "device/sysfs.h"

#include <dirent.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    char text[32];
} word;

/* The first word of a file, or "". */
static word read_word(const char *folder, const char *name) {
    char path[PATH_MAX];
    word found = {""};
    bool fits = snprintf(path, sizeof path, "%s/%s", folder, name) < PATH_MAX;
    FILE *file = fits ? fopen(path, "re") : NULL;
    if (file && fscanf(file, "%31s", found.text) != 1)
        *found.text = 0;
    if (file)
        fclose(file);
    return found;
}

static void card_folder(const char *pci, char path[PATH_MAX]) {
    const char *root = secure_getenv("CLFLEET_SYSFS");
    snprintf(path, PATH_MAX, "%s/bus/pci/devices/%s", root && *root ? root : "/sys", pci);
}

/* Sets `path` to the next entry of `listing`, which is of `folder`, that matches the pattern. */
static bool next_entry(DIR *listing, const char *folder, const char *pattern, char path[PATH_MAX]) {
    for (const struct dirent *entry; listing && (entry = readdir(listing));)
        if (fnmatch(pattern, entry->d_name, 0) == 0 &&
            snprintf(path, PATH_MAX, "%s/%s", folder, entry->d_name) < PATH_MAX)
            return true;
    return false;
}

/* A monitor that is asleep is connected but not enabled. Without connectors the answer is unknown,
 * since NVIDIA's driver shows none unless it is told to. */
static clf_display read_connectors(const char *card) {
    clf_display display = CLF_DISPLAY_UNKNOWN;
    DIR *listing = opendir(card);
    char path[PATH_MAX];
    while (display != CLF_DISPLAY_YES && next_entry(listing, card, "card*-*", path)) {
        bool in_use = strcmp(read_word(path, "status").text, "connected") == 0 ||
                      strcmp(read_word(path, "enabled").text, "enabled") == 0;
        display = in_use ? CLF_DISPLAY_YES : CLF_DISPLAY_NO;
    }
    if (listing)
        closedir(listing);
    return display;
}

clf_display clf_sysfs_display(const char *pci) {
    char folder[PATH_MAX], drm[PATH_MAX + 4], card[PATH_MAX];
    card_folder(pci, folder);
    snprintf(drm, sizeof drm, "%s/drm", folder);
    DIR *listing = opendir(drm);
    clf_display display =
        next_entry(listing, drm, "card*", card) ? read_connectors(card) : CLF_DISPLAY_UNKNOWN;
    if (listing)
        closedir(listing);
    /* The PCI classes of a 3D controller and of a processing accelerator, which have no outputs. */
    unsigned long kind = strtoul(read_word(folder, "class").text, NULL, 16) >> 8;
    return display == CLF_DISPLAY_UNKNOWN && (kind == 0x0302 || kind == 0x1200) ? CLF_DISPLAY_NO
                                                                                : display;
}

int clf_sysfs_busy(const char *pci) {
    char folder[PATH_MAX], *end;
    card_folder(pci, folder);
    word percent = read_word(folder, "gpu_busy_percent");
    long value = strtol(percent.text, &end, 10);
    return end > percent.text && value >= 0 && value <= 100 ? (int)value : -1;
}
