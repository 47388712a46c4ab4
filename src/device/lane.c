#include "device/lane.h"

#include "base/clock.h"
#include "base/error.h"
#include "device/device.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define SHORTEST_NAP 10e-6
#define LONGEST_NAP 4e-3

/* Arguments are set on a kernel object, so no two threads can share one. */
struct clf_lane_kernel {
    struct clf_lane_kernel *next;
    cl_program program;
    cl_kernel handle;
    cl_uint parameter_count;
    size_t max_group;
    char name[];
};

static bool is_to_be_timed(const clf_lane *lane) {
    return lane->role && lane->device->timeline->is_on;
}

bool clf_lane_is_stale(const clf_lane *lane) {
    return lane->is_timed != is_to_be_timed(lane);
}

/* Timing doubles the cost of a launch on NVIDIA's driver, so a queue does it only when asked. */
bool clf_lane_open(clf_lane *lane, clf_error **error) {
    if (lane->queue && !clf_lane_is_stale(lane))
        return true;
    if (!clf_device_start(lane->device, error))
        return false;
    cl_int status;
    bool is_timed = is_to_be_timed(lane);
    cl_command_queue queue = clCreateCommandQueue(
        lane->device->context, lane->device->id, is_timed ? CL_QUEUE_PROFILING_ENABLE : 0, &status);
    if (!clf_cl_ok(lane->device, status, "make a queue", error))
        return false;
    if (lane->queue)
        clReleaseCommandQueue(lane->queue);
    lane->queue = queue;
    lane->is_timed = is_timed;
    return true;
}

void clf_lane_close(clf_lane *lane) {
    while (lane->kernels) {
        struct clf_lane_kernel *kernel = lane->kernels;
        lane->kernels = kernel->next;
        clReleaseKernel(kernel->handle);
        free(kernel);
    }
    clf_pinned_free(&lane->staging);
    free(lane->unpinned_staging);
    if (lane->queue)
        clReleaseCommandQueue(lane->queue);
}

static const struct clf_lane_kernel *find_kernel(clf_lane *lane, cl_program program,
                                                 const char *name, clf_error **error) {
    for (const struct clf_lane_kernel *known = lane->kernels; known; known = known->next)
        if (known->program == program && strcmp(known->name, name) == 0)
            return known;

    size_t name_size = strlen(name) + 1;
    struct clf_lane_kernel *kernel = malloc(sizeof *kernel + name_size);
    if (!clf_allocated(kernel, error))
        return NULL;
    cl_int status;
    *kernel = (struct clf_lane_kernel){lane->kernels, program,
                                       .handle = clf_cl_kernel(program, name, &status)};
    if (status == CL_SUCCESS)
        status = clGetKernelInfo(kernel->handle, CL_KERNEL_NUM_ARGS, sizeof(cl_uint),
                                 &kernel->parameter_count, NULL);
    if (status == CL_SUCCESS)
        status =
            clGetKernelWorkGroupInfo(kernel->handle, lane->device->id, CL_KERNEL_WORK_GROUP_SIZE,
                                     sizeof kernel->max_group, &kernel->max_group, NULL);
    if (!clf_cl_ok(lane->device, status, "make a kernel object", error)) {
        if (kernel->handle)
            clReleaseKernel(kernel->handle);
        free(kernel);
        return NULL;
    }
    lane->kernels = kernel;
    memcpy(kernel->name, name, name_size);
    return kernel;
}

size_t clf_lane_max_group(clf_lane *lane, cl_program program, const char *name, clf_error **error) {
    const struct clf_lane_kernel *found = find_kernel(lane, program, name, error);
    return found ? clf_max(found->max_group, 1) : 0;
}

bool clf_lane_launch(clf_lane *lane, cl_program program, const char *name, const clf_grid *grid,
                     const clf_kernel_argument *arguments, unsigned count, clf_error **error) {
    const struct clf_lane_kernel *found = find_kernel(lane, program, name, error);
    if (!found)
        return false;
    /* A driver would take a number for a buffer, and crash. */
    if (found->parameter_count != count) {
        clf_error_set(error, CLF_ERROR_UNSUPPORTED, (int)lane->device->index, NULL,
                      "`%s` has other parameters on device %u (%s): check each #if around it", name,
                      lane->device->index, lane->device->name);
        return false;
    }
    return clf_lane_launch_object(lane, found->handle, found->name, grid, arguments, count, error);
}

