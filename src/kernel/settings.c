#include "kernel/settings.h"

#include "base/error.h"
#include "base/type.h"
#include "kernel/state.h"
#include "kernel/task.h"

#include <stdlib.h>
#include <string.h>

#define MAX_ITEMS ((size_t)1 << 56)
#define LONG_RANGE ((size_t)1 << 31)

#define REFUSE(launch, ...) CLF_FAIL(&(launch)->error, CLF_ERROR_ARGUMENT, __VA_ARGS__)

static void set_array(clf_array *slot, const clf_array *array) {
    if (array->storage)
        clf_storage_retain(array->storage);
    if (slot->storage)
        clf_storage_release(slot->storage);
    *slot = *array;
}

static void clear(clf_launch *launch) {
    clf_kernel_launch *self = (clf_kernel_launch *)launch;
    for (unsigned i = 0; i < self->kernel->signature->count; i++) {
        set_array(&self->settings[i].in, &(clf_array){0});
        set_array(&self->settings[i].out, &(clf_array){0});
        free(self->settings[i].value);
    }
    clf_kernel_drop(self->kernel);
}

clf_kernel_launch *clf_as_kernel_launch(const clf_launch *launch) {
    return launch->clear == clear ? (clf_kernel_launch *)launch : NULL;
}

static bool check_items(const size_t *global, unsigned dimensions, size_t planes,
                        clf_error **error) {
    size_t room = MAX_ITEMS / clf_max(planes, 1);
    for (unsigned d = 0; d < dimensions; d++)
        room /= clf_max(global[d], 1);
    if (!room)
        CLF_FAIL(error, CLF_ERROR_UNSUPPORTED, "a range has at most 2^56 work-items");
    return room > 0;
}

clf_launch *clf_launch_new(clf_kernel *kernel, unsigned dimensions, const size_t *global,
                           clf_error **error) {
    if (!clf_given(kernel, "kernel", error) || !clf_given(global, "global", error))
        return NULL;
    if (dimensions < 1 || dimensions > 3) {
        CLF_FAIL(error, CLF_ERROR_ARGUMENT, "a range has 1 to 3 dimensions, not %u", dimensions);
        return NULL;
    }
    if (!check_items(global, dimensions, 1, error))
        return NULL;
    clf_kernel_launch *self =
        calloc(1, sizeof *self + kernel->signature->count * sizeof *self->settings);
    if (!clf_allocated(self, error))
        return NULL;
    self->launch = (clf_launch){.fleet = clf_fleet_retain(kernel->fleet),
                                .device = clf_state_device(kernel),
                                .make_task = clf_state_task_new,
                                .make_joint_task = clf_kernel_task_unsplit,
                                .clear = clear};
    self->kernel = clf_kernel_retain(kernel);
    self->dimensions = dimensions;
    self->axis = dimensions - 1;
    atomic_flag_clear(&self->warned);
    for (unsigned d = 0; d < 3; d++)
        self->global[d] = d < dimensions ? global[d] : 1;
    return &self->launch;
}

clf_kernel_launch *clf_kernel_launch_copy(const clf_kernel_launch *launch, clf_error **error) {
    clf_kernel_launch *copy = (clf_kernel_launch *)clf_launch_new(
        launch->kernel, launch->dimensions, launch->global, error);
    if (!copy)
        return NULL;
    memcpy(copy->local, launch->local, sizeof copy->local);
    memcpy(copy->offset, launch->offset, sizeof copy->offset);
    copy->axis = launch->axis;
    copy->has_axis = launch->has_axis;
    copy->trusts = launch->trusts;
    copy->planes = launch->planes;
    copy->wide_index = launch->wide_index;
    atomic_flag_test_and_set(&copy->warned);
    for (unsigned i = 0; i < launch->kernel->signature->count; i++) {
        const clf_setting *original = &launch->settings[i];
        clf_setting *setting = &copy->settings[i];
        void *value = original->value ? malloc(original->bytes) : NULL;
        if (original->value && !clf_allocated(value, error)) {
            clf_launch_release(&copy->launch);
            return NULL;
        }
        set_array(&setting->in, &original->in);
        set_array(&setting->out, &original->out);
        *setting = *original;
        setting->value = value ? memcpy(value, original->value, original->bytes) : NULL;
    }
    return copy;
}

