#include "runtime/built.h"

#include "base/error.h"

#include <stdlib.h>

struct clf_built {
    struct clf_built *next;
    const clf_device *device;
    cl_program programs[];
};

static const cl_program *recall(const clf_task *task, const clf_device *device) {
    for (const struct clf_built *known = task->built; known; known = known->next)
        if (known->device == device)
            return known->programs;
    return NULL;
}

bool clf_built_source(const clf_task *task, const clf_device *device, unsigned index,
                      clf_program_source *source) {
    clf_variant variant = {0};
    const char *refusal = index ? NULL : task->variant(task, &device->traits, &variant);
    if (index)
        task->program(task, &device->traits, index, &variant.program);
    if (variant.program.text)
        clf_program_set_apart(&device->traits, &variant.program);
    *source = variant.program;
    return !refusal;
}

clf_availability clf_built_availability(const clf_task *task, const clf_device *device,
                                        bool looks_on_disk) {
    clf_availability worst = CLF_IN_MEMORY;
    for (unsigned i = 0; !recall(task, device) && i <= task->more_programs; i++) {
        clf_program_source source;
        if (!clf_built_source(task, device, i, &source))
            return CLF_UNCOMPILED;
        if (!source.text || clf_program_find(device, &source))
            continue;
        if (!looks_on_disk || !clf_cache_has(clf_program_key(device, &source)))
            return CLF_UNCOMPILED;
        worst = CLF_ON_DISK;
    }
    return worst;
}

static const cl_program *gather(clf_task *task, clf_device *device, bool builds,
                                atomic_bool *compiled, clf_error **error) {
    const cl_program *known = recall(task, device);
    if (known)
        return known;
    struct clf_built *built =
        calloc(1, sizeof *built + (task->more_programs + 1) * sizeof(cl_program));
    if (!clf_allocated(built, error))
        return NULL;
    for (unsigned i = 0; i <= task->more_programs; i++) {
        clf_program_source source;
        clf_built_source(task, device, i, &source);
        built->programs[i] = source.built;
        if (!source.text)
            continue;
        built->programs[i] = builds ? clf_program_get(device, &source, compiled, error)
                                    : clf_program_find(device, &source);
        if (!built->programs[i]) {
            free(built);
            return NULL;
        }
    }
    built->device = device;
    while (!atomic_compare_exchange_weak(&task->built, &built->next, built))
        continue;
    return built->programs;
}

const cl_program *clf_built_get(clf_task *task, clf_device *device, atomic_bool *compiled,
                                clf_error **error) {
    return gather(task, device, true, compiled, error);
}

const cl_program *clf_built_find(clf_task *task, clf_device *device) {
    return gather(task, device, false, NULL, NULL);
}

void clf_built_free(struct clf_built *list) {
    while (list) {
        struct clf_built *next = list->next;
        free(list);
        list = next;
    }
}
