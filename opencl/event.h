/* An event: a command, or a user event, which is a gate. */
#ifndef CLF_OPENCL_EVENT_H
#define CLF_OPENCL_EVENT_H

#include "queue.h"
#include "record.h"

struct _cl_event {
    icd_handle handle; /* The references are the engine's event's. */
    clf_event event;
    cl_context context;
    cl_command_queue queue; /* NULL for a user event. */
    cl_command_type type;
    _Atomic cl_int user_status; /* CL_SUBMITTED until the program sets it. */

    /* A command holds these until it has ended. */
    clf_kernel_record *record;
    clf_driver_kernel *kernel;
    double items;
    void *scratch;
    unsigned memory_count;
    cl_mem memories[];
};

/* Makes one with room for so many memory objects, and with no queue. */
cl_event icd_event_new(cl_context context, cl_command_type type, unsigned memories);

/* Its CL_EVENT_COMMAND_EXECUTION_STATUS, as last brought up to date. */
cl_int icd_event_status(cl_event event);

#endif