/* Returns NULL if there is nothing to set. */
static clf_kernel_launch *own(clf_launch *launch) {
    clf_kernel_launch *self = launch ? clf_as_kernel_launch(launch) : NULL;
    if (launch && !self)
        REFUSE(launch, "a built-in operation has no range or parameters to set");
    if (self)
        clf_launch_change(launch);
    return self;
}

/* Returns the setting for a parameter of that kind, and the parameter if that is wanted. */
static clf_setting *find(clf_launch *launch, const char *name, clf_parameter_kind kind,
                         const clf_parameter **found) {
    static const char *const kinds[] = {[CLF_PARAMETER_ARRAY] = "an array",
                                        [CLF_PARAMETER_VALUE] = "a value",
                                        [CLF_PARAMETER_LOCAL] = "local memory"};
    clf_kernel_launch *self = own(launch);
    unsigned index;
    if (!self || !clf_kernel_find_parameter(self->kernel, name, &index, &launch->error))
        return NULL;
    const clf_parameter *parameter = &self->kernel->signature->parameters[index];
    if (parameter->kind != kind) {
        REFUSE(launch, "`%s` takes %s, not %s", parameter->name, kinds[parameter->kind],
               kinds[kind]);
        return NULL;
    }
    if (found)
        *found = parameter;
    return &self->settings[index];
}

void clf_launch_local(clf_launch *launch, const size_t *local) {
    clf_kernel_launch *self = own(launch);
    if (!self || !clf_given(local, "local", &launch->error))
        return;
    for (unsigned d = 0; d < 3; d++) {
        self->local[d] = d < self->dimensions ? local[d] : 1;
        if (!self->local[d])
            REFUSE(launch, "the local size is 0 in dimension %u", d);
    }
}

void clf_launch_global_offset(clf_launch *launch, const size_t *offset) {
    clf_kernel_launch *self = own(launch);
    if (!self || !clf_given(offset, "offset", &launch->error))
        return;
    unsigned long_dimensions = 0;
    for (unsigned d = 0; d < self->dimensions; d++) {
        self->offset[d] = offset[d];
        long_dimensions += offset[d] + self->global[d] >= LONG_RANGE;
        if (offset[d] > MAX_ITEMS)
            REFUSE(launch, "a global offset is at most 2^56, not %zu", offset[d]);
    }
    if (long_dimensions > 1)
        CLF_FAIL(&launch->error, CLF_ERROR_UNSUPPORTED,
                 "with its offset, a range may reach 2^31 along only one dimension");
}

static bool check_type(clf_launch *launch, const clf_parameter *parameter, const clf_array *array) {
    size_t last = array->shape[array->axes - 1], each = clf_type_size(array->type);
    if (parameter->components && parameter->type != array->type)
        REFUSE(launch, "`%s` points to %s, which takes %s, but the array is %s", parameter->name,
               parameter->type_name, clf_type_name(parameter->type), clf_type_name(array->type));
    else if (parameter->size && last * each % parameter->size)
        REFUSE(launch,
               "`%s` points to %s, of %zu bytes, but the array's last axis is %zu of %s, which is "
               "not a whole number of them",
               parameter->name, parameter->type_name, parameter->size, last,
               clf_type_name(array->type));
    return !launch->error;
}

static void give_array(clf_launch *launch, const char *name, const clf_array *array, bool writes) {
    const clf_parameter *parameter;
    clf_setting *setting = find(launch, name, CLF_PARAMETER_ARRAY, &parameter);
    if (!setting || !clf_given(array, name, &launch->error))
        return;
    if (check_type(launch, parameter, array))
        set_array(writes ? &setting->out : &setting->in, array);
    setting->is_null = false;
}

void clf_launch_in(clf_launch *launch, const char *name, const clf_array *array) {
    give_array(launch, name, array, false);
}

void clf_launch_out(clf_launch *launch, const char *name, clf_array *array) {
    give_array(launch, name, array, true);
}

void clf_launch_inout(clf_launch *launch, const char *name, clf_array *array) {
    give_array(launch, name, array, false);
    give_array(launch, name, array, true);
}

void clf_launch_null(clf_launch *launch, const char *name) {
    clf_setting *setting = find(launch, name, CLF_PARAMETER_ARRAY, NULL);
    if (!setting)
        return;
    set_array(&setting->in, &(clf_array){0});
    set_array(&setting->out, &(clf_array){0});
    setting->is_null = true;
}

