#include "plan/selection.h"

#include "base/error.h"

#include <stdlib.h>
#include <string.h>

#define SPACES " \t\r\n"

typedef struct {
    const char *text;
    size_t length;
} entry;

static bool is(entry name, const char *word) {
    return strlen(word) == name.length && strncmp(name.text, word, name.length) == 0;
}

static bool is_index(entry name) {
    return name.length > 0 && strspn(name.text, "0123456789") == name.length;
}

/* Two drivers for one CPU would only fight over its cores, so the first has it alone. */
static bool is_automatic(const clf_traits *devices, unsigned index) {
    const clf_traits *device = &devices[index];
    if (device->emulated)
        return false;
    for (unsigned i = 0; device->kind == CLF_DEVICE_CPU && i < index; i++)
        if (devices[i].kind == CLF_DEVICE_CPU && !devices[i].emulated)
            return devices[i].platform == device->platform;
    return true;
}

static bool matches(entry name, const clf_traits *devices, unsigned index) {
    if (is_index(name))
        return strtoull(name.text, NULL, 10) == index;
    return is(name, "all") || (is(name, "auto") && is_automatic(devices, index)) ||
           (is(name, "gpu") && devices[index].kind == CLF_DEVICE_GPU) ||
           (is(name, "cpu") && devices[index].kind == CLF_DEVICE_CPU);
}

static bool check(entry name, unsigned count, clf_error **error) {
    if (is_index(name) && strtoull(name.text, NULL, 10) >= count) {
        CLF_FAIL(error, CLF_ERROR_NO_DEVICE, "there is no device %.*s", (int)name.length,
                 name.text);
        return false;
    }
    if (is_index(name) || is(name, "auto") || is(name, "all") || is(name, "gpu") || is(name, "cpu"))
        return true;
    CLF_FAIL(error, CLF_ERROR_ARGUMENT,
             "'%.*s' does not name devices: use auto, all, gpu, cpu or an index", (int)name.length,
             name.text);
    return false;
}

bool clf_select(const char *selector, const clf_traits *devices, unsigned count, bool *selected,
                clf_error **error) {
    /* A list that starts by removing starts from the default. */
    for (unsigned i = 0; i < count; i++)
        selected[i] = selector[strspn(selector, SPACES)] == '-' && is_automatic(devices, i);

    const char *rest = selector;
    do {
        rest += strspn(rest, SPACES);
        bool adds = *rest != '-';
        entry name = {rest + !adds, strcspn(rest + !adds, ",")};
        rest = name.text + name.length;
        while (name.length > 0 && strchr(SPACES, name.text[name.length - 1]))
            name.length--;
        if (!check(name, count, error))
            return false;
        for (unsigned i = 0; i < count; i++)
            if (matches(name, devices, i))
                selected[i] = adds;
    } while (*rest++);

    for (unsigned i = 0; i < count; i++)
        if (selected[i])
            return true;
    CLF_FAIL(error, CLF_ERROR_NO_DEVICE, "no device matches '%s'", selector);
    return false;
}
