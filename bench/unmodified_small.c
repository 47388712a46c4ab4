/* The workloads whose kernels are one work-group each. Their times are for one launch or job. */
#include "unmodified.h"

#include "small.cl.h"

#include <stdlib.h>

#define ITEMS ((size_t)256)
#define KERNEL_SECONDS 200e-6
#define INDEPENDENT 64
#define THREADS 16
#define BLOCK_EACH 128
#define BLOCK_BYTES (ITEMS * BLOCK_EACH * sizeof(cl_uint))
#define CHAIN_LAUNCHES 5000

static cl_program program;
static cl_kernel kernel;
static cl_mem input, outputs[INDEPENDENT];
static cl_uint numbers[ITEMS];
static cl_uint loop_ends[ITEMS]; /* What the kernel `busy` adds to each work-item's numbers. */

static void launch(cl_command_queue on, cl_kernel which) {
    const size_t items = ITEMS;
    CHECK(clEnqueueNDRangeKernel(on, which, 1, NULL, &items, &items, 0, NULL, NULL));
}

static cl_kernel make_busy(cl_mem in, cl_mem out, cl_uint each) {
    cl_kernel busy = make_kernel(program, "busy");
    set_buffer(busy, 0, in);
    set_buffer(busy, 1, out);
    set_number(busy, 2, turns);
    set_number(busy, 3, each);
    return busy;
}

unsigned measure_turns(void) {
    const cl_uint trial = is_gpu ? 2000000 : 10000;
    program = build(small_source);
    cl_mem buffer = make_buffer(CL_MEM_READ_WRITE, sizeof numbers, numbers);
    cl_kernel busy = make_busy(buffer, buffer, 1);
    set_number(busy, 2, trial);
    double best = 1e9;
    for (int i = 0; i < 9; i++) {
        double start = clf_now();
        launch(queue, busy);
        CHECK(clFinish(queue));
        double seconds = clf_now() - start;
        best = seconds < best ? seconds : best;
    }
    CHECK(clReleaseKernel(busy));
    CHECK(clReleaseMemObject(buffer));
    return 1 + (unsigned)(trial * KERNEL_SECONDS / best);
}

static void open_busy(void) {
    if (turns)
        program = build(small_source);
    else
        turns = measure_turns();
    for (cl_uint id = 0; id < ITEMS; id++)
        loop_ends[id] = id;
    for (unsigned i = 0; i < turns; i++)
        for (size_t id = 0; id < ITEMS; id++)
            loop_ends[id] = loop_ends[id] * loop_ends[id] + 12345;
}

static void open_independent(void) {
    open_busy();
    input = make_buffer(CL_MEM_READ_ONLY, sizeof numbers, NULL);
    for (int i = 0; i < INDEPENDENT; i++)
        outputs[i] = make_buffer(CL_MEM_WRITE_ONLY, sizeof numbers, NULL);
    kernel = make_busy(input, outputs[0], 1);
}

static double run_independent(void) {
    for (cl_uint id = 0; id < ITEMS; id++)
        numbers[id] = runs + id;
    write_buffer(input, sizeof numbers, numbers);
    double start = clf_now();
    for (int i = 0; i < INDEPENDENT; i++) {
        set_buffer(kernel, 1, outputs[i]);
        launch(queue, kernel);
    }
    CHECK(clFinish(queue));
    return (clf_now() - start) / INDEPENDENT;
}

static void check_independent(void) {
    for (int i = 0; i < INDEPENDENT; i++) {
        read_buffer(outputs[i], sizeof numbers, numbers);
        for (cl_uint id = 0; id < ITEMS; id++)
            require(numbers[id] == runs + id + loop_ends[id], "a small kernel's result is wrong");
    }
}

const workload independent = {"independent", open_independent, run_independent, check_independent,
                              9};

typedef struct {
    pthread_t thread;
    cl_command_queue queue;
    cl_kernel kernel;
    cl_mem in, out;
    cl_uint *given, *result;
} client;

static client clients[THREADS];

