/* Makes the call for one command of a random program. */
#ifndef TESTS_OPENCL_ENQUEUE_H
#define TESTS_OPENCL_ENQUEUE_H

#include "driver.h"
#include "program.h"

/* What a run has made of the program's parts, by their indices. */
typedef struct {
    const driver *d;
    bool is_reference; /* It runs one command at a time, and so needs no wait lists. */
    cl_command_queue queues[MOST_QUEUES];
    cl_kernel kernels[KERNEL_KINDS];
    cl_mem objects[MOST_OBJECTS]; /* They stay here once released. */
    char *areas[MOST_STEPS];
    cl_event events[MOST_STEPS];
    char *maps[MOST_STEPS];
} handles;

/* Fills `events` with a step's wait list, and returns its length. */
cl_uint list_waits(const handles *h, const step *s, cl_event *events);

/* Sets the step's event and map in `h`, where it has them. */
cl_int enqueue_step(handles *h, const program *p, int index);

void fill_randomly(void *memory, size_t bytes, uint64_t seed);

#endif
