#include "plan/selection.h"

#include "base/sizes.h"
#include "base/text.h"

#include <string.h>
#include <strings.h>

#define SPACES " \t\r\n"
#define HEX "0123456789abcdefABCDEF"

typedef enum {
    AUTO,
    ALL,
    GPU,
    CPU,
    IDLE,
    INDEX,
    PCI,
    NAME
} entry_kind;

typedef struct {
    entry_kind kind;
    bool adds;
    const char *text; /* After any prefix. */
    char address[24]; /* How the address of a device must end. */
} entry;

static char *trimmed(char *text) {
    text += strspn(text, SPACES);
    for (size_t length = strlen(text); length && strchr(SPACES, text[length - 1]);)
        text[--length] = 0;
    return text;
}

/* It takes [DOMAIN:]BUS:DEVICE[.FUNCTION]. nvidia-smi writes a domain with eight digits. */
static bool parse_address(const char *text, char *address, size_t size) {
    unsigned long numbers[4] = {0};
    char marks[5] = "";
    size_t count = 0;
    for (bool more = true; more && count < CLF_COUNT(numbers); count++) {
        size_t digits = strspn(text, HEX);
        if (!digits || digits > 8)
            return false;
        numbers[count] = strtoul(text, NULL, 16);
        marks[count] = text[digits];
        more = text[digits] != 0;
        text += digits + more;
    }
    if (!strcmp(marks, ":") || !strcmp(marks, ":."))
        snprintf(address, size, ":%02lx:%02lx.%lx", numbers[0], numbers[1], numbers[2]);
    else if (!strcmp(marks, "::") || !strcmp(marks, "::."))
        snprintf(address, size, "%04lx:%02lx:%02lx.%lx", numbers[0], numbers[1], numbers[2],
                 numbers[3]);
    else
        return false;
    return true;
}

static bool parse(char *text, entry *found, clf_error **error) {
    static const char *const words[] = {"auto", "all", "gpu", "cpu", "idle"};
    text = trimmed(text);
    *found = (entry){.adds = *text != '-'};
    found->text = text = trimmed(text + !found->adds);
    for (; found->kind < INDEX; found->kind++)
        if (strcasecmp(text, words[found->kind]) == 0)
            return true;
    if (*text && !text[strspn(text, "0123456789")])
        return true;
    if (strncasecmp(text, "pci:", 4) == 0) {
        found->kind = PCI;
        found->text = trimmed(text + 4);
        if (parse_address(found->text, found->address, sizeof found->address))
            return true;
        CLF_FAIL(error, CLF_ERROR_ARGUMENT, "'%s' is not a PCI address, such as 0000:01:00.0",
                 found->text);
        return false;
    }
    if (strncasecmp(text, "name:", 5) == 0 && text[5]) {
        found->kind = NAME;
        found->text = trimmed(text + 5);
        return true;
    }
    CLF_FAIL(error, CLF_ERROR_ARGUMENT,
             "'%s' does not name devices: use auto, all, gpu, cpu, idle, an index, pci:ADDRESS or "
             "name:TEXT",
             text);
    return false;
}

static bool ends_with(const char *text, const char *end) {
    return strcmp(text + clf_less(strlen(text), strlen(end)), end) == 0;
}

static bool matches(const entry *name, const clf_machine *machine, unsigned index) {
    const clf_identity *device = &machine->devices[index];
    /* A card is added through one driver, and removed through all of them. */
    bool counts = !name->adds || clf_identity_twin(machine->devices, index) < 0;
    switch (name->kind) {
    case AUTO:
        return clf_identity_verdict(machine->devices, index).taken;
    case ALL:
        return true;
    case GPU:
        return counts && device->kind == CLF_DEVICE_GPU;
    case CPU:
        return device->kind == CLF_DEVICE_CPU;
    case IDLE:
        return counts && device->kind == CLF_DEVICE_GPU && machine->is_idle(machine->user, index);
    case INDEX:
        return strtoull(name->text, NULL, 10) == index;
    case PCI:
        return counts && ends_with(device->pci, name->address);
    case NAME:
        return strcasestr(device->name, name->text) || strcasestr(device->chip, name->text);
    }
    return false;
}

static void report_no_match(const char *text, const clf_machine *machine, clf_error **error) {
    clf_text list;
    if (!clf_text_open(&list, error))
        return;
    for (unsigned i = 0; i < machine->count; i++) {
        const clf_identity *device = &machine->devices[i];
        fprintf(list.file, "%s%u (%s%s%s%s)", i ? ", " : "", i, device->name,
                *device->pci ? ", at " : "", device->pci,
                device->faulty     ? ", whose driver failed"
                : device->outdated ? ", whose driver is older than OpenCL 1.2"
                                   : "");
    }
    char *names = clf_text_close(&list, true, error);
    if (names)
        CLF_FAIL(error, CLF_ERROR_NO_DEVICE, "no device matches '%s'%s; the devices here are %s",
                 text, strcasecmp(text, "idle") ? "" : ": each GPU is busy or drives a display",
                 names);
    free(names);
}

static bool apply(char *text, bool is_first, const clf_machine *machine, bool *selected,
                  clf_error **error) {
    entry name;
    if (!parse(text, &name, error))
        return false;
    bool matched = false;
    int outdated = -1;
    for (unsigned i = 0; i < machine->count; i++) {
        /* A list that starts by removing starts from the default. */
        if (is_first)
            selected[i] = !name.adds && clf_identity_verdict(machine->devices, i).taken;
        if (!matches(&name, machine, i))
            continue;
        selected[i] = name.adds && clf_identity_is_usable(&machine->devices[i]);
        if (name.adds && machine->devices[i].outdated)
            outdated = (int)i;
        else
            matched = true;
    }
    /* A kind of device may be absent, but to name one that is not there is a slip. */
    if (matched || name.kind < INDEX)
        return true;
    if (outdated >= 0)
        CLF_FAIL(error, CLF_ERROR_NO_DEVICE,
                 "device %d (%s) can't be used: its driver, %s, is older than OpenCL 1.2", outdated,
                 machine->devices[outdated].name, machine->devices[outdated].platform);
    else
        report_no_match(trimmed(text), machine, error);
    return false;
}

bool clf_select(const char *selector, const clf_machine *machine, bool *selected,
                clf_error **error) {
    char *copy = strdup(selector), *rest = copy;
    bool ok = clf_allocated(copy, error);
    for (bool is_first = true; ok && rest; is_first = false)
        ok = apply(strsep(&rest, ","), is_first, machine, selected, error);
    free(copy);
    for (unsigned i = 0; ok && i < machine->count; i++)
        if (selected[i])
            return true;
    if (ok)
        report_no_match(selector, machine, error);
    return false;
}