static void open_threads(void) {
    open_busy();
    for (cl_uint i = 0; i < THREADS; i++) {
        client *own = &clients[i];
        own->queue = make_queue();
        own->in = make_buffer(CL_MEM_READ_ONLY, BLOCK_BYTES, NULL);
        own->out = make_buffer(CL_MEM_WRITE_ONLY, BLOCK_BYTES, NULL);
        own->kernel = make_busy(own->in, own->out, BLOCK_EACH);
        own->given = allocate(BLOCK_BYTES);
        own->result = allocate(BLOCK_BYTES);
        for (cl_uint j = 0; j < ITEMS * BLOCK_EACH; j++)
            own->given[j] = i << 20 | j;
    }
}

static unsigned jobs_of_a_thread(void) {
    return is_gpu ? 64 : 16;
}

static void *serve(void *argument) {
    client *own = argument;
    for (size_t job = 0; job < jobs_of_a_thread(); job++) {
        size_t changed = job * 2 * ITEMS;
        own->given[changed]++;
        CHECK(clEnqueueWriteBuffer(own->queue, own->in, CL_FALSE, 0, BLOCK_BYTES, own->given, 0,
                                   NULL, NULL));
        launch(own->queue, own->kernel);
        CHECK(clEnqueueReadBuffer(own->queue, own->out, CL_TRUE, 0, BLOCK_BYTES, own->result, 0,
                                  NULL, NULL));
        require(own->result[changed] == own->given[changed] + loop_ends[0], "a result is stale");
    }
    return NULL;
}

static double run_threads(void) {
    double start = clf_now();
    for (client *each = clients; each < clients + THREADS; each++)
        require(!pthread_create(&each->thread, NULL, serve, each), "cannot start a thread");
    for (client *each = clients; each < clients + THREADS; each++)
        pthread_join(each->thread, NULL);
    return (clf_now() - start) / (THREADS * jobs_of_a_thread());
}

static void check_threads(void) {
    for (const client *each = clients; each < clients + THREADS; each++)
        for (size_t j = 0; j < ITEMS * BLOCK_EACH; j++)
            require(each->result[j] == each->given[j] + loop_ends[j % ITEMS],
                    "a thread's result is wrong");
}

const workload threads = {"threads", open_threads, run_threads, check_threads, 1};

static cl_uint total; /* What each counter must hold. */

static void open_counter(const char *name) {
    kernel = make_kernel(build(small_source), name);
    outputs[0] = make_buffer(CL_MEM_READ_WRITE, sizeof numbers, numbers);
    set_buffer(kernel, 0, outputs[0]);
}

static void open_count(void) {
    open_counter("count");
}

static void open_add(void) {
    open_counter("add");
}

static double count_up(unsigned launches) {
    double start = clf_now();
    for (unsigned i = 0; i < launches; i++)
        launch(queue, kernel);
    CHECK(clFinish(queue));
    total += launches;
    return (clf_now() - start) / launches;
}

static double run_chain(void) {
    return count_up(CHAIN_LAUNCHES);
}

static double run_once(void) {
    return count_up(1);
}

/* No amount comes twice, like the time in a simulation. */
static double run_chain_scalar(void) {
    double start = clf_now();
    for (cl_uint i = 0; i < CHAIN_LAUNCHES; i++) {
        cl_uint amount = runs * CHAIN_LAUNCHES + i;
        set_number(kernel, 1, amount);
        launch(queue, kernel);
        total += amount;
    }
    CHECK(clFinish(queue));
    return (clf_now() - start) / CHAIN_LAUNCHES;
}

static void check_counter(void) {
    read_buffer(outputs[0], sizeof numbers, numbers);
    for (size_t id = 0; id < ITEMS; id++)
        require(numbers[id] == total, "a count is wrong");
}

const workload chain = {"chain", open_count, run_chain, check_counter, 1};
const workload chain_scalar = {"chain-scalar", open_add, run_chain_scalar, check_counter, 1};
const workload start_up = {"start-up", open_count, run_once, check_counter, 0};