bool clf_lane_launch_object(clf_lane *lane, cl_kernel kernel, const char *name,
                            const clf_grid *grid, const clf_kernel_argument *arguments,
                            unsigned count, clf_error **error) {
    cl_int status = CL_SUCCESS;
    for (unsigned i = 0; status == CL_SUCCESS && i < count; i++)
        status = clSetKernelArg(kernel, i, arguments[i].size, arguments[i].value);
    if (status == CL_SUCCESS)
        status = clEnqueueNDRangeKernel(
            lane->queue, kernel, grid->dimensions, grid->offset, grid->global,
            grid->local[0] ? grid->local : NULL, 0, NULL,
            clf_lane_expect(lane, (clf_command_info){CLF_COMMAND_KERNEL, .kernel = name}));
    lane->launches += status == CL_SUCCESS;
    return clf_lane_track(lane, status, "launch a kernel", error);
}

bool clf_lane_add_marker(clf_lane *lane, clf_error **error) {
    clf_command *marker = &lane->pending.list[lane->pending.count];
    cl_int status = clEnqueueMarkerWithWaitList(
        lane->queue, 0, NULL, clf_lane_describe(lane, marker, (clf_command_info){0}));
    lane->pending.count += status == CL_SUCCESS;
    if (status != CL_SUCCESS && clFinish(lane->queue) != CL_SUCCESS)
        clFinish(lane->queue);
    return clf_cl_ok(lane->device, status, "finish a tile", error);
}

cl_event *clf_lane_describe(const clf_lane *lane, clf_command *command, clf_command_info info) {
    info.job = lane->job;
    *command = (clf_command){NULL, info, lane->is_timed ? clf_now() : 0};
    return &command->event;
}

cl_event *clf_lane_expect(clf_lane *lane, clf_command_info info) {
    return lane->skips_events
               ? NULL
               : clf_lane_describe(lane, &lane->pending.list[lane->pending.count], info);
}

bool clf_lane_track(clf_lane *lane, cl_int status, const char *action, clf_error **error) {
    if (!clf_cl_ok(lane->device, status, action, error))
        return false;
    lane->pending.count += !lane->skips_events;
    return lane->pending.count < CLF_LANE_EVENTS || clf_lane_finish(lane, error);
}

bool clf_lane_flush(clf_lane *lane, clf_error **error) {
    return clf_cl_ok(lane->device, clFlush(lane->queue), "send its commands", error);
}

static bool is_running(cl_event event) {
    cl_int state;
    return !clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL) &&
           state > CL_COMPLETE;
}

/* A GPU's driver spins on a core for as long as it waits, so the time is slept away here first. */
static void doze(const clf_lane *lane, cl_event event) {
    clf_device_kind kind = lane->device->traits.kind;
    if (kind == CLF_DEVICE_CPU || kind == CLF_DEVICE_SIMULATOR || !is_running(event) ||
        clFlush(lane->queue))
        return;
    double start = clf_now(), since = lane->working_since > 0 ? lane->working_since : start;
    do {
        double now = clf_now(), nap = fmin(now - start, (now - since) / 32) / 8;
        if (now > lane->spin_until)
            clf_sleep(fmin(fmax(nap, SHORTEST_NAP), LONGEST_NAP));
    } while (is_running(event));
}

bool clf_command_is_running(const clf_command *command) {
    return is_running(command->event);
}

bool clf_lane_settle(clf_lane *lane, clf_command *command, clf_error **error) {
    cl_event event = command->event;
    if (!event)
        return true;
    doze(lane, event);
    cl_int status = clWaitForEvents(1, &event);
    /* If it was the wait that failed, the command may still be using the host's memory. */
    if (status != CL_SUCCESS && clFinish(lane->queue) != CL_SUCCESS)
        while (is_running(event))
            clf_sleep(LONGEST_NAP);
    if (lane->is_timed && command->info.kind)
        clf_timeline_add(lane->device->timeline,
                         (clf_span){command->info, lane->device->index, lane->role, lane->ordinal,
                                    command->enqueued_at, clf_now()},
                         event);
    clReleaseEvent(event);
    command->event = NULL;
    return clf_cl_ok(lane->device, status, "finish a tile", error);
}

/* Each event is checked: on some drivers clFinish succeeds after a command has failed, and so do
 * the commands behind it. */
bool clf_lane_settle_all(clf_lane *lane, clf_commands *commands, clf_error **error) {
    bool ok = true;
    for (unsigned i = 0; i < commands->count; i++)
        ok &= clf_lane_settle(lane, &commands->list[i], error);
    commands->count = 0;
    return ok;
}

bool clf_lane_finish(clf_lane *lane, clf_error **error) {
    bool ok = clf_lane_settle_all(lane, &lane->pending, error);
    for (unsigned i = 0; i < CLF_STAGING_SLOTS; i++)
        ok &= clf_lane_settle(lane, &lane->slots[i], error);
    free(lane->unpinned_staging);
    lane->unpinned_staging = NULL;
    return ok;
}
