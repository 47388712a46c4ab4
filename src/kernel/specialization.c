#include "kernel/specialization.h"

#include "base/error.h"
#include "device/device.h"
#include "runtime/tuning/tuning.h"

#include <inttypes.h>
#include <stdlib.h>

void clf_kernel_subject(const clf_kernel *kernel, uint64_t hash, const char *what,
                        char subject[CLF_SUBJECT_BYTES]) {
    const char *name = kernel->signature->name;
    int length = 0;
    /* Stops before any non-ASCII byte: the tuning file is UTF-8, and a cut could split a character.
     */
    while (length < 64 && name[length] > ' ' && name[length] <= '~')
        length++;
    snprintf(subject, CLF_SUBJECT_BYTES, "%.*s %016" PRIx64 " %s", length, name, hash, what);
}

static uint64_t hash_array(uint64_t hash, const clf_array *array) {
    uint64_t facts[1 + CLF_MAX_AXES] = {array->type};
    for (unsigned i = 0; i < array->axes; i++)
        facts[1 + i] = array->shape[i];
    return clf_hash(hash, facts, (1 + array->axes) * sizeof *facts);
}

static uint64_t hash_setting(uint64_t hash, const clf_setting *s) {
    const uint64_t facts[] = {s->bytes,  s->split,  s->summed, s->per_group,
                              s->stride, s->offset, s->before, s->after};
    hash = hash_array(hash_array(clf_hash(hash, facts, sizeof facts), &s->in), &s->out);
    return s->value ? clf_hash(hash, s->value, s->bytes) : hash;
}

void clf_macros_subject(const clf_kernel_launch *launch, char subject[CLF_SUBJECT_BYTES]) {
    const uint64_t facts[] = {launch->dimensions, launch->axis,      launch->planes,
                              launch->global[0],  launch->global[1], launch->global[2],
                              launch->local[0],   launch->local[1],  launch->local[2]};
    uint64_t hash = clf_hash(launch->kernel->identity, facts, sizeof facts);
    if (launch->offset[0] || launch->offset[1] || launch->offset[2])
        hash = clf_hash(hash, launch->offset, sizeof launch->offset);
    for (unsigned i = 0; i < launch->kernel->signature->count; i++)
        hash = hash_setting(hash, &launch->settings[i]);
    clf_kernel_subject(launch->kernel, hash, "macros", subject);
}

static bool has_same_parameters(const clf_kernel *kernel, const clf_kernel *specialization) {
    bool is_same = kernel->signature->count == specialization->signature->count &&
                   kernel->moves == specialization->moves;
    for (unsigned i = 0; is_same && i < kernel->signature->count; i++) {
        const clf_parameter *a = &kernel->signature->parameters[i];
        const clf_parameter *b = &specialization->signature->parameters[i];
        is_same = strcmp(a->name, b->name) == 0 && a->kind == b->kind &&
                  a->is_const == b->is_const && a->in_constant_memory == b->in_constant_memory &&
                  a->type == b->type && a->components == b->components && a->size == b->size;
    }
    return is_same;
}

/* Returns why the specialization can't stand in for the launch's kernel, or NULL. */
static const char *why_unfit(const clf_kernel_launch *launch, const clf_space *space,
                             const clf_kernel *specialization) {
    const clf_kernel *kernel = launch->kernel;
    const size_t *required = specialization->signature->required_group;
    if (!has_same_parameters(kernel, specialization))
        return "it changes the kernel's parameters";
    if (kernel->slices.count && !specialization->slices.count)
        return "it keeps the kernel from being analysed";
    if (specialization->flags & ~kernel->flags & CLF_SEES_GROUPS ||
        specialization->names_hardware_ids > kernel->names_hardware_ids)
        return "it makes the kernel depend on its work-groups";
    if (!required[0] || memcmp(required, space->local, sizeof space->local) == 0)
        return NULL;
    if (launch->local[0])
        return "it requires another local size than the one that was given";
    for (unsigned d = 0; d < 3; d++)
        if (space->global[d] % required[d])
            return "it requires a local size that does not divide the range";
    for (unsigned i = 0; i < kernel->signature->count; i++)
        if (launch->settings[i].per_group)
            return "it requires another local size than the one that a stride is declared for";
    return NULL;
}

