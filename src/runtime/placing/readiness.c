#include "runtime/placing/readiness.h"

#include "base/clock.h"
#include "base/error.h"
#include "runtime/built.h"
#include "runtime/data/slabs.h"
#include "runtime/log.h"
#include "runtime/placing/model.h"
#include "runtime/worker.h"

#include <inttypes.h>

/* Whether tiles, which take `step_bytes` for each step, start and end where the driver can wrap. */
static bool is_wrappable(const clf_task *task, const clf_array *array, size_t step_bytes,
                         const clf_traits *device) {
    const char *start = array->storage->host + array->bytes.begin;
    size_t bytes = clf_range_size(array->bytes);
    return clf_traits_can_wrap(device, start, bytes) &&
           clf_traits_can_wrap(device, start + clf_min(step_bytes * task->grain, bytes), 0);
}

static clf_route route_of(const clf_task *task, unsigned index, const clf_device *device,
                          size_t step_bytes, bool in_slab) {
    const clf_operand *operand = &task->operands[index];
    const clf_storage *storage = operand->array.storage;
    if (in_slab || operand->untiled || operand->whole || operand->is_slight ||
        operand->access == CLF_MERGED)
        return CLF_ROUTE_RESIDENT;
    if (clf_storage_is_stream(storage))
        return CLF_ROUTE_STREAM;
    if ((clf_task_in_place(task, index) && !clf_task_overwrites(task, index, device)) ||
        (operand->isolated && device->traits.shares_memory))
        return CLF_ROUTE_PRIVATE;
    if (is_wrappable(task, &operand->array, step_bytes, &device->traits))
        return CLF_ROUTE_SHARED;
    return storage->pinned.device == device ? CLF_ROUTE_DIRECT : CLF_ROUTE_STAGED;
}

static void report_no_room(const clf_task *task, const clf_device *device,
                           const clf_tiling_request *request, clf_error **error) {
    unsigned largest = 0;
    for (unsigned i = 0; i < task->operand_count; i++)
        if (clf_cost_bytes(request->buffers[i], task->grain) >
            clf_cost_bytes(request->buffers[largest], task->grain))
            largest = i;
    clf_cost cost = request->buffers[largest];
    CLF_FAIL(error, CLF_ERROR_MEMORY,
             "the smallest tile needs %zu bytes, %zu of them for %s`%s`, and device %u (%s) may "
             "use %zu, with at most %zu in one buffer",
             clf_tiling_bytes(request, task->grain), clf_cost_bytes(cost, task->grain),
             cost.per_step ? "" : "the whole of ", task->operands[largest].name, device->index,
             device->name, request->memory_at_most,
             clf_min(request->max_buffer, request->memory_at_most));
}

static bool make_request(const clf_fleet *fleet, size_t fixed_steps, const clf_task *task,
                         clf_device *device, const bool *in_slab, clf_variant *variant,
                         clf_tiling_request *request, clf_error **error) {
    if (!clf_task_variant(task, device, variant, error))
        return false;
    *request = (clf_tiling_request){
        .grain = task->grain,
        .multiple = variant->multiple,
        .max_steps = clf_min(variant->max_steps, clf_round_up(task->steps, task->grain)),
        .enough_steps = variant->enough_steps,
        .least_steps = variant->least_steps,
        .is_heavy = variant->is_heavy,
        .fixed_steps = fixed_steps,
        .max_buffer = device->traits.max_buffer,
        .lanes = fleet->worker_pools[device->index].count,
        .serial = device->traits.kind == CLF_DEVICE_CPU,
    };
    clf_pool_room(&device->pool, &request->memory, &request->memory_at_most);
    for (unsigned i = 0; i < CLF_MAX_BUFFERS; i++)
        if (i >= task->operand_count || !in_slab[i])
            request->buffers[i] = variant->buffers[i];
    request->buffers[CLF_CONSTANTS].fixed = task->constant_bytes;
    for (unsigned i = 0; i < task->operand_count; i++) {
        clf_route route = route_of(task, i, device, variant->buffers[i].per_step, in_slab[i]);
        request->route = route > request->route ? route : request->route;
    }
    return true;
}

bool clf_fit_as_is(const clf_job *job, clf_device *device, clf_variant *variant,
                   clf_tiling *tiling) {
    clf_tiling_request request;
    if (!make_request(job->fleet, job->schedule.fixed_steps, job->task, device,
                      job->devices[device->index].setup.in_slab, variant, &request, NULL))
        return false;
    *tiling = clf_tiling_choose(&request);
    tiling->most = clf_tiling_bytes(&request, tiling->most) <= request.memory ? tiling->most : 0;
    return tiling->lanes > 0;
}

bool clf_task_fits(const clf_task *task, const clf_fleet *fleet, clf_device *device,
                   clf_error **error) {
    static const bool in_slab[CLF_MAX_OPERANDS];
    clf_variant variant;
    clf_tiling_request request;
    if (!make_request(fleet, 0, task, device, in_slab, &variant, &request, error))
        return false;
    request.memory_at_most = clf_pool_total(&device->pool);
    if (clf_tiling_choose(&request).lanes)
        return true;
    report_no_room(task, device, &request, error);
    return false;
}

