#include "runtime/built.h"

#include "base/error.h"

#include <stdlib.h>

struct clf_built {
    struct clf_built *next;
    const clf_device *device;
    cl_program programs[];
};

static const cl_program *gather(clf_task *task, clf_device *device, bool builds,
                                atomic_bool *compiled, clf_error **error) {
    for (const struct clf_built *known = task->built; known; known = known->next)
        if (known->device == device)
            return known->programs;
    struct clf_built *built =
        calloc(1, sizeof *built + (task->more_programs + 1) * sizeof(cl_program));
    if (!clf_allocated(built, error))
        return NULL;
    clf_variant variant = {0};
    task->variant(task, &device->traits, &variant);
    for (unsigned i = 0; i <= task->more_programs; i++) {
        if (i)
            task->program(task, &device->traits, i, &variant.program);
        built->programs[i] = variant.program.built;
        if (!variant.program.text)
            continue;
        clf_program_set_apart(&device->traits, &variant.program);
        built->programs[i] = builds ? clf_program_get(device, &variant.program, compiled, error)
                                    : clf_program_find(device, &variant.program);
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