static bool assign(clf_kernel_task *op, unsigned device, const clf_kernel *specialization,
                   clf_error **error) {
    if (!op->specializations)
        op->specializations = calloc(op->kernel->fleet->device_count, sizeof(const clf_kernel *));
    if (!clf_allocated(op->specializations, error))
        return false;
    op->specializations[device] = specialization;
    op->alignment = clf_max(op->alignment, specialization->alignment);
    return true;
}

typedef struct {
    const clf_kernel_launch *launch;
    const clf_space *space;
    const clf_kernel *specialization;
} lookup;

static clf_entry_verdict accept_macros(void *user, const clf_entry *entry) {
    lookup *e = user;
    const clf_defines *defines = clf_entry_defines(entry);
    if (defines && !json_object_size(defines))
        return CLF_ENTRY_SKIPPED;
    e->specialization = defines ? clf_kernel_specialize(e->launch->kernel, defines, NULL) : NULL;
    return e->specialization && !why_unfit(e->launch, e->space, e->specialization)
               ? CLF_ENTRY_ACCEPTED
               : CLF_ENTRY_INVALID;
}

static bool assign_to_all(clf_kernel_task *op, const clf_kernel_launch *launch, clf_error **error) {
    const char *why = why_unfit(launch, &op->declared.space, launch->specialization);
    if (why)
        CLF_FAIL(error, CLF_ERROR_UNSUPPORTED, "%s", why);
    bool ok = !why;
    for (unsigned i = 0; ok && i < op->kernel->fleet->device_count; i++)
        ok = assign(op, i, launch->specialization, error);
    return ok;
}

bool clf_specializations_choose(clf_kernel_task *op, const clf_kernel_launch *launch,
                                clf_error **error) {
    clf_fleet *fleet = op->kernel->fleet;
    const clf_space *space = &op->declared.space;
    char subject[CLF_SUBJECT_BYTES];
    clf_tuning_query query = {
        subject, .work = (double)(clf_space_steps(space) * clf_space_step_items(space))};
    if (launch->specialization)
        return assign_to_all(op, launch, error);
    if (op->kernel->program.incomplete || !clf_tuning_may_cover(fleet, query.work))
        return true;
    clf_macros_subject(launch, subject);
    for (unsigned i = 0; i < fleet->device_count; i++) {
        lookup e = {launch, space, NULL};
        if (fleet->devices[i].selected && clf_tuning_find(fleet, i, query, accept_macros, &e) &&
            !assign(op, i, e.specialization, error))
            return false;
    }
    return true;
}

static bool has_room(clf_device *device, const clf_variant *variant, size_t steps) {
    size_t left = clf_pool_total(&device->pool);
    for (unsigned i = 0; i < CLF_MAX_BUFFERS; i++) {
        size_t bytes = clf_cost_bytes(variant->buffers[i], steps);
        if (bytes > clf_min(left, device->traits.max_buffer))
            return false;
        left -= bytes;
    }
    return true;
}

bool clf_specializations_leave_no_room(const clf_kernel_task *op) {
    clf_fleet *fleet = op->kernel->fleet;
    size_t grain = clf_max(op->declared.space.local[op->declared.space.axis], 1);
    for (unsigned i = 0; op->specializations && op->task.grain > grain && i < fleet->device_count;
         i++) {
        clf_device *device = &fleet->devices[i];
        clf_variant variant = {0};
        if (device->selected && !clf_kernel_variant(&op->task, &device->traits, &variant) &&
            has_room(device, &variant, grain) && !has_room(device, &variant, op->task.grain))
            return true;
    }
    return false;
}
