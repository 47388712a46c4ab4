/* The engine's limits: what is at one works, and what is past it is refused, or waits. */
#include "runtime/fleet.h"
#include "runtime/tuning/tuning_file.h"
#include "support.h"

#include <semaphore.h>
#include <sys/wait.h>
#include <unistd.h>

/* A driver lists its devices once, so this needs a process in which it has not started. */
static bool opens_with(size_t devices) {
    pid_t child = fork();
    if (!child) {
        char *list = allocate(devices * sizeof "basic "), *end = list;
        for (size_t i = 0; i < devices; i++)
            end = stpcpy(end, "basic ");
        setenv("POCL_DEVICES", list, 1);
        clf_error *error = NULL;
        if (clf_fleet_device_count(clf_fleet_open("0", &error)) == devices)
            _exit(0);
        _exit(error && strstr(clf_error_message(error), "may show 256 devices") ? 1 : 2);
    }
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(WIFEXITED(status) && WEXITSTATUS(status) < 2);
    return !WEXITSTATUS(status);
}

static void a_machine_may_have_256_devices(void **state) {
    assert_true(opens_with(256));
    assert_false(opens_with(257));
}

/* `refusal` is NULL if the source is to be accepted. */
static void try_source(const char *source, const char *refusal) {
    clf_fleet *fleet = open_fleet("0", false, "");
    clf_error *error = NULL;
    clf_kernel_release(clf_kernel_from_source(fleet, source, NULL, NULL, &error));
    if (refusal)
        assert_error(&error, CLF_ERROR_UNSUPPORTED, refusal);
    assert_no_error(error);
    clf_fleet_release(fleet);
}

static void a_kernel_may_have_128_parameters(void **state) {
    for (int count = 128; count <= 129; count++) {
        char source[2048], *end = stpcpy(source, "kernel void k(global int *a");
        for (int i = 1; i < count; i++)
            end += sprintf(end, ", char p%d", i);
        stpcpy(end, ") {}");
        try_source(source, count > 128 ? "may have 128 parameters" : NULL);
    }
}

static void a_name_may_take_240_bytes(void **state) {
    char source[1024];
    snprintf(source, sizeof source, "kernel void k%0239d(global int *a%0239d) {}", 0, 0);
    try_source(source, NULL);
    snprintf(source, sizeof source, "kernel void k(global int *a%0240d) {}", 0);
    try_source(source, "the name of a parameter may take 240 bytes");
    snprintf(source, sizeof source, "kernel void k%0240d(global int *a) {}", 0);
    try_source(source, "the name of a kernel may take 240 bytes");
    snprintf(source, sizeof source, "typedef int t%0240d; kernel void k(t%0240d a) {}", 0, 0);
    try_source(source, "the name of a type may take 240 bytes");
}

static void try_operator(size_t source_bytes, size_t partial_bytes, const char *refusal) {
    clf_fleet *fleet = open_fleet("0", false, "");
    clf_array *src = clf_array_new(fleet, CLF_U8, 1, &partial_bytes, NULL);
    clf_array *dst = clf_array_like(src, NULL);
    char *source = memset(allocate(source_bytes + 1), ' ', source_bytes);
    source[source_bytes] = 0;
    clf_error *error = NULL;
    clf_launch_release(clf_reduce(src, dst, source, &error));
    assert_string_equal(error ? clf_error_message(error) : "", refusal);
    clf_error_release(error);
    free(source);
    clf_array_release(dst);
    clf_array_release(src);
    clf_fleet_release(fleet);
}

static void an_operator_may_have_8_mib_of_source_and_128_bytes_of_partial(void **state) {
    try_operator(8 << 20, 128, "");
    try_operator((8 << 20) + 1, 128, "`source` is longer than 8 MiB");
    try_operator(1, 129, "`dst` must have 1 to 128 bytes, not 129");
}

/* A semaphore that holds up all who pass it, until it is posted. */
typedef sem_t gate;

static void pass(void *user, const clf_error *error) {
    sem_wait(user);
    sem_post(user);
}

static bool write_at_gate(void *user, size_t first, size_t count, const void *rows) {
    pass(user, NULL);
    return true;
}

static _Thread_local gate *opened_by_waiting;

/* Replaces the C library's for the library's own calls, to see that a thread blocks with no limit.
 */
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
__attribute__((visibility("hidden"))) int pthread_cond_wait(pthread_cond_t *signal,
                                                            pthread_mutex_t *lock) {
    if (opened_by_waiting)
        sem_post(opened_by_waiting);
    opened_by_waiting = NULL;
    return pthread_cond_timedwait(signal, lock, &(struct timespec){.tv_sec = LONG_MAX});
}

