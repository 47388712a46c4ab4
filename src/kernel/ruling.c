#include "kernel/ruling.h"

#include "base/error.h"
#include "base/type.h"
#include "device/device.h"

#include <stdlib.h>
#include <string.h>

/* Every GPU of the last decade takes a group of this size, whatever the kernel. */
#define COMMON_GROUP 256

/* NVIDIA's driver reports a few bytes for a kernel that has no local memory. */
#define NO_LOCAL_BYTES 4

/* Merging goes by way of the host. For a resident output that is worth it only up to so many bytes,
 * or this part of all the arrays. */
#define CHEAP_MERGE_BYTES CLF_MIB
#define CHEAP_MERGE_PART 8

/* The kernels that devices may run: the one that was written, and then its specializations. */
typedef struct {
    unsigned count;
    const clf_kernel *kernels[1 + CLF_MAX_DEVICES];
} kernel_list;

static void list_kernels(const clf_hearing *hearing, kernel_list *list) {
    const clf_kernel *kernel = hearing->launch->kernel;
    list->count = 1;
    list->kernels[0] = kernel;
    for (unsigned d = 0; hearing->specializations && d < kernel->fleet->device_count; d++) {
        bool is_new = hearing->specializations[d] != NULL;
        for (unsigned i = 0; i < list->count; i++)
            is_new &= list->kernels[i] != hearing->specializations[d];
        if (is_new)
            list->kernels[list->count++] = hearing->specializations[d];
    }
}

static clf_call call_of(const clf_kernel_launch *launch, const clf_space *space,
                        clf_call_argument *arguments) {
    const clf_kernel *kernel = launch->kernel;
    clf_call call = {space->dimensions, .argument_count = kernel->signature->count, arguments,
                     kernel->slices.count, (const clf_slice *const *)kernel->slices.slices};
    for (unsigned d = 0; d < 3; d++) {
        call.global[d] = clf_max(space->global[d], 1);
        call.offset[d] = space->offset[d];
        call.local[d] = space->local[d];
    }
    for (unsigned i = 0; i < call.argument_count; i++) {
        const clf_setting *setting = &launch->settings[i];
        arguments[i] = (clf_call_argument){setting->value, setting->bytes, setting->is_null};
    }
    return call;
}

static bool has_local_memory(const clf_signature *signature) {
    bool has_some = signature->local_bytes > NO_LOCAL_BYTES;
    for (unsigned i = 0; i < signature->count; i++)
        has_some |= signature->parameters[i].kind == CLF_PARAMETER_LOCAL;
    return has_some;
}

/* A kernel that can tell its local size gets the same one on every device. */
static bool choose_local(const clf_kernel *kernel, clf_call *call, clf_error **error) {
    if (call->local[0] || !(kernel->flags & CLF_SEES_GROUPS))
        return true;
    size_t most = clf_min(COMMON_GROUP, kernel->signature->max_group), local[3];
    for (unsigned i = 0; i < kernel->fleet->device_count; i++)
        if (kernel->fleet->devices[i].selected)
            most = clf_min(most, kernel->fleet->devices[i].traits.max_group);
    bool is_safe = clf_choose_local_size(call, most, local) &&
                   (call->slice_count || !has_local_memory(kernel->signature));
    memcpy(call->local, local, sizeof local);
    if (!is_safe)
        CLF_FAIL(
            error, CLF_ERROR_ARGUMENT,
            "`%s` has local memory, and the local size that it was written for can't be worked "
            "out%s%s. Give that size (--local, or clf_launch_local)",
            kernel->signature->name, call->slice_count ? "" : ", since ", kernel->slices.obstacle);
    return is_safe;
}

bool clf_launch_footprint(const clf_kernel_launch *launch, clf_call_argument *arguments,
                          clf_call *call, clf_footprint *footprint) {
    clf_space space;
    if (!launch->kernel->slices.count || !clf_declare_space(launch, &space, NULL) ||
        !clf_space_steps(&space))
        return false;
    *call = call_of(launch, &space, arguments);
    if (!choose_local(launch->kernel, call, NULL))
        return false;
    clf_footprint_find(call, (clf_cut){0, call->global[0]}, footprint);
    return true;
}

