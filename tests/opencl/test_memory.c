/* What moves, and what fits, on two devices of 1 MiB that each get half of every launch. */
#include "../../opencl/memory.h"
#include "driver.h"
#include "runtime/data/slabs.h"
#include "usage.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>

#define LARGE ((size_t)4 << 20) /* Numbers: 16 times a device's memory. */

static driver d;
static cl_command_queue queue;
static cl_program kernels;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* Guards `heard`. */
static char heard[1024];

static void CL_CALLBACK hear(const char *message, const void *data, size_t size, void *user) {
    pthread_mutex_lock(&lock);
    snprintf(heard, sizeof heard, "%s", message);
    pthread_mutex_unlock(&lock);
}

static void release(cl_kernel kernel, const cl_mem *buffers) {
    assert_ok(d.cl->clReleaseKernel(kernel));
    for (; *buffers; buffers++)
        assert_ok(d.cl->clReleaseMemObject(*buffers));
}

static void buffers_far_larger_than_the_devices_stream(void **state) {
    cl_mem buffers[] = {make_zeros(&d, LARGE), make_zeros(&d, LARGE), make_zeros(&d, LARGE), NULL};
    cl_kernel counting = make_kernel(&d, kernels, "in_place");
    cl_kernel pointwise = make_kernel(&d, kernels, "pointwise");
    set_arguments(&d, counting, (cl_mem[]){buffers[1], NULL}, 0, 1);
    launch(&d, queue, counting, LARGE);
    launch(&d, queue, counting, LARGE);
    assert_ok(d.cl->clEnqueueCopyBuffer(queue, buffers[1], buffers[2], 0, 0,
                                        LARGE * sizeof(cl_uint), 0, NULL, NULL));
    set_arguments(&d, pointwise, buffers, 0, 5);
    launch(&d, queue, pointwise, LARGE);
    assert_multiples(&d, queue, buffers[0], LARGE, 2 * 5 + 2 / 2 + 1);
    assert_ok(d.cl->clReleaseKernel(counting));
    release(pointwise, buffers);
}

static void a_kernel_that_cannot_stream_is_refused_by_its_arguments_name(void **state) {
    const size_t items = 1024;
    cl_mem buffers[] = {make_zeros(&d, LARGE), make_zeros(&d, items), NULL};
    cl_kernel histogram = make_kernel(&d, kernels, "histogram");
    set_arguments(&d, histogram, buffers, LARGE, 1);
    cl_event event = NULL;
    cl_int status =
        d.cl->clEnqueueNDRangeKernel(queue, histogram, 1, NULL, &items, NULL, 0, NULL, &event);
    /* A program that asks for no event must learn of it too. */
    assert_int_equal(status, CL_MEM_OBJECT_ALLOCATION_FAILURE);
    assert_null(event);
    pthread_mutex_lock(&lock);
    assert_contains(heard, "histogram");
    assert_contains(heard, "bins");
    pthread_mutex_unlock(&lock);
    assert_multiples(&d, queue, buffers[0], LARGE, 0);
    release(histogram, buffers);
}

enum {
    WIDTH = 256,
    HEIGHT = 256,
    STEPS = 20
};

static void take_steps(cl_kernel stencil, const cl_mem *grids) {
    for (int i = 0; i < STEPS; i++) {
        set_arguments(&d, stencil, (cl_mem[]){grids[!(i % 2)], grids[i % 2], NULL}, WIDTH, HEIGHT);
        assert_ok(d.cl->clEnqueueNDRangeKernel(queue, stencil, 2, NULL, (size_t[]){WIDTH, HEIGHT},
                                               NULL, 0, NULL, NULL));
    }
    assert_ok(d.cl->clFinish(queue));
}

static void step_on_the_host(cl_uint (*out)[WIDTH], cl_uint (*in)[WIDTH]) {
    for (int y = 0; y < HEIGHT; y++)
        for (int x = 0; x < WIDTH; x++)
            out[y][x] = in[y][x - (x > 0)] + 3 * in[y][x + (x < WIDTH - 1)] +
                        5 * in[y - (y > 0)][x] + 8 * in[y + (y < HEIGHT - 1)][x];
}

