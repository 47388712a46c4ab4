/* An ordinary OpenCL program, which knows nothing of clfleet. It is timed with and without
 * `clfleet exec`. */
#ifndef BENCH_UNMODIFIED_H
#define BENCH_UNMODIFIED_H

#include "base/clock.h"

#include <CL/cl.h>
#include <stdbool.h>

/* The exit status for a workload whose library is not installed. */
#define EXIT_NO_LIBRARY 77

typedef struct {
    const char *name;
    void (*open)(void);
    /* Returns its seconds. Each run has another result, so a stale one fails the check. */
    double (*run)(void);
    /* Exits if the last run's result is wrong. */
    void (*check)(void);
    /* How many runs a round takes the median of. With 0, the whole program makes only one run. */
    unsigned repeats;
} workload;

extern const workload stencil, nbody, heat, sgemm, stream, gather;
extern const workload independent, threads, chain, chain_scalar, start_up;

extern cl_device_id device;
extern cl_context context;
extern cl_command_queue queue;
extern bool is_gpu;
extern unsigned runs;  /* How many have begun. */
extern unsigned turns; /* Of a small kernel's loop, or 0 to measure how many take 200 us. */

unsigned measure_turns(void);

/* These exit on failure, with a message. */
void require(bool ok, const char *what);
void require_success(cl_int status, const char *call);
#define CHECK(call) require_success(call, #call)
void *allocate(size_t bytes);
cl_command_queue make_queue(void);
cl_program build(const char *source);
cl_kernel make_kernel(cl_program program, const char *name);
cl_mem make_buffer(cl_mem_flags flags, size_t bytes, void *data);
void set_buffer(cl_kernel kernel, cl_uint index, cl_mem buffer);
void set_number(cl_kernel kernel, cl_uint index, cl_uint number);
/* On the program's first queue, and blocking. */
void write_buffer(cl_mem buffer, size_t bytes, const void *data);
void read_buffer(cl_mem buffer, size_t bytes, void *data);

#endif
