#include "kernel/driver/dispatch.h"

#include "base/error.h"
#include "kernel/driver/proved.h"
#include "kernel/driver/untouched.h"
#include "runtime/built.h"
#include "runtime/express/express.h"
#include "runtime/placing/readiness.h"

#include <math.h>
#include <stdlib.h>

/* A launch of at most so many work-items is not worth sharing. It leaves room for others beside it.
 */
#define SMALL_ITEMS 4096

/* Nor is one that is known to take less than this, since to analyse it takes a good part of that.
 */
#define BRIEF_SECONDS 1e-3

/* A small launch that takes this long repays the analysis that lets it overlap its neighbours in
 * one buffer. */
#define OVERLAP_SECONDS 100e-6

/* A kernel's small launches are analysed after so many, which spares those that run only once. */
#define UNANALYSED_LAUNCHES 3

/* Devices that together have less than this part of the lead's peak would gain less than they cost.
 */
#define LEAST_PARTNERS 0.1

/* Tiles may copy buffers through the host, at about so many bytes a second, for this part of a
 * launch's time. */
#define COPYING_RATE 5e9
#define MOST_COPYING 0.25

/* A rewritten kernel can have its offset or its range built in. It is built for only so many. */
#define MOST_REWRITES 8

/* What a launch is to be tried for. It is the mode of its key. */
enum {
    TO_SPLIT = 1,
    TO_ANALYSE = 2,
    TO_NARROW = 4,
    IS_TIMED = 8 /* What was decided before the kernel had a time is decided again. */
};

bool clf_dispatcher_init(clf_dispatcher *dispatcher, clf_fleet *fleet, const clf_device *lead,
                         size_t tile, clf_error **error) {
    double others = 0;
    for (const clf_device *device = fleet->devices; device < fleet->devices + fleet->device_count;
         device++)
        others += device->selected && device != lead ? clf_traits_peak(&device->traits) : 0;
    dispatcher->tile = tile;
    dispatcher->always_splits = tile || (others > 0 && fleet->policy == CLF_SCHEDULE_STATIC);
    dispatcher->has_partners = others >= LEAST_PARTNERS * clf_traits_peak(&lead->traits);
    dispatcher->cache.lock = CLF_BRIEF_LOCK;
    dispatcher->token = clf_storage_new(fleet, CLF_STORAGE_UNPINNED, 1, error);
    return dispatcher->token != NULL;
}

/* It is 0 if the kernel has not been timed. */
static double expected_seconds(const clf_driver_kernel *kernel, const clf_driver_call *call) {
    return clf_call_items(call) *
           atomic_load_explicit(&kernel->seconds_per_item, memory_order_relaxed);
}

static unsigned choose_mode(const clf_dispatcher *dispatcher, clf_driver_kernel *kernel,
                            const clf_driver_call *call) {
    double items = clf_call_items(call), seconds = expected_seconds(kernel, call);
    bool is_frequent = kernel->launches >= UNANALYSED_LAUNCHES;
    if (!is_frequent)
        kernel->launches++;
    if (dispatcher->always_splits || (dispatcher->has_partners && items > SMALL_ITEMS &&
                                      (seconds == 0 || seconds >= BRIEF_SECONDS)))
        return TO_ANALYSE | TO_SPLIT | (seconds > 0 ? IS_TIMED : 0);
    if (items <= SMALL_ITEMS && is_frequent)
        return TO_ANALYSE | (seconds >= OVERLAP_SECONDS ? TO_NARROW : 0);
    return kernel->is_analysed ? TO_ANALYSE : 0;
}

static bool takes_image(const clf_driver_call *call) {
    for (unsigned i = 0; i < call->count; i++)
        if (call->arguments[i].kind >= CLF_GIVEN_SAMPLER)
            return true;
    return false;
}

/* Whether it has effects besides its arguments, which only the lead's own build can give. */
static bool has_side_effects(const clf_driver_kernel *kernel, const clf_kernel *analysed) {
    return analysed ? analysed->flags & (CLF_PRINTS | CLF_CHANGES_GLOBAL | CLF_READS_GLOBAL)
                    : kernel->may_have_side_effects;
}

static bool leaves_groups_to_driver(const clf_kernel *analysed, const clf_driver_call *call) {
    return !call->grid.local[0] && analysed->flags & CLF_SEES_GROUPS;
}

/* The program believes that it runs on the lead, and may have been fitted to it. Where that could
 * show, other kinds of device sit out. */
static const clf_device *likeness(const clf_driver_kernel *kernel, const clf_driver_call *call) {
    const clf_kernel *analysed = kernel->analysed;
    bool may_differ = kernel->may_need_lockstep || analysed->slices.count > 1 ||
                      leaves_groups_to_driver(analysed, call);
    /* A device that works in the program's own memory would take it to be aligned. */
    for (unsigned i = 0; i < call->count; i++)
        may_differ |= call->arguments[i].storage &&
                      (uintptr_t)call->arguments[i].storage->host % analysed->alignment;
    return may_differ ? kernel->lead : NULL;
}

/* The error is the lead's. */
static bool fits_somewhere(const clf_driver_kernel *kernel, const clf_decision *decision,
                           clf_error **error) {
    clf_fleet *fleet = kernel->fleet;
    clf_device *lead = kernel->lead;
    if (clf_task_bytes(decision->task, false) <=
        (double)clf_min(clf_pool_total(&lead->pool) / 2, lead->traits.max_buffer))
        return true;
    for (clf_device *device = fleet->devices;
         decision->device == CLF_ANY_DEVICE && device < fleet->devices + fleet->device_count;
         device++)
        if (device->selected && clf_task_allows(decision->task, device) &&
            clf_task_fits(decision->task, fleet, device, NULL))
            return true;
    return clf_task_fits(decision->task, fleet, lead, error);
}

