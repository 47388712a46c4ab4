/* Fails each kind of OpenCL call, at each of its first uses, on one of two devices.
 *
 *   test_sweep [USES [DEVICE]]
 *
 * DEVICE is the place of the one that fails, in the loader's order. */
#include "layer/faults.h"
#include "workload.h"

#include <stdio.h>

/* With the first, each device has more tiles than there are uses to fail. With the second, those
 * uses reach a resident array's second job, and its reading. */
#define TILE 32
#define RESIDENT_TILE 256

/* This makes the adaptive schedule cut the job. */
#define SMALL_MEMORY 8192

static size_t most_uses = 50;
static const char *device = "0";
static size_t exact, errors;

typedef struct {
    keeping kept;
    bool copies;
    const char *manner; /* The rest of the rule. */
    bool is_cold;       /* Nothing is cached, so only the calls that build are failed. */
    bool adapts; /* Either device may then be the one at work, so either may be the one to fail. */
} scenario;

static bool is_one_of(const char *call, const char *parts) {
    char list[128], *rest = list;
    snprintf(list, sizeof list, "%s", parts);
    while (rest)
        if (strstr(call, strsep(&rest, " ")))
            return true;
    return false;
}

/* Returns whether the call was made that many times. */
static bool run_with_fault(const scenario *s, const char *call, size_t use) {
    char rule[128];
    snprintf(rule, sizeof rule, "%s device=%s at=%zu %s", call, s->adapts ? "-1" : device, use,
             s->manner);
    faults_set(rule);
    workload w = {"all", s->kept, s->kept == RESIDENT ? RESIDENT_TILE : TILE,
                  .policy = CLF_SCHEDULE_ADAPTIVE};
    if (s->adapts)
        w = (workload){"all", s->kept, .memory = s->kept == RESIDENT ? 0 : SMALL_MEMORY};
    run_workload(&w);
    bool fired = faults_read().fired > 0;
    if (faults_read().alive)
        fail_msg("%s: %ld objects leaked", rule, faults_read().alive);
    /* Two devices of one driver are both found by the same two calls. */
    const char *excuse = is_one_of(call, "GetPlatformIDs GetDeviceIDs") ? "no OpenCL driver"
                         : s->kept == RESIDENT && w.steps[0] + w.steps[1] == WORKLOAD_ITEMS
                             ? "the only copy"
                             : NULL;
    if (w.error && !(fired && excuse && strstr(clf_error_message(w.error), excuse)))
        fail_msg("%s: %s", rule, clf_error_message(w.error));
    if (!w.error && w.failures && !w.warnings)
        fail_msg("%s: there was no warning", rule);
    *(w.error ? &errors : &exact) += fired;
    clf_error_release(w.error);
    return fired;
}

static void sweep(void **state) {
    const scenario *s = *state;
    setenv("CLFLEET_FORCE_COPY", s->copies ? "1" : "0", 1);
    run_with_fault(s, "clFinish", SIZE_MAX);
    if (s->is_cold)
        hide_cache();
    size_t before = exact + errors;
    for (const char *const *call = faults_calls(); *call; call++) {
        if ((s->is_cold && !is_one_of(*call, "Program GetKernel")) ||
            (strcmp(s->manner, "late") == 0 && !is_one_of(*call, "Enqueue")) ||
            (strncmp(s->manner, "status", 6) == 0 && !is_one_of(*call, "Enqueue CreateBuffer")))
            continue;
        for (size_t use = 1; use <= most_uses && run_with_fault(s, *call, use); use++)
            continue;
    }
    if (s->is_cold)
        restore_cache();
    assert_true(exact + errors > before);
}

#define SWEEP(name, ...)                                                                           \
    {                                                                                              \
        name, sweep, NULL, NULL, &(scenario) {                                                     \
            __VA_ARGS__                                                                            \
        }                                                                                          \
    }

int main(int argc, char **argv) {
    most_uses = argc > 1 ? strtoul(argv[1], NULL, 10) : most_uses;
    device = argc > 2 ? argv[2] : device;
    const struct CMUnitTest tests[] = {
        SWEEP("in_host_memory", WRAPPED, false, .manner = ""),
        SWEEP("copied_to_a_device_that_then_dies", WRAPPED, true, .manner = "then_dead"),
        SWEEP("copied_with_commands_that_fail_late", WRAPPED, true, .manner = "late"),
        SWEEP("streamed", STREAMED, true, .manner = ""),
        SWEEP("streamed_out_of_memory", STREAMED, true, .manner = "status=-4"),
        SWEEP("resident", RESIDENT, true, .manner = ""),
        SWEEP("resident_with_commands_that_fail_late", RESIDENT, true, .manner = "late"),
        SWEEP("resident_out_of_memory", RESIDENT, true, .manner = "status=-4"),
        SWEEP("with_nothing_cached", WRAPPED, false, "", .is_cold = true),
        SWEEP("adaptive", WRAPPED, true, "then_dead", .adapts = true),
        SWEEP("adaptive_streamed", STREAMED, true, "late", .adapts = true),
        SWEEP("adaptive_resident", RESIDENT, true, "", .adapts = true),
    };
    int status = cmocka_run_group_tests(tests, NULL, NULL);
    printf("%zu faults gave the exact result, and %zu a clear error.\n", exact, errors);
    return status;
}
