/* The platform and a real driver, side by side in one process. Calls go straight through their
 * dispatch tables, so the loader's layers act only on the calls that the platform's engine makes.
 * Each function fails the test on an error. */
#ifndef TESTS_OPENCL_DRIVER_H
#define TESTS_OPENCL_DRIVER_H

#include "testing.h"

#include <CL/cl_icd.h>

typedef struct {
    const cl_icd_dispatch *cl;
    cl_device_id device;
    cl_context context;
} driver;

typedef void CL_CALLBACK context_callback(const char *, const void *, size_t, void *);

/* `callback` may be NULL. */
driver open_platform(context_callback *callback);

/* The first CPU, on its own driver. NVIDIA's driver refuses some of the programs, or crashes. */
driver open_reference(void);

cl_program build_source(const driver *d, const char *source);
cl_program build_kernels(const driver *d); /* Those of kernels.cl. */
cl_kernel make_kernel(const driver *d, cl_program built, const char *name);
cl_command_queue make_queue(const driver *d, cl_command_queue_properties properties);
cl_mem make_buffer(const driver *d, cl_mem_flags flags, size_t bytes, void *host);
cl_event make_user_event(const driver *d);

/* `buffers` ends with NULL. */
void set_arguments(const driver *d, cl_kernel kernel, const cl_mem *buffers, cl_uint n, cl_uint k);

/* Launches over one dimension. `first` is an event to wait for, or NULL. */
void launch(const driver *d, cl_command_queue queue, cl_kernel kernel, size_t items);
cl_event launch_after(const driver *d, cl_command_queue queue, cl_kernel kernel, size_t items,
                      cl_event first);

/* Buffers of `count` numbers of type uint. Those that are read are to be freed. */
cl_mem make_zeros(const driver *d, size_t count);
cl_uint *read_numbers(const driver *d, cl_command_queue queue, cl_mem buffer, size_t count);

/* Each number must be its index times the factor. With k at 1, each launch of the kernel in_place
 * adds 1 to that. */
void assert_multiples(const driver *d, cl_command_queue queue, cl_mem buffer, size_t count,
                      cl_uint factor);

/* Its execution status, or the query's error. */
cl_int state_of(const driver *d, cl_event event);

#define assert_ok(call) assert_int_equal(call, CL_SUCCESS)

#endif