/* It is part of a key, so its padding is zeros. */
static void describe_array(const clf_kernel_launch *launch, const clf_array_use *use,
                           clf_array_facts *facts) {
    const clf_parameter *parameter = &launch->kernel->signature->parameters[use->parameter];
    memset(facts, 0, sizeof *facts);
    facts->bytes = use->pattern.bytes;
    facts->is_output = use->written;
    facts->is_replaced = use->written && !clf_use_is_in_place(use);
    facts->has_planes = use->pitch != 0;
    facts->serves_planes = launch->planes > 1 && !use->pitch && use->pattern.bytes;
    facts->is_constant = parameter->in_constant_memory;
    facts->is_shiftable = clf_kernel_moves(launch->kernel, use->parameter);
    facts->summed_bytes = use->summed ? clf_type_size(use->out.type) : 0;
    facts->pattern.bytes = use->pattern.bytes;
    facts->pattern.stride = use->pattern.stride;
    facts->pattern.offset = use->pattern.offset;
    facts->pattern.items = use->pattern.items;
    facts->pattern.before = use->pattern.before;
    facts->pattern.after = use->pattern.after;
    facts->pattern.reads_only = use->pattern.reads_only;
}

/* Arrays that might not fit a device together are split however dear that is. */
static void limit_merging(const clf_declaration *declaration, clf_fleet *fleet,
                          clf_array_facts *arrays) {
    size_t all = 0, room = SIZE_MAX;
    for (unsigned i = 0; i < declaration->use_count; i++)
        all += arrays[i].bytes;
    for (unsigned d = 0; all > CHEAP_MERGE_BYTES && d < fleet->device_count; d++) {
        clf_device *device = &fleet->devices[d];
        if (device->selected)
            room = clf_min(room,
                           clf_min(clf_pool_total(&device->pool) / 2, device->traits.max_buffer));
    }
    for (unsigned i = 0; all <= room && i < declaration->use_count; i++) {
        const clf_array *out = &declaration->uses[i].out;
        if (out->storage && out->storage->kind == CLF_STORAGE_RESIDENT)
            arrays[i].most_merged = clf_max(CHEAP_MERGE_BYTES, all / CHEAP_MERGE_PART);
    }
}

static size_t put(clf_ruling *ruling, size_t used, const void *data, size_t bytes) {
    if (ruling && bytes)
        memcpy(ruling->key + used, data, bytes);
    return used + bytes;
}

/* Returns its size. With no ruling, that is all it does. */
static size_t write_key(const clf_question *question, const kernel_list *list, size_t planes,
                        clf_ruling *ruling) {
    const clf_call *call = &question->call;
    const size_t numbers[] = {
        call->dimensions,         question->axis,        question->keeps_axis, question->trusts,
        question->must_run_whole, question->array_count, list->count,          planes > 0};
    size_t used = put(ruling, 0, numbers, sizeof numbers);
    used = put(ruling, used, call->global, sizeof call->global);
    used = put(ruling, used, call->offset, sizeof call->offset);
    used = put(ruling, used, call->local, sizeof call->local);
    used = put(ruling, used, list->kernels, list->count * sizeof(clf_kernel *));
    used = put(ruling, used, question->arrays, question->array_count * sizeof *question->arrays);
    for (unsigned i = 0; i < call->argument_count; i++) {
        const clf_call_argument *argument = &call->arguments[i];
        const size_t own[] = {(size_t)question->pointers[i].array, question->pointers[i].offset,
                              argument->bytes};
        bool steers = false;
        for (unsigned k = 0; k < list->count; k++)
            steers |= list->kernels[k]->usages[i].steers;
        used = put(ruling, used, own, sizeof own);
        used = put(ruling, used, argument->value, steers && argument->value ? argument->bytes : 0);
    }
    return used;
}

static const size_t *local_of(const clf_kernel *kernel, const clf_call *call) {
    return kernel->signature->required_group[0] ? kernel->signature->required_group : call->local;
}

