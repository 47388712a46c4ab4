#include "event.h"

#include "base/error.h"
#include "memory.h"

typedef void event_callback(cl_event event, cl_int status, void *user);

static cl_event owner_of(clf_event *event) {
    return (cl_event)((char *)event - offsetof(struct _cl_event, event));
}

static void let_go(cl_event event) {
    while (event->memory_count)
        icd_memory_let_go(event->memories[--event->memory_count]);
    if (event->kernel)
        clf_driver_kernel_release(event->kernel);
    free(event->scratch);
    event->kernel = NULL;
    event->scratch = NULL;
}

static void conclude(clf_event *own, const clf_job *job) {
    cl_event event = owner_of(own);
    if (own->error && !own->is_inherited && event->queue)
        icd_report(event->context, own->error);
    if (job)
        clf_record_job(event->record, job);
    if (job && event->kernel)
        clf_driver_kernel_time(event->kernel, job, event->items);
    let_go(event);
}

static void destroy(clf_event *own) {
    cl_event event = owner_of(own);
    let_go(event);
    if (event->queue)
        icd_queue_let_go(event->queue);
    else
        icd_ReleaseContext(event->context);
    free(event);
}

cl_event icd_event_new(cl_context context, cl_command_type type, unsigned memories) {
    cl_event event = malloc(sizeof *event + memories * sizeof(cl_mem));
    if (event)
        *event = (struct _cl_event){
            ICD_HANDLE(ICD_EVENT),
            {&engine.events, 1, .device = CLF_ANY_DEVICE, .conclude = conclude, .destroy = destroy},
            context,
            .type = type,
            .user_status = CL_SUBMITTED};
    return event;
}

cl_int icd_event_status(cl_event event) {
    static const cl_int statuses[] = {[CLF_EVENT_HELD] = CL_QUEUED,
                                      [CLF_EVENT_SUBMITTED] = CL_SUBMITTED,
                                      [CLF_EVENT_RUNNING] = CL_RUNNING};
    const clf_event *own = &event->event;
    clf_event_state state = own->state;
    if (!event->queue)
        return state == CLF_EVENT_HELD ? CL_SUBMITTED : event->user_status;
    if (state != CLF_EVENT_ENDED)
        return statuses[state];
    return !own->error         ? CL_COMPLETE
           : own->is_inherited ? CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST
                               : icd_status_of(own->error);
}

cl_event icd_CreateUserEvent(cl_context context, cl_int *status_out) {
    if (!icd_is(context, ICD_CONTEXT))
        return icd_made(NULL, CL_INVALID_CONTEXT, status_out);
    cl_event event = icd_event_new(context, CL_COMMAND_USER, 0);
    if (event)
        icd_RetainContext(context);
    return icd_made(event, event ? CL_SUCCESS : CL_OUT_OF_HOST_MEMORY, status_out);
}

cl_int icd_SetUserEventStatus(cl_event event, cl_int status) {
    if (!icd_is(event, ICD_EVENT) || event->queue)
        return CL_INVALID_EVENT;
    if (status > CL_COMPLETE)
        return CL_INVALID_VALUE;
    if (!atomic_compare_exchange_strong(&event->user_status, &(cl_int){CL_SUBMITTED}, status))
        return CL_INVALID_OPERATION;
    clf_error *failure = NULL;
    if (status < 0)
        CLF_FAIL(&failure, CLF_ERROR_CANCELLED, "the program failed a user event");
    clf_gate_open(&event->event, failure);
    clf_error_release(failure);
    return CL_SUCCESS;
}

cl_int icd_RetainEvent(cl_event event) {
    if (!icd_is(event, ICD_EVENT))
        return CL_INVALID_EVENT;
    clf_event_retain(&event->event);
    return CL_SUCCESS;
}

cl_int icd_ReleaseEvent(cl_event event) {
    if (!icd_is(event, ICD_EVENT))
        return CL_INVALID_EVENT;
    clf_event_release(&event->event);
    return CL_SUCCESS;
}