void clf_launch_value(clf_launch *launch, const char *name, clf_type type, size_t count,
                      const void *numbers) {
    const clf_parameter *parameter;
    clf_setting *setting = find(launch, name, CLF_PARAMETER_VALUE, &parameter);
    if (!setting || !clf_given(numbers, name, &launch->error))
        return;
    clf_type wanted = parameter->components ? parameter->type : CLF_U8;
    size_t wanted_count = parameter->components ? parameter->components : parameter->size;
    if (type != wanted || count != wanted_count) {
        REFUSE(launch, "`%s` is of type %s, which takes %zu of %s, not %zu of %s", parameter->name,
               parameter->type_name, wanted_count, clf_type_name(wanted), count,
               clf_type_name(type) ? clf_type_name(type) : "no type");
        return;
    }
    if (!setting->value)
        setting->value = calloc(1, parameter->size);
    if (!clf_allocated(setting->value, &launch->error))
        return;
    memcpy(setting->value, numbers, count * clf_type_size(type));
    setting->bytes = parameter->size;
}

void clf_launch_number(clf_launch *launch, const char *name, double number) {
    const clf_parameter *parameter;
    if (!find(launch, name, CLF_PARAMETER_VALUE, &parameter))
        return;
    uint64_t converted;
    if (parameter->components != 1)
        REFUSE(launch, "`%s` is of type %s, which is not one number", parameter->name,
               parameter->type_name);
    else if (!clf_store_number(parameter->type, number, &converted))
        REFUSE(launch, "`%s` is of type %s, which can't hold %.17g", parameter->name,
               parameter->type_name, number);
    else
        clf_launch_value(launch, name, parameter->type, 1, &converted);
}

void clf_launch_local_memory(clf_launch *launch, const char *name, size_t bytes) {
    clf_setting *setting = find(launch, name, CLF_PARAMETER_LOCAL, NULL);
    if (setting && !bytes)
        REFUSE(launch, "the local memory of `%s` is 0 bytes", name);
    else if (setting)
        setting->bytes = bytes;
}

static clf_setting *split(clf_launch *launch, const char *name) {
    clf_setting *setting = find(launch, name, CLF_PARAMETER_ARRAY, NULL);
    if (setting)
        setting->split = true;
    return setting;
}

void clf_launch_split(clf_launch *launch, const char *name, size_t before, size_t after) {
    clf_setting *setting = split(launch, name);
    if (!setting)
        return;
    setting->before = before;
    setting->after = after;
}

static void set_stride(clf_launch *launch, const char *name, size_t elements, bool per_group) {
    clf_setting *setting = split(launch, name);
    if (!setting)
        return;
    if (!elements)
        REFUSE(launch, "the stride of `%s` is 0", name);
    setting->stride = elements;
    setting->per_group = per_group;
}

void clf_launch_stride(clf_launch *launch, const char *name, size_t elements) {
    set_stride(launch, name, elements, false);
}

void clf_launch_group_stride(clf_launch *launch, const char *name, size_t elements) {
    set_stride(launch, name, elements, true);
}

void clf_launch_offset(clf_launch *launch, const char *name, size_t elements) {
    clf_setting *setting = split(launch, name);
    if (setting)
        setting->offset = elements;
}

void clf_launch_sum(clf_launch *launch, const char *name) {
    clf_setting *setting = find(launch, name, CLF_PARAMETER_ARRAY, NULL);
    if (setting)
        setting->summed = true;
}

void clf_launch_axis(clf_launch *launch, unsigned dimension) {
    clf_kernel_launch *self = own(launch);
    if (self && dimension >= self->dimensions)
        REFUSE(launch, "the axis to cut is %u, but the range's last dimension is %u", dimension,
               self->dimensions - 1);
    else if (self)
        self->axis = dimension;
    if (self)
        self->has_axis = true;
}

void clf_launch_per_plane(clf_launch *launch, size_t planes) {
    clf_kernel_launch *self = own(launch);
    if (self && planes && self->dimensions == 3)
        REFUSE(launch, "a kernel that runs on each plane has 1 or 2 dimensions, not 3");
    else if (self && check_items(self->global, self->dimensions, planes, &launch->error))
        self->planes = planes;
}

void clf_launch_wide_index(clf_launch *launch) {
    clf_kernel_launch *self = own(launch);
    if (self)
        self->wide_index = true;
}

void clf_launch_trust(clf_launch *launch) {
    clf_kernel_launch *self = own(launch);
    if (self)
        self->trusts = true;
}
