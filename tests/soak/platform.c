/* The OpenCL platform as the soak's subject. Random programs must observe on it what they do on a
 * real driver, up to their first error. */
#include "../../opencl/fleet.h"
#include "opencl/run.h"
#include "subject.h"

/* Half of it is kept for tiles, so a sound device always has room for an unsplit launch of three
 * large buffers. The programs' buffers together pass the other half. */
#define PLATFORM_MEMORY (6 * LARGE_BYTES)

static runner reference, shared;

cl_int __real_icd_report(cl_context context, const clf_error *error);
cl_int __wrap_icd_report(cl_context context, const clf_error *error);

/* A program sees only a status, so a command's failure is judged here, by its cause. Buffers are
 * resident arrays, and images and launches that are not split are pinned to the lead device. */
cl_int __wrap_icd_report(cl_context context, const clf_error *error) {
    const clf_platform_fleet *platform = clf_platform_open();
    bool is_lead = clf_error_device(error) == platform->lead - platform->fleet->devices;
    assert_excused(error, WRITES_RESIDENT | (is_lead ? IS_PINNED : 0));
    return __real_icd_report(context, error);
}

static bool run_program_on(const runner *platform, uint64_t number) {
    cl_int status = CL_SUCCESS;
    assert_true(programs_agree(&reference, platform, number, &status));
    assert_true(!status || round_has_faults());
    return !status;
}

static bool run_in_the_shared_context(clf_fleet *fleet, uint64_t *seed) {
    return run_program_on(&shared, pick(seed, 0, UINT32_MAX));
}

/* Each new context may have kernels built for its ranges, and those builds last as long as the
 * process. So these are only a few programs. */
static bool run_in_a_new_context(clf_fleet *fleet, uint64_t *seed) {
    pause_faults();
    runner own = platform_runner();
    resume_faults();
    bool is_clean = run_program_on(&own, pick(seed, 1, 4));
    close_runner(&own);
    return is_clean;
}

weighted_workload workloads[] = {
    {"programs in one context", run_in_the_shared_context, .percent = 98},
    {"programs with a context and a build of their own", run_in_a_new_context, .percent = 2},
    {0},
};

/* A kernel is built for a few ranges on each device, as chance brings it there. PoCL keeps several
 * MiB for each build, and every queue that runs it gets a kernel object. */
const reading slack = {{[HEAP_KIB] = 48 << 10, [RESIDENT_KIB] = 64 << 10, [OPENCL_OBJECTS] = 250}};

clf_fleet *open_subject(void) {
    shared = platform_runner();
    reference = reference_runner();
    clf_fleet *fleet = clf_platform_open()->fleet;
    clf_fleet_device_memory(fleet, PLATFORM_MEMORY);
    return fleet;
}

void close_subject(clf_fleet *fleet) {
    close_runner(&shared);
    close_runner(&reference);
}
