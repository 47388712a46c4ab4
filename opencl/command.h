/* Enqueueing a command, of any kind. */
#ifndef CLF_OPENCL_COMMAND_H
#define CLF_OPENCL_COMMAND_H

#include "event.h"

/* What every clEnqueue function is given. */
typedef struct {
    cl_command_queue queue;
    cl_command_type type;
    cl_uint wait_count;
    const cl_event *waits;
    cl_event *event_out;
    cl_bool blocks;
} icd_command;

/* Checks the queue and the wait list. */
cl_int icd_command_check(const icd_command *command);

/* Likewise, and that each of the two is a memory object of the queue's context. `other` may be the
 * same as `one`. */
cl_int icd_command_check_memory(const icd_command *command, cl_mem one, cl_mem other);

/* Makes the command's event, which holds those of the memory objects that are not NULL. Returns
 * NULL if memory runs out. */
cl_event icd_command_event(const icd_command *command, const cl_mem *memories, unsigned count);

/* Enqueues the event, and waits if the command blocks. It takes over the event, which may be NULL,
 * and the task, which may be too. If there is an `error`, it reports that instead, and releases it.
 */
cl_int icd_command_enqueue(const icd_command *command, cl_event event, clf_task *task,
                           clf_error *error);

#endif
