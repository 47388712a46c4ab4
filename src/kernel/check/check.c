/* Which device a check runs on, and which parts of the data. */
#include "kernel/check/check.h"

#include "base/error.h"
#include "kernel/check/diagnosis.h"
#include "kernel/check/unsplit.h"
#include "runtime/log.h"

#include <stdlib.h>

/* A check keeps several copies of its split arrays in host memory, and passes over them several
 * times. If they are larger than WHOLE_BYTES, it checks only some parts of them, of the size
 * below. */
#define WHOLE_BYTES (2 * CLF_GIB + 64 * CLF_MIB)
#define PART_BYTES (256 * CLF_MIB)

#define MAX_PLANES 16
#define PARTS 3

/* In all, and at least for each plane or part. Every tile copies each sum. */
#define TILES 1024
#define LEAST_TILES 32
#define SUM_TRAFFIC CLF_GIB

typedef struct {
    const clf_kernel_task *op;
    clf_device *device;
    bool failed[CLF_MAX_DEVICES];
    size_t period, width; /* In work-items along the cut: all of a plane's, and a part's. */
} scope;

static size_t widest_part(const scope *all, clf_device *device) {
    size_t grain = all->op->task.grain, grains = all->period / grain;
    if (clf_rig_fits(all->op, device, (clf_range){0, all->period}, WHOLE_BYTES))
        return all->period;
    for (size_t width = clf_divide_up(grains, 2 * (size_t)PARTS); width; width /= 2) {
        bool fits = true;
        const size_t starts[PARTS] = {0, (grains - width) / 2, grains - width};
        for (unsigned i = 0; i < PARTS; i++)
            fits &= clf_rig_fits(all->op, device,
                                 (clf_range){starts[i] * grain, (starts[i] + width) * grain},
                                 width > 1 ? PART_BYTES : SIZE_MAX);
        if (fits)
            return width * grain;
    }
    return 0;
}

/* Best is a device that holds it all. Next is one that sees an access far outside a part. */
static bool choose_device(scope *all, clf_error **error) {
    clf_fleet *fleet = all->op->kernel->fleet;
    clf_error *refusal = NULL;
    int best = 0;
    for (unsigned i = 0; i < fleet->device_count; i++) {
        clf_device *device = &fleet->devices[i];
        if (!device->selected || all->failed[i])
            continue;
        const char *why = clf_kernel_variant(&all->op->task, &device->traits, &(clf_variant){0});
        size_t width = why ? 0 : widest_part(all, device);
        int rank = !width ? 0 : width == all->period ? 3 : clf_rig_mirrors(device) ? 2 : 1;
        if (!rank)
            CLF_FAIL(
                &refusal, why ? CLF_ERROR_UNSUPPORTED : CLF_ERROR_MEMORY, "device %u (%s) %s", i,
                device->name,
                why ? why
                    : "has no room for the smallest tile and its neighbours, which a check needs");
        if (rank > best ||
            (rank && rank == best &&
             clf_traits_speed(&device->traits) > clf_traits_speed(&all->device->traits))) {
            best = rank;
            all->device = device;
            all->width = width;
        }
    }
    if (!best)
        clf_error_share(error, refusal);
    clf_error_release(refusal);
    return best > 0;
}

static clf_trial declared_trial(const clf_declaration *declared, size_t parts) {
    clf_trial trial = {0};
    size_t sum_bytes = 1;
    for (unsigned i = 0; i < declared->use_count; i++) {
        trial.patterns[i] = declared->uses[i].pattern;
        sum_bytes += declared->uses[i].summed ? declared->uses[i].pattern.bytes : 0;
    }
    trial.tiles = clf_min(clf_max(TILES / parts, LEAST_TILES), clf_max(SUM_TRAFFIC / sum_bytes, 4));
    return trial;
}

static bool check_part(const scope *all, const clf_trial *trial, size_t plane, size_t first,
                       clf_error **error) {
    clf_rig *rig = malloc(sizeof *rig);
    if (!clf_allocated(rig, error))
        return false;
    clf_rig_open(rig, all->op, all->device, plane, (clf_range){first, first + all->width});
    clf_fault fault = rig->error ? (clf_fault){0} : clf_run_unsplit(rig);
    /* A launch that runs unsplit promises only to stay within its arrays. */
    bool is_split = all->period > all->op->task.grain;
    if (!is_split && fault.kind == CLF_FAULT_UNSTABLE)
        fault.kind = CLF_FAULT_NONE;
    if (is_split && !fault.kind && !rig->error)
        fault = clf_sweep(rig, trial);
    if (fault.kind)
        clf_diagnose(rig, trial, fault);
    bool ok = !rig->error;
    clf_rig_close(rig, error);
    free(rig);
    return ok;
}

/* The `index`th of `count` numbers, spread from 0 to `last`. */
static size_t spread(size_t index, size_t count, size_t last) {
    return count > 1 ? index * last / (count - 1) : 0;
}

static bool check_parts(const scope *all, clf_error **error) {
    const clf_kernel_task *op = all->op;
    size_t grain = op->task.grain, planes = clf_max(op->declared.space.planes, 1);
    bool in_parts = all->width < all->period;
    size_t parts = in_parts ? PARTS : clf_min(planes, MAX_PLANES);
    if (in_parts)
        clf_fleet_warn(op->kernel->fleet,
                       "the data is too large to run unsplit, so the check covers only part of it: "
                       "%zu of the %zu work-items along the cut, at its start, middle and end%s",
                       all->width, all->period,
                       clf_rig_mirrors(all->device)
                           ? ""
                           : ". With no CPU device, it may miss an access far outside these");
    else if (parts < planes)
        clf_fleet_warn(op->kernel->fleet,
                       "the check covers only part of the data: %zu of its %zu planes", parts,
                       planes);
    clf_trial trial = declared_trial(&op->declared, parts);
    for (size_t i = 0; i < parts; i++)
        if (!check_part(all, &trial, spread(i, parts, planes - 1),
                        spread(i, parts, (all->period - all->width) / grain) * grain, error))
            return false;
    return true;
}

/* A device that fails hands the check on. */
bool clf_kernel_task_check(clf_kernel_task *op, clf_error **error) {
    op->shifted = UINT32_MAX; /* Every buffer starts with a pad. */
    const clf_space *space = &op->declared.space;
    scope all = {.op = op, .period = space->global[space->axis]};
    if (!op->task.steps)
        return true;
    for (bool goes_on = choose_device(&all, error); goes_on;) {
        clf_error *cause = NULL;
        if (check_parts(&all, &cause))
            return true;
        all.failed[all.device->index] = true;
        goes_on = clf_error_code(cause) != CLF_ERROR_CHECK && clf_error_device(cause) >= 0 &&
                  choose_device(&all, NULL);
        if (goes_on)
            clf_fleet_warn(op->kernel->fleet, "%s; the check moves to another device",
                           clf_error_message(cause));
        else
            clf_error_share(error, cause);
        clf_error_release(cause);
    }
    return false;
}

bool clf_launch_check(const clf_launch *launch, clf_error **error) {
    clf_task *task = clf_launch_task(launch, error);
    if (!task)
        return false;
    clf_task_release(task);
    /* A built-in operation has no declarations to get wrong. */
    if (!clf_as_kernel_launch(launch))
        return true;
    clf_kernel_task *op = (clf_kernel_task *)clf_kernel_task_trusted(launch, error);
    if (!op)
        return false;
    bool ok = clf_kernel_task_check(op, error);
    clf_task_release(&op->task);
    return ok;
}