cl_int icd_WaitForEvents(cl_uint count, const cl_event *events) {
    if (!count || !events)
        return CL_INVALID_VALUE;
    for (cl_uint i = 0; i < count; i++)
        if (!icd_is(events[i], ICD_EVENT) || events[i]->context != events[0]->context)
            return icd_is(events[i], ICD_EVENT) ? CL_INVALID_CONTEXT : CL_INVALID_EVENT;
    cl_int status = CL_SUCCESS;
    /* The last is likely to end last, and then the others need no waking. */
    while (count--) {
        clf_event_wait(&events[count]->event);
        status = events[count]->event.error ? CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST : status;
    }
    return status;
}

cl_int icd_GetEventInfo(cl_event event, cl_event_info name, size_t room, void *value,
                        size_t *size) {
    const icd_query query = {room, value, size};
    if (!icd_is(event, ICD_EVENT))
        return CL_INVALID_EVENT;
    switch (name) {
    case CL_EVENT_COMMAND_QUEUE:
        return icd_answer_pointer(query, event->queue);
    case CL_EVENT_CONTEXT:
        return icd_answer_pointer(query, event->context);
    case CL_EVENT_COMMAND_TYPE:
        return ICD_ANSWER(query, cl_command_type, event->type);
    case CL_EVENT_COMMAND_EXECUTION_STATUS:
        clf_events_update(&engine.events);
        return ICD_ANSWER(query, cl_int, icd_event_status(event));
    case CL_EVENT_REFERENCE_COUNT:
        return ICD_ANSWER(query, cl_uint, event->event.references);
    default:
        return CL_INVALID_VALUE;
    }
}

cl_int icd_GetEventProfilingInfo(cl_event event, cl_profiling_info name, size_t room, void *value,
                                 size_t *size) {
    if (!icd_is(event, ICD_EVENT))
        return CL_INVALID_EVENT;
    clf_events_update(&engine.events);
    if (!event->queue || !(event->queue->properties & CL_QUEUE_PROFILING_ENABLE) ||
        icd_event_status(event) != CL_COMPLETE)
        return CL_PROFILING_INFO_NOT_AVAILABLE;
    if (name < CL_PROFILING_COMMAND_QUEUED || name > CL_PROFILING_COMMAND_COMPLETE)
        return CL_INVALID_VALUE;
    const clf_event *own = &event->event;
    const double times[] = {own->queued_at, own->submitted_at, own->began_at, own->ended_at,
                            own->ended_at};
    return ICD_ANSWER(((icd_query){room, value, size}), cl_ulong,
                      (cl_ulong)(times[name - CL_PROFILING_COMMAND_QUEUED] * 1e9));
}

typedef struct {
    cl_event event;
    cl_int status;
    event_callback *function;
    void *user;
} listener;

static void call(void *user, const clf_error *error) {
    listener *own = user;
    cl_int status = error ? icd_event_status(own->event) : own->status;
    own->function(own->event, status < 0 ? status : own->status, own->user);
    icd_ReleaseEvent(own->event);
    free(own);
}

cl_int icd_SetEventCallback(cl_event event, cl_int status, event_callback *function, void *user) {
    if (!icd_is(event, ICD_EVENT))
        return CL_INVALID_EVENT;
    if (!function || status < CL_COMPLETE || status > CL_SUBMITTED)
        return CL_INVALID_VALUE;
    listener *own = malloc(sizeof *own);
    if (!own)
        return CL_OUT_OF_HOST_MEMORY;
    *own = (listener){event, status, function, user};
    icd_RetainEvent(event);
    /* A user event counts as submitted from the start. */
    clf_event_state state = status == CL_COMPLETE                     ? CLF_EVENT_ENDED
                            : status == CL_SUBMITTED && !event->queue ? CLF_EVENT_HELD
                                                                      : CLF_EVENT_RUNNING;
    if (clf_event_listen(&event->event, state, call, own, NULL))
        return CL_SUCCESS;
    icd_ReleaseEvent(event);
    free(own);
    return CL_OUT_OF_HOST_MEMORY;
}
