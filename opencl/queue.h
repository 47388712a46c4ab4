/* A command queue, which is a sequence of the engine's events. */
#ifndef CLF_OPENCL_QUEUE_H
#define CLF_OPENCL_QUEUE_H

#include "context.h"

struct _cl_command_queue {
    icd_handle handle;   /* Its references are the program's. */
    atomic_uint holders; /* Its events, and the program if that has any reference. */
    cl_context context;
    cl_command_queue_properties properties;
    cl_queue_properties given[3]; /* The list that it was made with. */
    size_t given_count;
    clf_sequence sequence;
};

void icd_queue_let_go(cl_command_queue queue);

#endif
