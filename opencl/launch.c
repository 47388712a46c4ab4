/* Enqueueing a kernel. The engine's dispatcher decides how it runs. */
#include "base/error.h"
#include "command.h"
#include "kernel.h"

static cl_int check_arguments(cl_kernel kernel) {
    size_t local_bytes = kernel->local_bytes;
    for (cl_uint i = 0; i < kernel->count; i++) {
        if (!kernel->parameters[i].is_set)
            return CL_INVALID_KERNEL_ARGS;
        if (kernel->arguments[i].kind == CLF_GIVEN_LOCAL)
            local_bytes += clf_min(kernel->arguments[i].size, UINT32_MAX);
    }
    return local_bytes > engine.lead->traits.local_memory ? CL_OUT_OF_RESOURCES : CL_SUCCESS;
}

static cl_int set_group(cl_kernel kernel, const size_t *local, clf_grid *grid) {
    const size_t *required = kernel->required_group;
    if (!local && !required[0])
        return CL_SUCCESS;
    for (unsigned d = 0; d < 3; d++) {
        grid->local[d] = d >= grid->dimensions ? 1 : local ? local[d] : required[d];
        if (grid->local[d] > engine.lead->traits.max_items[d])
            return CL_INVALID_WORK_ITEM_SIZE;
        if (!grid->local[d] || grid->global[d] % grid->local[d] ||
            (required[0] && grid->local[d] != required[d]))
            return CL_INVALID_WORK_GROUP_SIZE;
    }
    return grid->local[0] * grid->local[1] * grid->local[2] > kernel->max_group
               ? CL_INVALID_WORK_GROUP_SIZE
               : CL_SUCCESS;
}

static cl_int set_range(const size_t *offset, const size_t *global, clf_grid *grid) {
    size_t most = engine.lead->traits.has_wide_ids ? SIZE_MAX : UINT32_MAX;
    if (grid->dimensions < 1 || grid->dimensions > 3)
        return CL_INVALID_WORK_DIMENSION;
    for (unsigned d = 0; d < 3; d++) {
        grid->global[d] = d >= grid->dimensions ? 1 : global ? global[d] : 0;
        grid->offset[d] = offset && d < grid->dimensions ? offset[d] : 0;
        if (grid->global[d] > most)
            return CL_INVALID_GLOBAL_WORK_SIZE;
        if (grid->offset[d] > most - grid->global[d])
            return CL_INVALID_GLOBAL_OFFSET;
    }
    return CL_SUCCESS;
}

static cl_int enqueue(const icd_command *command, cl_kernel kernel, const clf_driver_call *call) {
    cl_event event = icd_command_event(command, kernel->memories, kernel->count);
    if (!event)
        return CL_OUT_OF_HOST_MEMORY;
    clf_decision decision;
    clf_error *error = NULL;
    event->event.values = event->scratch = malloc(clf_untouched_values(call, NULL) + 1);
    if (!clf_allocated(event->scratch, &error) ||
        !clf_dispatch(&engine.dispatcher, kernel->shared, call, &decision, &error))
        return icd_command_enqueue(command, event, NULL, error);
    clf_untouched_values(call, event->scratch);
    clf_record_launch(kernel->record, *decision.why ? decision.why : NULL);
    event->event.device = decision.device;
    event->event.tile = decision.tile;
    event->record = kernel->record;
    event->kernel = clf_driver_kernel_retain(kernel->shared);
    event->items = clf_call_items(call);
    return icd_command_enqueue(command, event, decision.task, NULL);
}

static cl_int launch(const icd_command *command, cl_kernel kernel, cl_uint dimensions,
                     const size_t *offset, const size_t *global, const size_t *local) {
    cl_int status = icd_command_check(command);
    if (status || !icd_is(kernel, ICD_KERNEL))
        return status ? status : CL_INVALID_KERNEL;
    if (kernel->program->context != command->queue->context)
        return CL_INVALID_CONTEXT;
    clf_driver_call call = {{.dimensions = dimensions}, kernel->count, kernel->arguments};
    if ((status = set_range(offset, global, &call.grid)) || (status = check_arguments(kernel)))
        return status;
    if (clf_call_items(&call) == 0)
        return icd_command_enqueue(command, icd_command_event(command, NULL, 0), NULL, NULL);
    if ((status = set_group(kernel, local, &call.grid)))
        return status;
    return enqueue(command, kernel, &call);
}

cl_int icd_EnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                                const size_t *offset, const size_t *global, const size_t *local,
                                cl_uint wait_count, const cl_event *waits, cl_event *event) {
    const icd_command command = {queue,   CL_COMMAND_NDRANGE_KERNEL, wait_count, waits, event,
                                 CL_FALSE};
    return launch(&command, kernel, dimensions, offset, global, local);
}

cl_int icd_EnqueueTask(cl_command_queue queue, cl_kernel kernel, cl_uint wait_count,
                       const cl_event *waits, cl_event *event) {
    static const size_t one = 1;
    const icd_command command = {queue, CL_COMMAND_TASK, wait_count, waits, event, CL_FALSE};
    return launch(&command, kernel, 1, NULL, &one, &one);
}
