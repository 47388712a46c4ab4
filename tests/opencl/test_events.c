/* Queues, events and the lives of objects. A call that blocks where it must not hangs its test. */
#include "driver.h"

#include <sched.h>
#include <semaphore.h>
#include <stdatomic.h>

#define ITEMS ((size_t)8192)
#define BYTES (ITEMS * sizeof(cl_uint))
#define OUT_OF_ORDER CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE

/* Each test has a context of its own, with a queue, and a kernel that counts in a buffer. */
static driver d;
static cl_command_queue queue;
static cl_kernel counting;
static cl_mem counts;
static sem_t called;

static cl_kernel counter_for(cl_mem buffer) {
    cl_program built = build_kernels(&d);
    cl_kernel kernel = make_kernel(&d, built, "in_place");
    assert_ok(d.cl->clReleaseProgram(built));
    set_arguments(&d, kernel, (cl_mem[]){buffer, NULL}, 0, 1);
    return kernel;
}

static void count_in(cl_mem buffer) {
    set_arguments(&d, counting, (cl_mem[]){buffer, NULL}, 0, 1);
}

static int set_up(void **state) {
    d = open_platform(NULL);
    queue = make_queue(&d, CL_QUEUE_PROFILING_ENABLE);
    counts = make_zeros(&d, ITEMS);
    counting = counter_for(counts);
    return sem_init(&called, 0, 0);
}

static int tear_down(void **state) {
    assert_ok(d.cl->clReleaseKernel(counting));
    assert_ok(d.cl->clReleaseMemObject(counts));
    assert_ok(d.cl->clReleaseCommandQueue(queue));
    assert_ok(d.cl->clReleaseContext(d.context));
    return sem_destroy(&called);
}

static void release_events(const cl_event *events, size_t count) {
    for (size_t i = 0; i < count; i++)
        assert_ok(d.cl->clReleaseEvent(events[i]));
}

static void end_user_event(cl_event event, cl_int status) {
    assert_ok(d.cl->clSetUserEventStatus(event, status));
    assert_ok(d.cl->clReleaseEvent(event));
}

static void CL_CALLBACK note_state(cl_event event, cl_int state, void *noted) {
    *(cl_int *)noted = state;
    sem_post(&called);
}

/* The engine holds 256 unfinished jobs. */
static void commands_behind_a_user_event_hold_up_nothing_else(void **state) {
    const cl_uint many = 1000;
    cl_event gate = make_user_event(&d);
    cl_event first = launch_after(&d, queue, counting, ITEMS, gate);
    for (cl_uint i = 1; i < many; i++)
        launch(&d, queue, counting, ITEMS);
    assert_ok(d.cl->clFlush(queue));

    cl_command_queue other = make_queue(&d, 0);
    cl_mem others = make_zeros(&d, ITEMS);
    count_in(others);
    for (cl_uint i = 0; i < 300; i++)
        launch(&d, other, counting, ITEMS);
    assert_multiples(&d, other, others, ITEMS, 300);
    assert_multiples(&d, other, counts, ITEMS, 0);
    assert_true(state_of(&d, first) > CL_RUNNING);

    end_user_event(gate, CL_COMPLETE);
    assert_multiples(&d, queue, counts, ITEMS, many);
    release_events(&first, 1);
    assert_ok(d.cl->clReleaseMemObject(others));
    assert_ok(d.cl->clReleaseCommandQueue(other));
}

static void launches_that_are_held_keep_their_own_scalars(void **state) {
    cl_event gate = make_user_event(&d);
    cl_uint factor = 0;
    for (cl_uint k = 1; k < 80; k += 2) {
        if (k == 21)
            assert_ok(d.cl->clEnqueueBarrierWithWaitList(queue, 1, &gate, NULL));
        set_arguments(&d, counting, (cl_mem[]){counts, NULL}, 0, k);
        launch(&d, queue, counting, ITEMS);
        factor = factor * k + 1;
    }
    end_user_event(gate, CL_COMPLETE);
    assert_multiples(&d, queue, counts, ITEMS, factor);
}

