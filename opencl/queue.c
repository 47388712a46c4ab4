#include "queue.h"

#define HOST_PROPERTIES (CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE)
#define DEVICE_PROPERTIES (CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT)

cl_command_queue icd_CreateCommandQueue(cl_context context, cl_device_id device,
                                        cl_command_queue_properties properties,
                                        cl_int *status_out) {
    cl_int status = !icd_is(context, ICD_CONTEXT) ? CL_INVALID_CONTEXT
                    : device != &icd_device       ? CL_INVALID_DEVICE
                    : properties & ~(cl_bitfield)(HOST_PROPERTIES | DEVICE_PROPERTIES)
                        ? CL_INVALID_VALUE
                    : properties & DEVICE_PROPERTIES ? CL_INVALID_QUEUE_PROPERTIES
                                                     : CL_SUCCESS;
    cl_command_queue queue = status ? NULL : malloc(sizeof *queue);
    if (!queue)
        return icd_made(NULL, status ? status : CL_OUT_OF_HOST_MEMORY, status_out);
    icd_RetainContext(context);
    *queue = (struct _cl_command_queue){ICD_HANDLE(ICD_QUEUE), 1, context, properties,
                                        .sequence.is_ordered =
                                            !(properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)};
    return icd_made(queue, CL_SUCCESS, status_out);
}

cl_command_queue icd_CreateCommandQueueWithProperties(cl_context context, cl_device_id device,
                                                      const cl_queue_properties *given,
                                                      cl_int *status_out) {
    size_t count = given && given[0] == CL_QUEUE_PROPERTIES ? 2 : 0;
    cl_command_queue queue =
        icd_CreateCommandQueue(context, device, count ? given[1] : 0, status_out);
    if (!queue || !given)
        return queue;
    if (given[count]) {
        icd_ReleaseCommandQueue(queue);
        return icd_made(NULL, CL_INVALID_VALUE, status_out);
    }
    queue->given_count = count + 1;
    memcpy(queue->given, given, queue->given_count * sizeof *given);
    return queue;
}

cl_int icd_RetainCommandQueue(cl_command_queue queue) {
    if (!icd_is(queue, ICD_QUEUE))
        return CL_INVALID_COMMAND_QUEUE;
    /* A program can get a released queue back from one of its events. */
    if (atomic_fetch_add(&queue->handle.references, 1) == 0)
        queue->holders++;
    return CL_SUCCESS;
}

void icd_queue_let_go(cl_command_queue queue) {
    if (atomic_fetch_sub(&queue->holders, 1) > 1)
        return;
    clf_error_release(queue->sequence.failure);
    icd_ReleaseContext(queue->context);
    free(queue);
}

/* Nobody may ask after its commands again, and they hold the program's objects. */
cl_int icd_ReleaseCommandQueue(cl_command_queue queue) {
    if (!icd_is(queue, ICD_QUEUE))
        return CL_INVALID_COMMAND_QUEUE;
    if (icd_drop(queue)) {
        clf_events_watch(&engine.events);
        icd_queue_let_go(queue);
    }
    return CL_SUCCESS;
}

cl_int icd_GetCommandQueueInfo(cl_command_queue queue, cl_command_queue_info name, size_t room,
                               void *value, size_t *size) {
    const icd_query query = {room, value, size};
    if (!icd_is(queue, ICD_QUEUE))
        return CL_INVALID_COMMAND_QUEUE;
    switch (name) {
    case CL_QUEUE_CONTEXT:
        return icd_answer_pointer(query, queue->context);
    case CL_QUEUE_DEVICE:
        return icd_answer_pointer(query, &icd_device);
    case CL_QUEUE_REFERENCE_COUNT:
        return ICD_ANSWER(query, cl_uint, queue->handle.references);
    case CL_QUEUE_PROPERTIES:
        return ICD_ANSWER(query, cl_command_queue_properties, queue->properties);
    case CL_QUEUE_PROPERTIES_ARRAY:
        return icd_answer(query, queue->given, queue->given_count * sizeof *queue->given);
    case CL_QUEUE_DEVICE_DEFAULT:
        return icd_answer_pointer(query, NULL);
    case CL_QUEUE_SIZE:
        return CL_INVALID_COMMAND_QUEUE;
    default:
        return CL_INVALID_VALUE;
    }
}

/* Every command is submitted as soon as it can be. */
cl_int icd_Flush(cl_command_queue queue) {
    return icd_is(queue, ICD_QUEUE) ? CL_SUCCESS : CL_INVALID_COMMAND_QUEUE;
}

cl_int icd_Finish(cl_command_queue queue) {
    if (!icd_is(queue, ICD_QUEUE))
        return CL_INVALID_COMMAND_QUEUE;
    clf_error *error = NULL;
    cl_int status = clf_sequence_finish(&engine.events, &queue->sequence, &error)
                        ? CL_SUCCESS
                        : icd_status_of(error);
    clf_error_release(error);
    return status;
}
