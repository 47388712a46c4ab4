#include "kernel/aliases.h"

#include "base/error.h"
#include "base/type.h"

/* An expression with the value false. */
#define REFUSE(...) (CLF_FAIL(error, CLF_ERROR_ARGUMENT, __VA_ARGS__), false)

/* The array that the kernel's pointer stands for. */
static const clf_array *target_of(const clf_setting *setting) {
    return setting->out.storage ? &setting->out : &setting->in;
}

static clf_range addresses_of(const clf_array *array) {
    return clf_storage_use(array->storage, array->bytes, false).addresses;
}

/* Inputs in memory need not be one buffer, since each can be read where it is. */
static bool are_one_buffer(const clf_setting *a, const clf_setting *b) {
    const clf_array *first = target_of(a), *second = target_of(b);
    return first->storage && second->storage && first->storage->fleet == second->storage->fleet &&
           (a->out.storage || b->out.storage || clf_storage_is_stream(first->storage)) &&
           clf_range_overlaps(addresses_of(first), addresses_of(second));
}

/* Gives each parameter the first that it overlaps, directly or through others. */
static void find_leaders(const clf_kernel_launch *launch, unsigned *leaders) {
    unsigned count = launch->kernel->signature->count;
    for (unsigned i = 0; i < count; i++) {
        leaders[i] = i;
        for (unsigned j = 0; j < i; j++) {
            if (leaders[j] == leaders[i] ||
                !are_one_buffer(&launch->settings[i], &launch->settings[j]))
                continue;
            unsigned kept = (unsigned)clf_min(leaders[i], leaders[j]);
            unsigned dropped = leaders[i] + leaders[j] - kept;
            for (unsigned k = 0; k <= i; k++)
                leaders[k] = leaders[k] == dropped ? kept : leaders[k];
        }
    }
}

static bool starts_elsewhere(const clf_array *in, const clf_array *out) {
    return in->storage && out->storage && !clf_arrays_are_same(in, out);
}

/* Widens `all` to take in `other` too. Memory that was wrapped twice is wrapped once more. */
static bool widen(clf_array_use *use, clf_array *all, const clf_array *other, clf_error **error) {
    clf_range hull = clf_range_hull(addresses_of(all), addresses_of(other));
    clf_storage *storage = all->storage;
    if (storage->kind == CLF_STORAGE_WRAPPED)
        storage = other->storage;
    clf_range own = {(uintptr_t)storage->host, (uintptr_t)storage->host + storage->bytes};
    if (!clf_range_covers(own, hull)) {
        char *host = storage->host + (hull.begin - own.begin);
        storage = clf_storage_borrow(storage->fleet, CLF_STORAGE_WRAPPED, host,
                                     clf_range_size(hull), error);
        if (!storage)
            return false;
        own = hull;
        if (use->made)
            clf_storage_release(use->made);
        use->made = storage;
    }
    clf_type type = clf_range_size(hull) % clf_type_size(all->type) ? CLF_U8 : all->type;
    *all = (clf_array){storage,
                       {hull.begin - own.begin, hull.end - own.begin},
                       type,
                       1,
                       .shape = {clf_range_size(hull) / clf_type_size(type)}};
    return true;
}

static bool add_alias(const clf_kernel_launch *launch, clf_array_use *use, unsigned index,
                      clf_error **error) {
    const clf_parameter *parameters = launch->kernel->signature->parameters;
    const clf_setting *setting = &launch->settings[index];
    const clf_array *own = target_of(setting);
    clf_array all = use->out.storage ? use->out : use->in, in = use->in;
    bool is_same = clf_arrays_are_same(&all, own);
    bool is_seeded =
        starts_elsewhere(&use->in, &use->out) || starts_elsewhere(&setting->in, &setting->out);
    const char *fault = NULL;
    if (parameters[index].in_constant_memory || parameters[use->parameter].in_constant_memory)
        fault = "one of them is __constant";
    else if (is_seeded && (!is_same || (in.storage && setting->in.storage &&
                                        !clf_arrays_are_same(&in, &setting->in))))
        fault = "they start as different inputs";
    else if (!is_same && (launch->planes || !launch->kernel->moves || all.is_spread ||
                          own->is_spread || clf_storage_is_stream(own->storage)))
        fault = "here they would have to be the same array";
    if (fault)
        return REFUSE("`%s` and `%s` overlap, and %s", parameters[use->parameter].name,
                      parameters[index].name, fault);
    if (!is_same && !widen(use, &all, own, error))
        return false;
    if (in.storage || setting->in.storage)
        use->in = !is_seeded ? all : in.storage ? in : setting->in;
    if (!use->out.storage && setting->out.storage)
        use->parameter = index;
    if (use->out.storage || setting->out.storage)
        use->out = all;
    use->is_shared = true;
    return true;
}

static bool set_offset(const clf_kernel_launch *launch, unsigned index, const clf_array_use *use,
                       clf_pointer_facts *pointer, clf_error **error) {
    const clf_parameter *parameter = &launch->kernel->signature->parameters[index];
    const clf_array *all = use->out.storage ? &use->out : &use->in;
    size_t alignment = clf_kernel_alignment(launch->kernel, index);
    pointer->offset =
        addresses_of(target_of(&launch->settings[index])).begin - addresses_of(all).begin;
    return pointer->offset % alignment == 0 ||
           REFUSE("`%s` overlaps another argument, and starts %zu bytes into it, but the kernel "
                  "needs a multiple of %zu",
                  parameter->name, pointer->offset, alignment);
}

bool clf_find_buffers(const clf_kernel_launch *launch, clf_declaration *declaration,
                      clf_error **error) {
    unsigned count = launch->kernel->signature->count, leaders[CLF_MAX_PARAMETERS];
    clf_pointer_facts *pointers = declaration->pointers;
    find_leaders(launch, leaders);
    bool ok = true;
    for (unsigned i = 0; ok && i < count; i++) {
        const clf_setting *setting = &launch->settings[i];
        pointers[i] = (clf_pointer_facts){.array = -1};
        if (leaders[i] != i) {
            pointers[i].array = pointers[leaders[i]].array;
            ok = add_alias(launch, &declaration->uses[pointers[i].array], i, error);
        } else if (target_of(setting)->storage) {
            pointers[i].array = (int)declaration->use_count;
            declaration->uses[declaration->use_count++] =
                (clf_array_use){i, setting->in, .out = setting->out};
        }
    }
    for (unsigned i = 0; ok && i < count; i++)
        if (pointers[i].array >= 0 && declaration->uses[pointers[i].array].is_shared)
            ok = set_offset(launch, i, &declaration->uses[pointers[i].array], &pointers[i], error);
    return ok;
}