static void heat_steps_move_only_halos(void **state) {
    static cl_uint expected[2][HEIGHT][WIDTH];
    uint64_t seed = 1;
    for (int i = 0; i < WIDTH * HEIGHT; i++)
        expected[0][i / WIDTH][i % WIDTH] = (cl_uint)pick(&seed, 0, UINT32_MAX);
    cl_mem grids[] = {make_buffer(&d, CL_MEM_COPY_HOST_PTR, sizeof expected[0], expected[0]),
                      make_buffer(&d, 0, sizeof expected[0], NULL), NULL};
    cl_kernel stencil = make_kernel(&d, kernels, "stencil");
    take_steps(stencil, grids);
    usage before = usage_so_far();
    take_steps(stencil, grids);
    usage after = usage_so_far();
    assert_int_equal(after.shared - before.shared, STEPS);
    /* In each step, each device sends a row and receives one. */
    assert_in_range(after.bytes - before.bytes, 1, sizeof expected[0][0] * 4 * STEPS);

    for (int i = 0; i < 2 * STEPS; i++)
        step_on_the_host(expected[!(i % 2)], expected[i % 2]);
    cl_uint *found = read_numbers(&d, queue, grids[0], (size_t)WIDTH * HEIGHT);
    assert_memory_equal(found, expected[0], sizeof expected[0]);
    free(found);
    release(stencil, grids);
}

static int set_up(void **state) {
    d = open_platform(hear);
    queue = make_queue(&d, 0);
    kernels = build_kernels(&d);
    return 0;
}

static int tear_down(void **state) {
    return d.cl->clReleaseProgram(kernels) || d.cl->clReleaseCommandQueue(queue) ||
           d.cl->clReleaseContext(d.context);
}

static void CL_CALLBACK post(cl_mem buffer, void *semaphore) {
    sem_post(semaphore);
}

/* The reference to the storage stands for a task that a device is still compiling for. */
static void no_eviction_writes_to_the_memory_of_a_released_buffer(void **state) {
    enum {
        NUMBERS = 1024
    };
    static cl_uint numbers[NUMBERS];
    cl_kernel in_place = make_kernel(&d, kernels, "in_place");
    cl_mem buffer = make_buffer(&d, CL_MEM_USE_HOST_PTR, sizeof numbers, numbers);
    clf_storage *storage = buffer->storage;
    clf_storage_retain(storage);
    set_arguments(&d, in_place, (cl_mem[]){buffer, NULL}, NUMBERS, 1);
    launch(&d, queue, in_place, NUMBERS);
    sem_t released;
    assert_false(sem_init(&released, 0, 0) || d.cl->clFinish(queue) ||
                 d.cl->clSetMemObjectDestructorCallback(buffer, post, &released) ||
                 d.cl->clReleaseMemObject(buffer) || sem_wait(&released));
    memset(numbers, 0, sizeof numbers);
    for (unsigned i = 0; i < storage->fleet->device_count; i++)
        clf_slabs_shed(&storage->fleet->devices[i], 0, NULL);
    assert_int_equal(numbers[NUMBERS - 1], 0);
    clf_storage_release(storage);
    assert_ok(d.cl->clReleaseKernel(in_place));
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(buffers_far_larger_than_the_devices_stream),
        cmocka_unit_test(a_kernel_that_cannot_stream_is_refused_by_its_arguments_name),
        cmocka_unit_test(heat_steps_move_only_halos),
        cmocka_unit_test(no_eviction_writes_to_the_memory_of_a_released_buffer),
    };
    setenv("CLFLEET_DEVICE_MEMORY", "1M", 1);
    setenv("CLFLEET_SCHEDULE", "static", 1);
    cmocka_set_test_filter(argc > 1 ? argv[1] : "*");
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
