#include "fleet.h"

#include "device/lead.h"
#include "exec.h"
#include "exit.h"
#include "process_file.h"
#include "record.h"
#include "runtime/trace.h"

/* All is set as the fleet opens. */
static struct {
    clf_platform_fleet platform;
    pid_t process;
    char *files;         /* The value of CLF_EXEC_FILES, or NULL. */
    double trace_origin; /* On the clock of clf_now. */
} state;

/* This thread is opening the fleet. */
static _Thread_local bool is_opening;

typedef struct {
    uint64_t device_memory;
    clf_schedule_policy schedule;
    size_t tile;
} settings;

static const char *variable(const char *name) {
    const char *value = secure_getenv(name);
    return value && *value ? value : NULL;
}

static bool read_settings(settings *given, clf_error **error) {
    const char *memory = variable("CLFLEET_DEVICE_MEMORY"), *tile = variable("CLFLEET_TILE");
    const char *schedule = variable("CLFLEET_SCHEDULE");
    *given = (settings){.device_memory = memory ? clf_parse_size(memory) : 0};
    if (memory && !given->device_memory)
        CLF_FAIL(error, CLF_ERROR_ARGUMENT,
                 "CLFLEET_DEVICE_MEMORY is a size such as 512K, 64M or 2G, not '%s'", memory);
    if (schedule && strcmp(schedule, "static") == 0)
        given->schedule = CLF_SCHEDULE_STATIC;
    else if (schedule && strcmp(schedule, "adaptive") != 0)
        CLF_FAIL(error, CLF_ERROR_ARGUMENT, "CLFLEET_SCHEDULE is adaptive or static, not '%s'",
                 schedule);
    if (tile && !tile[strspn(tile, "0123456789")])
        given->tile = strtoull(tile, NULL, 10);
    if (tile && !given->tile)
        CLF_FAIL(error, CLF_ERROR_ARGUMENT, "CLFLEET_TILE is a whole number above 0, not '%s'",
                 tile);
    return !*error;
}

/* Warns of an error, if there is one, and releases it. */
static void warn_of(const char *consequence, clf_error *error) {
    if (!error)
        return;
    char line[2048];
    snprintf(line, sizeof line, "%s: %s", consequence, clf_error_message(error));
    clf_platform_warn(line);
    clf_error_release(error);
}

static void pass_warning(void *unused, const char *message) {
    (void)unused;
    clf_platform_warn(message);
}

/* Writes what has run since the last time to a new file, and goes on recording. */
static void store_trace(clf_fleet *fleet) {
    pthread_mutex_lock(&fleet->timeline.lock);
    clf_recording recording = fleet->timeline.recording;
    fleet->timeline.recording = (clf_recording){.began_at = recording.began_at};
    pthread_mutex_unlock(&fleet->timeline.lock);
    if (!recording.count)
        return;
    recording.began_at = state.trace_origin;
    clf_error *error = NULL;
    char path[PATH_MAX];
    int fd = clf_process_file(state.files, CLF_TRACE_SUFFIX, path, &error);
    FILE *file = fd < 0 ? NULL : fdopen(fd, "w");
    if (clf_allocated(file, &error)) {
        clf_trace_write(fleet, recording, file, &error);
        fclose(file);
    } else {
        free(recording.spans);
        if (fd >= 0)
            close(fd);
    }
    warn_of("the trace lacks commands", error);
}

void clf_platform_checkpoint(void) {
    clf_fleet *fleet = state.platform.fleet;
    if (!fleet || getpid() != state.process)
        return;
    clf_model_store_save(fleet->model_store);
    if (fleet->timeline.is_on)
        store_trace(fleet);
}

static void start_recording(clf_fleet *fleet) {
    const char *files = variable(CLF_EXEC_FILES), *origin = variable(CLF_EXEC_TRACE);
    if (!files)
        return;
    clf_error *error = NULL;
    state.files = strdup(files);
    if (clf_allocated(state.files, &error) && clf_record_start(fleet, files, &error) && origin) {
        state.trace_origin = (double)strtoull(origin, NULL, 10) * 1e-6;
        clf_fleet_start_trace(fleet);
    }
    warn_of("the report and the trace leave a process out", error);
}

static void open_fleet(void) {
    settings given;
    clf_error *error = NULL;
    is_opening = true;
    clf_fleet *fleet = read_settings(&given, &error) ? clf_fleet_open(NULL, &error) : NULL;
    is_opening = false;
    warn_of("the program gets no device", error);
    if (!fleet)
        return;
    clf_fleet_device_memory(fleet, given.device_memory);
    clf_fleet_schedule(fleet, given.schedule);
    clf_fleet_on_warning(fleet, pass_warning, NULL);
    start_recording(fleet);
    clf_device *lead = clf_lead_among(fleet->devices, fleet->device_count);
    state.platform = (clf_platform_fleet){fleet, lead, given.tile};
    state.process = getpid();
    clf_exit_watch(fleet, clf_platform_checkpoint);
    clf_platform_guard_exit();
}

const clf_platform_fleet *clf_platform_open(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    /* A driver that is itself a layer over OpenCL may ask for our devices as it starts. */
    if (is_opening)
        return NULL;
    pthread_once(&once, open_fleet);
    return state.platform.fleet ? &state.platform : NULL;
}