/* `*need` is set to the bytes of the smallest tile, if slabs could stand in its way. */
static bool fit(clf_job *job, const clf_task *task, clf_device *device, const bool *in_slab,
                clf_tiling *tiling, size_t *need, clf_error **error) {
    clf_variant variant;
    clf_tiling_request request;
    if (!make_request(job->fleet, job->schedule.fixed_steps, task, device, in_slab, &variant,
                      &request, error))
        return false;
    size_t smallest = clf_tiling_bytes(&request, task->grain);
    if (smallest > request.memory) {
        size_t total = request.memory_at_most = clf_pool_total(&device->pool);
        *need = clf_tiling_choose(&request).lanes ? smallest : 0;
        if (*need) {
            CLF_LOG(job->fleet, CLF_LOG_INFO,
                    "job %" PRIu64 ": device %u evicts resident data, to make room for a tile of "
                    "%zu bytes",
                    job->number, device->index, smallest);
            clf_slabs_shed(device, total - smallest, &job->devices[device->index].traffic);
        }
        clf_pool_room(&device->pool, &request.memory, &request.memory_at_most);
    }
    *tiling = clf_tiling_choose(&request);
    if (!tiling->lanes)
        report_no_room(task, device, &request, error);
    return tiling->lanes > 0;
}

void clf_waive_demand(clf_job *job, unsigned device) {
    if (job->devices[device].demand)
        clf_pool_waive(&job->fleet->devices[device].pool, job->devices[device].demand);
    job->devices[device].demand = 0;
}

bool clf_fit(clf_job *job, clf_device *device, clf_error **error) {
    clf_job_device *per_device = &job->devices[device->index];
    clf_tiling *tiling = &job->devices[device->index].participant.tiling;
    size_t need;
    clf_waive_demand(job, device->index);
    do {
        need = 0;
        per_device->setup.fitted =
            fit(job, job->task, device, per_device->setup.in_slab, tiling, &need, error);
    } while (per_device->setup.fitted && need && !clf_pool_demand(&device->pool, need));
    per_device->demand = per_device->setup.fitted ? need : 0;
    per_device->setup.lacks_room = !per_device->setup.fitted && need;
    per_device->refused = !per_device->setup.fitted;
    return per_device->setup.fitted;
}

/* A source that one compiler rejects says nothing of the device itself. */
static void note_failure(clf_device_status *status, const clf_task *task, const clf_error *error) {
    clf_code code = clf_error_code(error);
    clf_status_set_warmth(status, task->family,
                          code == CLF_ERROR_BUILD ? CLF_UNBUILDABLE : CLF_COLD);
    if (code != CLF_ERROR_BUILD)
        clf_status_fail(status, clf_now());
}

/* A device that others are not waiting for had better be slow to start than slow at its first
 * tiles, which would hold up the job. */
static void pin_ahead(const clf_task *task, clf_device *device, const clf_job_device *draft) {
    const clf_tiling *tiling = &draft->participant.tiling;
    size_t lanes = clf_min(tiling->lanes, clf_divide_up(task->steps, tiling->least));
    if (draft->starts_beside && tiling->is_staged && !device->traits.shares_memory)
        clf_lane_staging_prepare(device, (unsigned)lanes);
}

bool clf_get_ready(clf_job *job, clf_task *task, uint32_t family_ordinal, clf_device *device,
                   clf_job_device *draft, clf_error **error) {
    CLF_ASSERT_NOT_HELD(&job->fleet->lock);
    clf_job_device *per_device = &job->devices[device->index];
    clf_job_setup *setup = &draft->setup;
    clf_device_status *status = &job->fleet->statuses[device->index];
    setup->fitted = setup->fitted || fit(job, task, device, setup->in_slab,
                                         &draft->participant.tiling, &(size_t){0}, error);
    if (!setup->fitted)
        return false;
    bool is_warm = clf_status_warmth(status, task->family) == CLF_WARM;
    uint64_t key = clf_model_start_key(task, device);
    double began = clf_now();
    if (!is_warm)
        clf_status_set_warmth(status, task->family, CLF_WARMING);
    setup->programs = clf_built_get(task, device, &per_device->compiled, error);
    if (!setup->programs) {
        note_failure(status, task, *error);
        return false;
    }
    pin_ahead(task, device, draft);
    draft->participant.displays = clf_status_displays(status, device);
    clf_status_set_warmth(status, task->family, CLF_WARM);
    if (!is_warm || per_device->compiled)
        CLF_LOG(job->fleet, CLF_LOG_INFO, "job %" PRIu64 ": device %u %s its programs in %.3g s",
                job->number, device->index, per_device->compiled ? "compiled" : "loaded",
                clf_now() - began);
    /* Compiling does not recur. */
    if (!is_warm && !per_device->compiled && job->schedule.adapts)
        clf_model_store_add(job->fleet->model_store, key, family_ordinal, clf_now() - began);
    return true;
}
