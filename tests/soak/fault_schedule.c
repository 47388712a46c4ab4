#include "fault_schedule.h"

#include "layer/faults.h"

#include <pthread.h>
#include <stdio.h>

#define EVERY_DEVICE ((1U << DEVICES) - 1)

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* Guards the layer's rules. */
static unsigned unsound;                                 /* A bit for each device. */
static _Atomic size_t counts[CLF_ERROR_CANCELLED + 1];

void fault_schedule_begin(uint64_t *seed, size_t round) {
    unsigned one = 1U << pick(seed, 0, DEVICES - 1);
    const unsigned turns[FAULT_PHASES] = {one, EVERY_DEVICE - one, one, EVERY_DEVICE, one, 0};
    unsound = turns[round % FAULT_PHASES];
    fault_schedule_change(seed);
}

void fault_schedule_change(uint64_t *seed) {
    static const char *const faults[] = {
        "clEnqueueNDRangeKernel",
        "clEnqueueNDRangeKernel late",
        "clEnqueueNDRangeKernel late then_dead",
        "clEnqueueNDRangeKernel status=-4",
        "clEnqueueNDRangeKernel delay=0.01",
        "clEnqueueWriteBuffer",
        "clEnqueueWriteBuffer late",
        "clEnqueueWriteBuffer status=-4",
        "clEnqueueReadBuffer",
        "clEnqueueReadBuffer late",
        "clEnqueueWriteBufferRect",
        "clEnqueueReadBufferRect",
        "clEnqueueFillBuffer",
        "clEnqueueCopyBuffer",
        "clEnqueueMapBuffer",
        "clEnqueueMarkerWithWaitList",
        "clEnqueueMarkerWithWaitList late",
        "clSetKernelArg",
        "clCreateBuffer",
        "clCreateBuffer status=-4",
        "clCreateContext",
        "clCreateCommandQueue",
        "clCreateKernel",
        "clFlush",
        "clFlush then_dead",
        "clWaitForEvents",
        "clGetEventInfo",
        "clReleaseEvent",
        "clReleaseMemObject",
    };
    char rules[DEVICES * 80] = "";
    for (unsigned device = 0; device < DEVICES; device++) {
        size_t used = strlen(rules);
        const char *fault = PICK_FROM(seed, faults), *when = pick(seed, 0, 7) ? "at" : "from";
        if (unsound >> device & 1)
            snprintf(rules + used, sizeof rules - used, "%s device=%u %s=%zu;", fault, device, when,
                     pick(seed, 1, 8));
    }
    pthread_mutex_lock(&lock);
    faults_set(rules);
    pthread_mutex_unlock(&lock);
}

void pause_faults(void) {
    pthread_mutex_lock(&lock);
    faults_set("");
}

void resume_faults(void) {
    pthread_mutex_unlock(&lock);
}

clf_fleet *open_without_faults(void) {
    clf_error *error = NULL;
    pause_faults();
    clf_fleet *fleet = clf_fleet_open("all", &error);
    resume_faults();
    assert_no_error(error);
    clf_fleet_device_memory(fleet, DEVICE_MEMORY);
    return fleet;
}

static bool is_excused(const clf_error *error, unsigned risks) {
    clf_code code = clf_error_code(error);
    int device = clf_error_device(error);
    if (code == CLF_ERROR_CANCELLED || code == CLF_ERROR_STREAM)
        return risks & (code == CLF_ERROR_STREAM ? BREAKS_STREAM : WAS_CANCELLED);
    if ((code != CLF_ERROR_DEVICE && code != CLF_ERROR_MEMORY) || device < 0 ||
        !(unsound >> device & 1))
        return false;
    return unsound == EVERY_DEVICE || risks & IS_PINNED ||
           (risks & WRITES_RESIDENT && strstr(clf_error_message(error), "the only copy"));
}

void assert_excused(const clf_error *error, unsigned risks) {
    if (!is_excused(error, risks))
        fail_msg("with unsound devices %#x and risks %#x: %s", unsound, risks,
                 clf_error_message(error));
    counts[clf_error_code(error)]++;
}

bool succeeded(clf_error *error, unsigned risks) {
    if (!error)
        return true;
    assert_excused(error, risks);
    clf_error_release(error);
    return false;
}

bool round_has_faults(void) {
    return unsound;
}

size_t excused(clf_code code) {
    return counts[code];
}
