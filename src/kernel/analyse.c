#include "kernel/analyse.h"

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

/* A larger stream should not be held whole in host memory, as one with gaps must be. */
#define SMALL_STREAM_BYTES CLF_STREAM_MEMORY

/* The kernels that devices may run: the one that was written, and then its specializations. */
typedef struct {
    unsigned count;
    const clf_kernel *kernels[1 + CLF_MAX_DEVICES];
} kernel_list;

static void list_kernels(const clf_analysis_request *request, kernel_list *list) {
    const clf_kernel *kernel = request->launch->kernel;
    list->count = 1;
    list->kernels[0] = kernel;
    for (unsigned d = 0; request->specializations && d < kernel->fleet->device_count; d++) {
        bool is_new = request->specializations[d] != NULL;
        for (unsigned i = 0; i < list->count; i++)
            is_new &= list->kernels[i] != request->specializations[d];
        if (is_new)
            list->kernels[list->count++] = request->specializations[d];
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

/* A kernel that can tell its local size gets the same one on every device. So does one that changes
 * a variable at program scope: PoCL would give a remainder's launch another copy of that. */
static bool choose_local(const clf_kernel *kernel, clf_call *call, clf_error **error) {
    if (call->local[0] || !(kernel->flags & (CLF_SEES_GROUPS | CLF_CHANGES_GLOBAL)))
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

static bool is_large_stream(const clf_array *array) {
    return array->storage && clf_storage_is_stream(array->storage) &&
           clf_range_size(array->bytes) > SMALL_STREAM_BYTES;
}

/* The most memory that any device has, and what every device has ample room for. */
static size_t find_room(clf_fleet *fleet, size_t *ample) {
    size_t most = 0;
    *ample = SIZE_MAX;
    for (clf_device *device = fleet->devices; device < fleet->devices + fleet->device_count;
         device++) {
        if (!device->selected)
            continue;
        size_t total = clf_pool_total(&device->pool);
        most = clf_max(most, clf_min(total, device->traits.max_buffer));
        *ample = clf_min(*ample, clf_min(total / 2, device->traits.max_buffer));
    }
    return most;
}

/* Processes that share a launch must reach one verdict, so their devices do not count. They merge
 * only arrays that each of them has whole. */
static void weigh_memory(const clf_declaration *declaration, clf_fleet *fleet,
                         clf_array_facts *arrays, clf_launch_facts *facts) {
    size_t all = 0, ample;
    bool is_spread = false, has_large_stream = false;
    for (unsigned i = 0; i < declaration->use_count; i++) {
        const clf_array_use *use = &declaration->uses[i];
        all += arrays[i].bytes;
        is_spread |= use->in.is_spread || use->out.is_spread;
        has_large_stream |= is_large_stream(&use->in) || is_large_stream(&use->out);
    }
    facts->room = find_room(fleet, &ample);
    facts->room = is_spread ? 0 : facts->room;
    facts->prefers_runs = is_spread || has_large_stream || all > ample;
    for (unsigned i = 0; i < declaration->use_count; i++) {
        const clf_array *out = &declaration->uses[i].out;
        if (out->is_spread)
            arrays[i].most_merged = 1;
        else if (!facts->prefers_runs && out->storage && out->storage->slabs)
            arrays[i].most_merged = clf_max(CHEAP_MERGE_BYTES, all / CHEAP_MERGE_PART);
    }
}

static size_t put(clf_analysis *analysis, size_t used, const void *data, size_t bytes) {
    if (analysis && bytes)
        memcpy(analysis->key + used, data, bytes);
    return used + bytes;
}

/* Returns its size. With no analysis, that is all it does. */
static size_t write_key(const clf_launch_facts *facts, const kernel_list *list, size_t planes,
                        clf_analysis *analysis) {
    const clf_call *call = &facts->call;
    const size_t numbers[] = {
        call->dimensions,   facts->axis, facts->keeps_axis, facts->trusts, facts->must_run_whole,
        facts->array_count, list->count, planes > 0,        facts->room,   facts->prefers_runs};
    size_t used = put(analysis, 0, numbers, sizeof numbers);
    used = put(analysis, used, call->global, sizeof call->global);
    used = put(analysis, used, call->offset, sizeof call->offset);
    used = put(analysis, used, call->local, sizeof call->local);
    used = put(analysis, used, list->kernels, list->count * sizeof(clf_kernel *));
    used = put(analysis, used, facts->arrays, facts->array_count * sizeof *facts->arrays);
    for (unsigned i = 0; i < call->argument_count; i++) {
        const clf_call_argument *argument = &call->arguments[i];
        const size_t own[] = {(size_t)facts->pointers[i].array, facts->pointers[i].offset,
                              facts->pointers[i].bytes, argument->bytes};
        bool steers = false;
        for (unsigned k = 0; k < list->count; k++)
            steers |= list->kernels[k]->usages[i].steers;
        used = put(analysis, used, own, sizeof own);
        used =
            put(analysis, used, argument->value, steers && argument->value ? argument->bytes : 0);
    }
    return used;
}

static const size_t *local_of(const clf_kernel *kernel, const clf_call *call) {
    return kernel->signature->required_group[0] ? kernel->signature->required_group : call->local;
}

static void set_grains(const kernel_list *list, size_t planes, clf_launch_facts *facts) {
    const clf_call *call = &facts->call;
    for (unsigned d = 0; d < 3; d++) {
        size_t grain = 1;
        for (unsigned k = 0; k < list->count; k++) {
            size_t side = clf_max(local_of(list->kernels[k], call)[d], 1);
            grain *= side / clf_gcd(side, grain);
        }
        facts->grains[d] = grain;
    }
    /* With relaxed arithmetic, a CPU's vector loop and its remainder may round differently. */
    size_t *along_x = facts->grains;
    if (list->kernels[0]->relaxed && !call->local[0])
        *along_x = planes
                       ? call->global[0]
                       : *along_x / clf_gcd(*along_x, CLF_MAX_CHOSEN_GROUP) * CLF_MAX_CHOSEN_GROUP;
}

static bool decide(clf_launch_facts facts, const kernel_list *list, size_t planes,
                   clf_analysis *analysis, clf_error **error) {
    clf_call *call = &facts.call;
    if (!choose_local(list->kernels[0], call, error))
        return false;
    memcpy(analysis->local, call->local, sizeof analysis->local);
    set_grains(list, planes, &facts);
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
    analysis->verdict = slices && locals ? clf_verdict_find(&facts) : NULL;
    free(slices);
    free(locals);
    return clf_allocated(analysis->verdict, error);
}

static clf_analysis *find_or_decide(clf_kernel *kernel, const clf_launch_facts *facts,
                                    const kernel_list *list, size_t planes, clf_error **error) {
    size_t key_bytes = write_key(facts, list, planes, NULL);
    clf_analysis *analysis = malloc(sizeof *analysis + key_bytes);
    if (!clf_allocated(analysis, error))
        return NULL;
    *analysis = (clf_analysis){1, .key_bytes = key_bytes};
    write_key(facts, list, planes, analysis);
    clf_analysis *known = clf_memo_find(&kernel->memo, analysis);
    if (known || !decide(*facts, list, planes, analysis, error)) {
        clf_analysis_release(analysis);
        return known;
    }
    clf_memo_add(&kernel->memo, analysis);
    return analysis;
}

static clf_analysis *ask(const clf_analysis_request *request, const clf_declaration *declaration,
                         clf_error **error) {
    const clf_kernel_launch *launch = request->launch;
    const clf_space *space = &declaration->space;
    clf_call_argument arguments[CLF_MAX_PARAMETERS];
    clf_array_facts arrays[CLF_MAX_ARRAYS];
    for (unsigned i = 0; i < declaration->use_count; i++)
        describe_array(launch, &declaration->uses[i], &arrays[i]);
    kernel_list list;
    list_kernels(request, &list);
    clf_launch_facts facts = {
        call_of(launch, space, arguments),
        declaration->pointers,
        declaration->use_count,
        arrays,
        .axis = launch->axis,
        .keeps_axis = launch->has_axis || declaration->has_declarations,
        .trusts = request->trusts && declaration->has_declarations,
        .must_run_whole = request->must_run_whole || !clf_space_steps(space),
    };
    for (unsigned k = 0; k < list.count; k++)
        facts.must_run_whole |= clf_kernel_why_unsplittable(list.kernels[k]) != NULL;
    weigh_memory(declaration, launch->kernel->fleet, arrays, &facts);
    return find_or_decide(launch->kernel, &facts, &list, launch->planes, error);
}

/* An output of one axis with as many elements as there are planes may have one for each plane. But
 * if it is merged, and indexed further, it is a histogram of them all. Returns whether any is. */
static bool find_histograms(const clf_verdict *verdict, clf_declaration *declaration) {
    bool is_found = false;
    for (unsigned i = 0; i < declaration->use_count; i++) {
        clf_array_use *use = &declaration->uses[i];
        if (!use->pitch || use->out.axes != 1 || use->pattern.stride || use->is_shared ||
            !verdict->arrays[i].can_merge || !verdict->arrays[i].may_overrun)
            continue;
        use->pitch = 0;
        declaration->pointers[use->parameter].bytes = use->pattern.bytes =
            clf_range_size(use->out.bytes);
        is_found = true;
    }
    return is_found;
}

clf_analysis *clf_analyse(const clf_analysis_request *request, clf_declaration *declaration,
                          clf_error **error) {
    clf_analysis *analysis = ask(request, declaration, error);
    if (analysis && find_histograms(analysis->verdict, declaration)) {
        clf_analysis_release(analysis);
        analysis = ask(request, declaration, error);
    }
    if (!analysis)
        return NULL;
    clf_space *space = &declaration->space;
    space->axis = analysis->verdict->cut.axis;
    memcpy(space->local, analysis->local, sizeof space->local);
    for (unsigned i = 0; i < declaration->use_count; i++)
        declaration->uses[i].clobbered =
            !declaration->uses[i].written && analysis->verdict->arrays[i].is_stored_to;
    return analysis;
}