static void set_grains(const kernel_list *list, size_t planes, clf_question *question) {
    const clf_call *call = &question->call;
    for (unsigned d = 0; d < 3; d++) {
        size_t grain = 1;
        for (unsigned k = 0; k < list->count; k++) {
            size_t side = clf_max(local_of(list->kernels[k], call)[d], 1);
            grain *= side / clf_gcd(side, grain);
        }
        question->grains[d] = grain;
    }
    /* With relaxed arithmetic, a CPU's vector loop and its remainder may round differently. */
    size_t *along_x = question->grains;
    if (list->kernels[0]->relaxed && !call->local[0])
        *along_x = planes
                       ? call->global[0]
                       : *along_x / clf_gcd(*along_x, CLF_MAX_CHOSEN_GROUP) * CLF_MAX_CHOSEN_GROUP;
}

static bool decide(clf_question question, const kernel_list *list, size_t planes,
                   clf_ruling *ruling, clf_error **error) {
    clf_call *call = &question.call;
    if (!choose_local(list->kernels[0], call, error))
        return false;
    memcpy(ruling->local, call->local, sizeof ruling->local);
    set_grains(list, planes, &question);
    const clf_slice **slices = malloc((size_t)list->count * CLF_MAX_DEVICES * sizeof(clf_slice *));
    const size_t **locals = malloc((size_t)list->count * CLF_MAX_DEVICES * sizeof(size_t *));
    call->slices = slices;
    call->locals = locals;
    call->slice_count = 0;
    for (unsigned k = 0; slices && locals && list->kernels[0]->slices.count && k < list->count;
         k++) {
        for (unsigned i = 0; i < list->kernels[k]->slices.count; i++) {
            slices[call->slice_count] = list->kernels[k]->slices.slices[i];
            locals[call->slice_count++] = local_of(list->kernels[k], call);
        }
    }
    ruling->verdict = slices && locals ? clf_verdict_find(&question) : NULL;
    free(slices);
    free(locals);
    return clf_allocated(ruling->verdict, error);
}

static clf_ruling *find_or_decide(clf_kernel *kernel, const clf_question *question,
                                  const kernel_list *list, size_t planes, clf_error **error) {
    size_t key_bytes = write_key(question, list, planes, NULL);
    clf_ruling *ruling = malloc(sizeof *ruling + key_bytes);
    if (!clf_allocated(ruling, error))
        return NULL;
    *ruling = (clf_ruling){1, .key_bytes = key_bytes};
    write_key(question, list, planes, ruling);
    clf_ruling *known = clf_memo_find(&kernel->memo, ruling);
    if (known || !decide(*question, list, planes, ruling, error)) {
        clf_ruling_release(ruling);
        return known;
    }
    clf_memo_add(&kernel->memo, ruling);
    return ruling;
}

clf_ruling *clf_rule(const clf_hearing *hearing, clf_declaration *declaration, clf_error **error) {
    const clf_kernel_launch *launch = hearing->launch;
    clf_space *space = &declaration->space;
    clf_call_argument arguments[CLF_MAX_PARAMETERS];
    clf_array_facts arrays[CLF_MAX_ARRAYS];
    for (unsigned i = 0; i < declaration->use_count; i++)
        describe_array(launch, &declaration->uses[i], &arrays[i]);
    limit_merging(declaration, launch->kernel->fleet, arrays);
    kernel_list list;
    list_kernels(hearing, &list);
    clf_question question = {
        call_of(launch, space, arguments),
        declaration->pointers,
        declaration->use_count,
        arrays,
        .axis = launch->axis,
        .keeps_axis = launch->has_axis || declaration->has_declarations,
        .trusts = hearing->trusts && declaration->has_declarations,
        .must_run_whole = hearing->must_run_whole || !clf_space_steps(space),
    };
    for (unsigned k = 0; k < list.count; k++)
        question.must_run_whole |= clf_kernel_fetter(list.kernels[k]) != NULL;
    clf_ruling *ruling = find_or_decide(launch->kernel, &question, &list, launch->planes, error);
    if (!ruling)
        return NULL;
    space->axis = ruling->verdict->cut.axis;
    memcpy(space->local, ruling->local, sizeof space->local);
    for (unsigned i = 0; i < declaration->use_count; i++)
        declaration->uses[i].clobbered =
            !declaration->uses[i].written && ruling->verdict->arrays[i].is_stored_to;
    return ruling;
}