static const char *why_not_tried(const clf_dispatcher *dispatcher, const clf_driver_call *call) {
    if (!dispatcher->has_partners)
        return "no other selected device is fast enough to help";
    return clf_call_items(call) <= SMALL_ITEMS ? "its range is too small to be worth sharing"
                                               : "it is too brief to be worth sharing";
}

/* Returns NULL, or else why a launch that could be split is better left untouched. */
static const char *why_not_worth(const clf_dispatcher *dispatcher, const clf_task_key *key,
                                 clf_task *task) {
    clf_driver_kernel *kernel = key->kernel;
    if (dispatcher->always_splits)
        return NULL;
    if (!(key->mode & TO_SPLIT) && !(clf_proved_is_narrow(task) && clf_express_suits(task)))
        return why_not_tried(dispatcher, key->call);
    if (clf_proved_copied_bytes(task, kernel->lead) / COPYING_RATE >
        fmax(expected_seconds(kernel, key->call), BRIEF_SECONDS) * MOST_COPYING)
        return "its tiles would spend too long on private copies, for its atomics or its overruns";
    if (clf_built_find(task, kernel->lead) || kernel->rewrites++ < MOST_REWRITES)
        return NULL;
    return "each new range or offset of it would take a build";
}

/* Sets the decision's task, unless the launch had better run untouched. A rewritten kernel that the
 * lead can't build is such a launch too. */
static void try_proved(const clf_dispatcher *dispatcher, const clf_task_key *key, bool must_stream,
                       clf_decision *decision) {
    const clf_driver_kernel *kernel = key->kernel;
    clf_task *task = clf_proved_task(kernel, key->call, decision->why);
    if (!task)
        return;
    task->like = likeness(kernel, key->call);
    bool is_split = !*decision->why, is_of_use = must_stream || is_split || key->mode & TO_NARROW;
    clf_error *error = NULL;
    bool suits_lead = is_of_use && clf_task_variant(task, kernel->lead, &(clf_variant){0}, &error);
    const char *why = suits_lead && !must_stream ? why_not_worth(dispatcher, key, task) : NULL;
    if (suits_lead && !why && clf_built_get(task, kernel->lead, NULL, &error)) {
        decision->task = task;
        decision->tile = is_split ? dispatcher->tile : 0;
        return;
    }
    if (is_split)
        snprintf(decision->why, sizeof decision->why, "%s", why ? why : clf_error_message(error));
    clf_error_release(error);
    clf_task_release(task);
}

static bool decide(const clf_dispatcher *dispatcher, const clf_task_key *key, bool must_stream,
                   clf_decision *decision, clf_error **error) {
    clf_driver_kernel *kernel = key->kernel;
    const clf_driver_call *call = key->call;
    const char *why = takes_image(call)
                          ? "it takes an image or a sampler, and those live on the lead device"
                          : NULL;
    const clf_kernel *analysed = NULL;
    if (!why && (key->mode || must_stream)) {
        clf_driver_kernel_analyse(kernel, call);
        analysed = kernel->analysed;
        why = analysed ? NULL : kernel->obstacle ? kernel->obstacle : "it can't be analysed";
    }
    bool is_serial = has_side_effects(kernel, analysed);
    if (analysed && is_serial)
        why = analysed->flags & CLF_PRINTS ? "it calls printf"
                                           : "it uses a variable at program scope";
    else if (analysed && !must_stream && key->mode & (TO_SPLIT | TO_NARROW) &&
             leaves_groups_to_driver(analysed, call))
        why = "its result may depend on the local size, which it leaves to the driver";
    *decision = (clf_decision){.device = analysed && !is_serial ? CLF_ANY_DEVICE
                                                                : (int)kernel->lead->index};
    snprintf(decision->why, sizeof decision->why, "%s",
             why ? why : why_not_tried(dispatcher, call));
    if (!why && (must_stream || key->mode & (TO_SPLIT | TO_NARROW)))
        try_proved(dispatcher, key, must_stream, decision);
    const clf_untouched_request request = {analysed, is_serial ? dispatcher->token : NULL,
                                           analysed ? likeness(kernel, call) : NULL};
    if (!decision->task)
        decision->task = clf_untouched_task(kernel, call, request, error);
    if (!dispatcher->has_partners && !dispatcher->always_splits && !must_stream)
        decision->device = (int)kernel->lead->index;
    return decision->task != NULL;
}

bool clf_dispatch(clf_dispatcher *dispatcher, clf_driver_kernel *kernel,
                  const clf_driver_call *call, clf_decision *decision, clf_error **error) {
    clf_task_key key = {kernel, call, .mode = choose_mode(dispatcher, kernel, call)};
    key.has_values = key.mode & (TO_SPLIT | TO_NARROW);
    if (clf_task_cache_find(&dispatcher->cache, &key, decision))
        return true;
    clf_driver_kernel_scan(kernel);
    for (bool must_stream = false; decide(dispatcher, &key, must_stream, decision, error);
         must_stream = true) {
        clf_error *lack = NULL;
        bool fits = fits_somewhere(kernel, decision, must_stream ? &lack : NULL);
        if (fits && !must_stream)
            clf_task_cache_add(&dispatcher->cache, &key, decision);
        if (fits)
            return true;
        clf_task_release(decision->task);
        if (!must_stream)
            continue;
        CLF_FAIL(error, clf_error_code(lack), "`%s` fits no device%s%s: %s", kernel->name,
                 *decision->why ? ", and can't stream, since " : "", decision->why,
                 clf_error_message(lack));
        clf_error_release(lack);
        break;
    }
    return false;
}
