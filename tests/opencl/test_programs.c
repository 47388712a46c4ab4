/* Random programs observe the same on the platform as on its lead device's own driver. The
 * environment sets the platform up. Usage: test_programs [PROGRAMS [SEED [THREADS]]] */
#include "run.h"
#include "usage.h"

#include <pthread.h>
#include <stdatomic.h>

#define MOST_THREADS 64

static size_t programs = 40, threads = 1;
static uint64_t first_seed = 1;
static runner reference, platform;
static atomic_size_t started, differing;

static void *run_programs(void *unused) {
    for (size_t next = started++; next < programs && !differing; next = started++)
        differing += !programs_agree(&reference, &platform, first_seed + next, NULL);
    return NULL;
}

static bool is_set_to(const char *name, const char *value) {
    const char *found = getenv(name);
    return found && strcmp(found, value) == 0;
}

static void programs_observe_what_they_do_on_the_driver(void **state) {
    pthread_t others[MOST_THREADS] = {0};
    assert_in_range(threads, 1, MOST_THREADS);
    for (size_t i = 1; i < threads; i++)
        assert_int_equal(pthread_create(&others[i], NULL, run_programs, NULL), 0);
    run_programs(NULL);
    for (size_t i = 1; i < threads; i++)
        pthread_join(others[i], NULL);
    usage used = usage_so_far();
    print_message("%zu launches, %zu of them split, and %zu on several devices\n", used.launches,
                  used.split, used.shared);
    assert_int_equal(differing, 0);
    /* Only these settings force a split. Otherwise that depends on the devices' speeds. */
    if (getenv("CLFLEET_TILE"))
        assert_true(4 * used.split > used.launches);
    if (is_set_to("CLFLEET_SCHEDULE", "static"))
        assert_true(4 * used.shared > used.launches);
}

static void programs_use_every_command_kernel_and_flag(void **state) {
    size_t steps[STEP_KINDS] = {0}, kernels[KERNEL_KINDS] = {0}, sub_buffers = 0;
    cl_mem_flags flags = 0;
    for (uint64_t seed = 1; seed <= 20; seed++) {
        program *p = generate_program(seed);
        for (const step *s = p->steps; s < p->steps + p->step_count; s++) {
            steps[s->kind]++;
            kernels[s->kernel] += s->kind == STEP_LAUNCH;
        }
        for (int i = 0; i < p->object_count; i++) {
            flags |= p->objects[i].flags;
            sub_buffers += p->objects[i].root != i;
        }
        free(p);
    }
    for (size_t i = 0; i < STEP_KINDS; i++)
        if (steps[i] < 5)
            fail_msg("%s comes only %zu times", step_names[i], steps[i]);
    for (size_t i = 0; i < KERNEL_KINDS; i++)
        if (kernels[i] < 5)
            fail_msg("%s comes only %zu times", kernel_names[i], kernels[i]);
    assert_true(sub_buffers >= 20);
    assert_int_equal(flags, CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY |
                                CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR |
                                CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_READ_ONLY |
                                CL_MEM_HOST_NO_ACCESS);
}

static cl_int CL_API_CALL launch_with_no_offset(cl_command_queue queue, cl_kernel kernel,
                                                cl_uint dimensions, const size_t *offset,
                                                const size_t *global, const size_t *local,
                                                cl_uint count, const cl_event *waits,
                                                cl_event *event) {
    return platform.d.cl->clEnqueueNDRangeKernel(queue, kernel, dimensions, NULL, global, local,
                                                 count, waits, event);
}

static cl_int CL_API_CALL copy_a_byte_less(cl_command_queue queue, cl_mem from, cl_mem to,
                                           size_t from_at, size_t to_at, size_t bytes,
                                           cl_uint count, const cl_event *waits, cl_event *event) {
    return platform.d.cl->clEnqueueCopyBuffer(queue, from, to, from_at, to_at, bytes - (bytes > 1),
                                              count, waits, event);
}

static cl_int CL_API_CALL call_back_at_once(cl_event event, cl_int state,
                                            void(CL_CALLBACK *callback)(cl_event, cl_int, void *),
                                            void *user) {
    callback(event, state, user);
    return CL_SUCCESS;
}

static cl_int CL_API_CALL say_running(cl_event event, cl_event_info what, size_t room, void *value,
                                      size_t *size) {
    *(cl_int *)value = CL_RUNNING;
    return CL_SUCCESS;
}

static void assert_caught(const cl_icd_dispatch *table, const char *complaint) {
    runner faulty = platform;
    faulty.d.cl = table;
    const char *wrong = NULL;
    for (uint64_t seed = 1; seed <= 10 && !wrong; seed++) {
        program *p = generate_program(seed);
        outcome expected = run_program(&reference, p), found = run_program(&faulty, p);
        int at = 0;
        wrong = find_difference(&expected, &found, &at);
        free(p);
    }
    assert_contains(wrong ? wrong : "nothing was caught", complaint);
}

static void a_faulty_platform_is_caught(void **state) {
    cl_icd_dispatch tables[] = {*platform.d.cl, *platform.d.cl, *platform.d.cl, *platform.d.cl};
    tables[0].clEnqueueNDRangeKernel = launch_with_no_offset;
    assert_caught(&tables[0], "the bytes differ");
    tables[1].clEnqueueCopyBuffer = copy_a_byte_less;
    assert_caught(&tables[1], "the bytes differ");
    tables[2].clSetEventCallback = call_back_at_once;
    assert_caught(&tables[2], "a callback came before");
    tables[3].clGetEventInfo = say_running;
    assert_caught(&tables[3], "an event is not complete");
}

static int open_both(void **state) {
    platform = platform_runner();
    reference = reference_runner();
    return 0;
}

static int close_both(void **state) {
    close_runner(&platform);
    close_runner(&reference);
    return 0;
}

int main(int argc, char **argv) {
    programs = argc > 1 ? strtoul(argv[1], NULL, 10) : programs;
    first_seed = argc > 2 ? strtoul(argv[2], NULL, 10) : first_seed;
    threads = argc > 3 ? strtoul(argv[3], NULL, 10) : threads;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(programs_observe_what_they_do_on_the_driver),
        cmocka_unit_test(programs_use_every_command_kernel_and_flag),
        cmocka_unit_test(a_faulty_platform_is_caught),
    };
    if (argc > 1)
        cmocka_set_test_filter("programs_observe_*");
    return cmocka_run_group_tests(tests, open_both, close_both);
}