static void assert_submission_waits(const clf_launch *launch, gate *g) {
    opened_by_waiting = g;
    clf_job *job = clf_submit(launch, NULL);
    assert_true(job && !opened_by_waiting);
    clf_job_release(job);
}

static void a_submission_waits_behind_256_jobs_or_65536_callbacks(void **state) {
    gate jobs, callbacks;
    assert_false(sem_init(&jobs, 0, 0) || sem_init(&callbacks, 0, 0));
    clf_fleet *fleet = open_fleet("0", false, "");
    size_t items = 8;
    clf_array *array = clf_array_new(fleet, CLF_I32, 1, &items, NULL);
    clf_array *sink = clf_array_to_writer(fleet, write_at_gate, &jobs, 0, CLF_I32, 1, &items, NULL);
    clf_launch *launch = launch_increment(fleet, array, items);
    clf_launch_out(launch, "a", sink);
    for (int i = 0; i < 256; i++)
        clf_job_release(clf_submit(launch, NULL));
    assert_submission_waits(launch, &jobs);

    clf_job *job = clf_submit(launch, NULL);
    assert_true(clf_job_wait(job, NULL));
    for (int i = 0; i < 65535; i++)
        assert_true(clf_job_on_end(job, pass, &callbacks, NULL));
    run_launch(fleet, launch, CLF_USAGE_TILES);
    assert_true(clf_job_on_end(job, pass, &callbacks, NULL));
    assert_submission_waits(launch, &callbacks);
    clf_job_release(job);
    clf_launch_release(launch);
    clf_array_release(sink);
    clf_array_release(array);
    clf_fleet_release(fleet);
}

static void keep_warning(void *text, const char *message) {
    snprintf(text, 128, "%s", message);
}

/* The device is full, so that a million events are not written. */
static void a_trace_keeps_a_million_commands_and_warns_of_the_rest(void **state) {
    char warning[128] = "";
    clf_fleet *fleet = open_fleet("0", false, "");
    clf_fleet_on_warning(fleet, keep_warning, warning);
    clf_fleet_start_trace(fleet);
    double now = fleet->timeline.recording.began_at;
    clf_span span = {
        {.kind = CLF_COMMAND_KERNEL}, .role = CLF_ROLE_TILES, .begin = now, .end = now};
    for (int i = 0; i < 1000003; i++)
        clf_timeline_add(&fleet->timeline, span, NULL);
    FILE *full = fopen("/dev/full", "w");
    clf_error *error = NULL;
    assert_false(clf_fleet_write_trace(fleet, full, &error));
    assert_error(&error, CLF_ERROR_FILE, "the trace is incomplete");
    assert_string_equal(warning, "the trace has the first 1000000 commands, and lacks 3 more");
    fclose(full);
    clf_fleet_release(fleet);
}

static json_t *entry_for(int work) {
    return json_pack("{ss si s{}}", "subject", "s", "work", work, "knobs");
}

static void store_entry(const clf_device *device, int work) {
    json_t *entry = entry_for(work);
    assert_true(clf_tuning_write(device, entry, NULL));
    json_decref(entry);
}

static void a_tuning_file_keeps_its_last_1024_entries_and_may_take_4_mib(void **state) {
    char path[PATH_MAX];
    clf_device *device = allocate(sizeof *device);
    device->name = "Card";
    use_fresh_cache();
    assert_true(clf_tuning_path(device, path));
    store_entry(device, 1);
    json_t *file = json_load_file(path, 0, NULL);
    for (int work = 2; work <= 1024; work++)
        json_array_append_new(json_object_get(file, "entries"), entry_for(work));
    assert_int_equal(json_dump_file(file, path, 0), 0);
    store_entry(device, 1025);
    json_t *entries = clf_tuning_read(device, NULL);
    assert_int_equal(json_array_size(entries), 1024);
    assert_int_equal(clf_entry_work(json_array_get(entries, 0)), 2);

    clf_error *error = NULL;
    assert_int_equal(truncate(path, (4 << 20) + 1), 0);
    assert_null(clf_tuning_read(device, &error));
    assert_error(&error, CLF_ERROR_FILE, "may take 4 MiB");
    remove_fresh_cache();
    json_decref(entries);
    json_decref(file);
    free(device);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_machine_may_have_256_devices),
        cmocka_unit_test(a_kernel_may_have_128_parameters),
        cmocka_unit_test(a_name_may_take_240_bytes),
        cmocka_unit_test(an_operator_may_have_8_mib_of_source_and_128_bytes_of_partial),
        cmocka_unit_test(a_submission_waits_behind_256_jobs_or_65536_callbacks),
        cmocka_unit_test(a_trace_keeps_a_million_commands_and_warns_of_the_rest),
        cmocka_unit_test(a_tuning_file_keeps_its_last_1024_entries_and_may_take_4_mib),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