static void commands_pass_those_that_wait_on_an_out_of_order_queue(void **state) {
    cl_command_queue loose = make_queue(&d, OUT_OF_ORDER);
    cl_event gate = make_user_event(&d), last = NULL;
    for (int i = 0; i < 300; i++) {
        cl_event next = launch_after(&d, loose, counting, ITEMS, last ? last : gate);
        release_events(&last, last != NULL);
        last = next;
    }
    assert_multiples(&d, loose, counts, ITEMS, 0);
    end_user_event(gate, CL_COMPLETE);
    assert_ok(d.cl->clWaitForEvents(1, &last));
    assert_multiples(&d, loose, counts, ITEMS, 300);
    release_events(&last, 1);
    assert_ok(d.cl->clReleaseCommandQueue(loose));
}

static void a_failed_user_event_fails_its_dependents_and_none_runs(void **state) {
    static cl_uint ones[ITEMS], unread[ITEMS];
    memset(ones, 1, BYTES);
    memset(unread, 1, BYTES);
    cl_command_queue other = make_queue(&d, OUT_OF_ORDER);
    cl_event gate = make_user_event(&d), events[5];
    assert_ok(
        d.cl->clEnqueueWriteBuffer(queue, counts, CL_FALSE, 0, BYTES, ones, 1, &gate, events));
    events[1] = launch_after(&d, other, counting, ITEMS, events[0]);
    assert_ok(d.cl->clEnqueueMarkerWithWaitList(other, 1, &events[1], &events[2]));
    assert_ok(d.cl->clEnqueueReadBuffer(queue, counts, CL_FALSE, 0, BYTES, unread, 1, &events[2],
                                        &events[3]));
    cl_int noted = CL_QUEUED;
    assert_ok(d.cl->clSetEventCallback(events[3], CL_COMPLETE, note_state, &noted));
    assert_ok(d.cl->clSetUserEventStatus(gate, -77));
    /* These two come when the event has already failed. */
    events[4] = launch_after(&d, other, counting, ITEMS, gate);
    assert_int_equal(
        d.cl->clEnqueueReadBuffer(other, counts, CL_TRUE, 0, BYTES, unread, 1, &gate, NULL),
        CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);

    for (size_t i = 0; i < COUNT(events); i++) {
        assert_int_equal(d.cl->clWaitForEvents(1, &events[i]),
                         CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
        assert_true(state_of(&d, events[i]) < 0);
    }
    assert_int_equal(state_of(&d, gate), -77);
    sem_wait(&called);
    assert_true(noted < 0);
    assert_memory_equal(unread, ones, BYTES);

    /* The buffer is as it was, and the queues go on. */
    launch(&d, queue, counting, ITEMS);
    assert_multiples(&d, queue, counts, ITEMS, 1);
    assert_multiples(&d, other, counts, ITEMS, 1);
    release_events(events, COUNT(events));
    release_events(&gate, 1);
    assert_ok(d.cl->clReleaseCommandQueue(other));
}

/* The second of these launches needs nothing from the first, so it may run sooner. */
static void times_follow_the_order_of_an_in_order_queue(void **state) {
    cl_mem buffers[] = {make_zeros(&d, 64 * ITEMS), make_zeros(&d, 1)};
    cl_event gate = make_user_event(&d), events[40];
    for (size_t i = 0; i < COUNT(events); i += 4) {
        count_in(buffers[0]);
        events[i] = launch_after(&d, queue, counting, 64 * ITEMS, i ? NULL : gate);
        count_in(buffers[1]);
        events[i + 1] = launch_after(&d, queue, counting, 1, NULL);
        assert_ok(
            d.cl->clEnqueueFillBuffer(queue, counts, "", 1, 0, BYTES, 0, NULL, &events[i + 2]));
        assert_ok(d.cl->clEnqueueMarkerWithWaitList(queue, 0, NULL, &events[i + 3]));
    }
    cl_ulong times[4], last_end = 0;
    assert_int_equal(d.cl->clGetEventProfilingInfo(events[0], CL_PROFILING_COMMAND_END,
                                                   sizeof times[0], times, NULL),
                     CL_PROFILING_INFO_NOT_AVAILABLE);
    end_user_event(gate, CL_COMPLETE);
    assert_ok(d.cl->clFinish(queue));
    for (size_t i = 0; i < COUNT(events); i++) {
        for (cl_uint j = 0; j < COUNT(times); j++) {
            assert_ok(d.cl->clGetEventProfilingInfo(events[i], CL_PROFILING_COMMAND_QUEUED + j,
                                                    sizeof times[j], &times[j], NULL));
            assert_true(times[j] >= (j ? times[j - 1] : 1));
        }
        assert_true(times[2] >= last_end);
        last_end = times[3];
    }
    release_events(events, COUNT(events));
    assert_ok(d.cl->clReleaseMemObject(buffers[0]));
    assert_ok(d.cl->clReleaseMemObject(buffers[1]));
}

typedef struct {
    cl_uint *memory; /* It is freed by the callback, if it is not NULL. */
    int place;       /* Among the callbacks, from 1. */
} destruction;

static atomic_int destructions;

static void CL_CALLBACK note_destruction(cl_mem memory, void *user) {
    destruction *noted = user;
    if (noted->memory)
        explicit_bzero(noted->memory, BYTES);
    free(noted->memory);
    noted->place = ++destructions;
    sem_post(&called);
}

static void destructors_come_after_the_last_use_and_the_newest_first(void **state) {
    destruction noted[3] = {{.memory = calloc(ITEMS, sizeof(cl_uint))}};
    cl_mem parent = make_buffer(&d, CL_MEM_USE_HOST_PTR, BYTES, noted[0].memory);
    cl_mem part = d.cl->clCreateSubBuffer(parent, 0, CL_BUFFER_CREATE_TYPE_REGION,
                                          &(cl_buffer_region){0, BYTES}, NULL);
    for (size_t i = 0; i < COUNT(noted); i++)
        assert_ok(d.cl->clSetMemObjectDestructorCallback(i < 2 ? parent : part, note_destruction,
                                                         &noted[i]));
    count_in(part);
    cl_event gate = make_user_event(&d), first = launch_after(&d, queue, counting, ITEMS, gate);
    assert_ok(d.cl->clEnqueueCopyBuffer(queue, part, counts, 0, 0, BYTES, 0, NULL, NULL));
    assert_ok(d.cl->clReleaseMemObject(parent));
    assert_ok(d.cl->clReleaseMemObject(part));
    assert_ok(d.cl->clFlush(queue));
    assert_int_equal(destructions, 0);

    /* The kernel still names the sub-buffer, which does not keep it. */
    end_user_event(gate, CL_COMPLETE);
    for (size_t i = 0; i < COUNT(noted); i++)
        sem_wait(&called);
    for (size_t i = 0; i < COUNT(noted); i++)
        assert_int_equal(noted[i].place, COUNT(noted) - i);
    assert_multiples(&d, queue, counts, ITEMS, 1);
    release_events(&first, 1);
}

static void pending_commands_outlive_every_handle(void **state) {
    static cl_uint numbers[ITEMS];
    cl_event gate = make_user_event(&d), read = NULL;
    cl_event first = launch_after(&d, queue, counting, ITEMS, gate);
    launch(&d, queue, counting, ITEMS);
    assert_ok(
        d.cl->clEnqueueReadBuffer(queue, counts, CL_FALSE, 0, BYTES, numbers, 0, NULL, &read));
    cl_int noted = CL_QUEUED;
    assert_ok(d.cl->clSetEventCallback(read, CL_COMPLETE, note_state, &noted));
    release_events((cl_event[]){first, read}, 2);
    assert_ok(d.cl->clReleaseKernel(counting));
    assert_ok(d.cl->clReleaseMemObject(counts));
    assert_ok(d.cl->clReleaseCommandQueue(queue));
    assert_ok(d.cl->clReleaseContext(d.context));

    end_user_event(gate, CL_COMPLETE);
    sem_wait(&called);
    assert_int_equal(noted, CL_COMPLETE);
    for (size_t i = 0; i < ITEMS; i++)
        assert_int_equal(numbers[i], 2 * i);
}

static void an_event_gives_back_its_released_queue(void **state) {
    cl_command_queue released = make_queue(&d, 0), found = NULL;
    cl_event event = launch_after(&d, released, counting, ITEMS, NULL);
    assert_ok(d.cl->clReleaseCommandQueue(released));
    for (int i = 0; i < 2; i++) {
        cl_context context = NULL;
        assert_ok(d.cl->clGetEventInfo(event, CL_EVENT_COMMAND_QUEUE, sizeof(cl_command_queue),
                                       &found, NULL));
        assert_ok(d.cl->clRetainCommandQueue(found));
        assert_ok(d.cl->clGetCommandQueueInfo(found, CL_QUEUE_CONTEXT, sizeof(cl_context), &context,
                                              NULL));
        assert_ptr_equal(context, d.context);
        assert_multiples(&d, found, counts, ITEMS, 1);
        assert_ok(d.cl->clReleaseCommandQueue(found));
    }
    release_events(&event, 1);
}

static int launches_left;

/* It can't fail the test from a thread of the platform's, so an error only ends the chain. */
static void CL_CALLBACK launch_another(cl_event event, cl_int state, void *unused) {
    cl_event next = NULL;
    if (event)
        d.cl->clReleaseEvent(event);
    if (!launches_left-- ||
        d.cl->clEnqueueNDRangeKernel(queue, counting, 1, NULL, &(size_t){ITEMS}, NULL, 0, NULL,
                                     &next) ||
        d.cl->clFlush(queue) || d.cl->clSetEventCallback(next, CL_COMPLETE, launch_another, NULL))
        sem_post(&called);
}

static void callbacks_alone_can_drive_a_queue(void **state) {
    launches_left = 50;
    launch_another(NULL, CL_COMPLETE, NULL);
    sem_wait(&called);
    assert_multiples(&d, queue, counts, ITEMS, 50);
}

static void polling_alone_sees_a_flushed_read_complete(void **state) {
    static cl_uint numbers[ITEMS];
    cl_event read = NULL;
    launch(&d, queue, counting, ITEMS);
    assert_ok(
        d.cl->clEnqueueReadBuffer(queue, counts, CL_FALSE, 0, BYTES, numbers, 0, NULL, &read));
    assert_ok(d.cl->clFlush(queue));
    while (state_of(&d, read) > CL_COMPLETE)
        sched_yield();
    assert_int_equal(state_of(&d, read), CL_COMPLETE);
    assert_int_equal(numbers[ITEMS - 1], ITEMS - 1);
    release_events(&read, 1);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        TEST(commands_behind_a_user_event_hold_up_nothing_else),
        TEST(launches_that_are_held_keep_their_own_scalars),
        TEST(commands_pass_those_that_wait_on_an_out_of_order_queue),
        TEST(a_failed_user_event_fails_its_dependents_and_none_runs),
        TEST(times_follow_the_order_of_an_in_order_queue),
        TEST(destructors_come_after_the_last_use_and_the_newest_first),
        cmocka_unit_test_setup(pending_commands_outlive_every_handle, set_up),
        TEST(an_event_gives_back_its_released_queue),
        TEST(callbacks_alone_can_drive_a_queue),
        TEST(polling_alone_sees_a_flushed_read_complete),
    };
    cmocka_set_test_filter(argc > 1 ? argv[1] : "*");
    return cmocka_run_group_tests(tests, NULL, NULL);
}
