#include "command.h"

#include "memory.h"

/* A longer wait list is copied to the heap. */
#define FEW_WAITS 16

cl_int icd_command_check(const icd_command *command) {
    if (!icd_is(command->queue, ICD_QUEUE))
        return CL_INVALID_COMMAND_QUEUE;
    if (!command->wait_count != !command->waits)
        return CL_INVALID_EVENT_WAIT_LIST;
    for (cl_uint i = 0; i < command->wait_count; i++) {
        if (!icd_is(command->waits[i], ICD_EVENT))
            return CL_INVALID_EVENT_WAIT_LIST;
        if (command->waits[i]->context != command->queue->context)
            return CL_INVALID_CONTEXT;
    }
    return CL_SUCCESS;
}

cl_int icd_command_check_memory(const icd_command *command, cl_mem one, cl_mem other) {
    cl_int status = icd_command_check(command);
    if (status)
        return status;
    if (!icd_is(one, ICD_MEMORY) || !icd_is(other, ICD_MEMORY))
        return CL_INVALID_MEM_OBJECT;
    cl_context context = command->queue->context;
    return one->member.context == context && other->member.context == context ? CL_SUCCESS
                                                                              : CL_INVALID_CONTEXT;
}

cl_event icd_command_event(const icd_command *command, const cl_mem *memories, unsigned count) {
    cl_event event = icd_event_new(command->queue->context, command->type, count);
    if (!event)
        return NULL;
    event->queue = command->queue;
    event->queue->holders++;
    for (unsigned i = 0; i < count; i++) {
        if (!memories[i])
            continue;
        memories[i]->holders++;
        event->memories[event->memory_count++] = memories[i];
    }
    return event;
}

static bool enqueue(const icd_command *command, cl_event event) {
    clf_event *few[FEW_WAITS] = {0};
    clf_event **earlier =
        command->wait_count > FEW_WAITS ? malloc(command->wait_count * sizeof(clf_event *)) : few;
    for (cl_uint i = 0; earlier && i < command->wait_count; i++)
        earlier[i] = &command->waits[i]->event;
    bool ok = earlier && clf_event_enqueue(&event->event, &command->queue->sequence, earlier,
                                           command->wait_count, NULL);
    if (earlier != few)
        free(earlier);
    return ok;
}

cl_int icd_command_enqueue(const icd_command *command, cl_event event, clf_task *task,
                           clf_error *error) {
    if (event)
        event->event.task = task;
    else if (task)
        clf_task_release(task);
    cl_int status = error                              ? icd_fail(command->queue->context, error)
                    : event && enqueue(command, event) ? CL_SUCCESS
                                                       : CL_OUT_OF_HOST_MEMORY;
    if (!status && event && command->blocks) {
        clf_event_wait(&event->event);
        status = icd_event_status(event);
    }
    if (!status && command->event_out)
        *command->event_out = event;
    else if (event)
        icd_ReleaseEvent(event);
    return status;
}

/* A marker or a barrier. With no wait list it follows all that is in the queue. */
static cl_int enqueue_point(const icd_command *command) {
    cl_int status = icd_command_check(command);
    if (status)
        return status;
    cl_event event = icd_command_event(command, NULL, 0);
    if (event) {
        event->event.follows_all = !command->wait_count;
        event->event.is_barrier = command->type == CL_COMMAND_BARRIER;
    }
    return icd_command_enqueue(command, event, NULL, NULL);
}

cl_int icd_EnqueueMarkerWithWaitList(cl_command_queue queue, cl_uint wait_count,
                                     const cl_event *waits, cl_event *event) {
    return enqueue_point(
        &(icd_command){queue, CL_COMMAND_MARKER, wait_count, waits, event, CL_FALSE});
}

cl_int icd_EnqueueBarrierWithWaitList(cl_command_queue queue, cl_uint wait_count,
                                      const cl_event *waits, cl_event *event) {
    return enqueue_point(
        &(icd_command){queue, CL_COMMAND_BARRIER, wait_count, waits, event, CL_FALSE});
}

cl_int icd_EnqueueMarker(cl_command_queue queue, cl_event *event) {
    if (!icd_is(queue, ICD_QUEUE))
        return CL_INVALID_COMMAND_QUEUE;
    return event ? icd_EnqueueMarkerWithWaitList(queue, 0, NULL, event) : CL_INVALID_VALUE;
}

cl_int icd_EnqueueBarrier(cl_command_queue queue) {
    return icd_EnqueueBarrierWithWaitList(queue, 0, NULL, NULL);
}

cl_int icd_EnqueueWaitForEvents(cl_command_queue queue, cl_uint count, const cl_event *events) {
    if (!icd_is(queue, ICD_QUEUE))
        return CL_INVALID_COMMAND_QUEUE;
    if (!count || !events)
        return CL_INVALID_VALUE;
    cl_int status = icd_EnqueueBarrierWithWaitList(queue, count, events, NULL);
    return status == CL_INVALID_EVENT_WAIT_LIST ? CL_INVALID_EVENT : status;
}

/* The engine moves data when a job needs it, so this only takes its place in the queue. */
cl_int icd_EnqueueMigrateMemObjects(cl_command_queue queue, cl_uint count, const cl_mem *memories,
                                    cl_mem_migration_flags flags, cl_uint wait_count,
                                    const cl_event *waits, cl_event *event) {
    const icd_command command = {queue,   CL_COMMAND_MIGRATE_MEM_OBJECTS, wait_count, waits, event,
                                 CL_FALSE};
    cl_int status = icd_command_check(&command);
    if (!status && (!count || !memories ||
                    flags & ~(cl_bitfield)(CL_MIGRATE_MEM_OBJECT_HOST |
                                           CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED)))
        status = CL_INVALID_VALUE;
    for (cl_uint i = 0; !status && i < count; i++)
        status = icd_command_check_memory(&command, memories[i], memories[i]);
    return status ? status
                  : icd_command_enqueue(&command, icd_command_event(&command, NULL, 0), NULL, NULL);
}
