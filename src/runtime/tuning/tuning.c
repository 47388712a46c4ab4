#include "runtime/tuning/tuning.h"

#include "base/assert.h"
#include "base/error.h"
#include "runtime/fleet.h"
#include "runtime/log.h"
#include "runtime/tuning/tuning_file.h"

#include "shipped.cl.h"

#include <clfleet/tune.h>
#include <math.h>
#include <stdlib.h>

/* An entry serves jobs whose work is within this factor of its own. */
#define WORK_RATIO 2

enum {
    OWN,
    SHIPPED,
    SOURCES
};

/* The entries from one source. Their keys are copied out, so that a look-up need not walk JSON. */
typedef struct {
    json_t *entries;
    size_t count;
    struct key {
        const char *subject; /* NULL once the entry has been found invalid. */
        double work;
    } * keys;
} entry_list;

struct clf_tuning {
    _Atomic double least_work; /* The least that any entry serves, or 0 until the files are read. */
    pthread_mutex_t lock;      /* Guards the rest. */
    clf_tuning_policy policy;
    unsigned device_count;
    entry_list lists[][SOURCES];
};

static bool read_variable(clf_tuning_policy *policy, clf_error **error) {
    static const char *const names[] = {
        [CLF_TUNING_ALL] = "all", [CLF_TUNING_SHIPPED] = "shipped", [CLF_TUNING_OFF] = "off"};
    const char *value = getenv("CLFLEET_TUNING");
    for (unsigned i = 0; i < CLF_COUNT(names); i++) {
        *policy = (clf_tuning_policy)i;
        if (!value || !*value || strcmp(value, names[i]) == 0)
            return true;
    }
    CLF_FAIL(error, CLF_ERROR_ARGUMENT, "CLFLEET_TUNING is all, shipped or off, not '%s'", value);
    return false;
}

clf_tuning *clf_tuning_open(unsigned devices, clf_error **error) {
    clf_tuning *tuning = calloc(1, sizeof *tuning + devices * sizeof *tuning->lists);
    if (!clf_allocated(tuning, error) || !read_variable(&tuning->policy, error)) {
        free(tuning);
        return NULL;
    }
    tuning->lock = CLF_BRIEF_LOCK;
    tuning->device_count = devices;
    return tuning;
}

static void unload(clf_tuning *tuning) {
    tuning->least_work = 0;
    for (unsigned i = 0; i < tuning->device_count; i++) {
        for (entry_list *s = tuning->lists[i]; s < tuning->lists[i] + SOURCES; s++) {
            json_decref(s->entries);
            free(s->keys);
            *s = (entry_list){0};
        }
    }
}

void clf_tuning_close(clf_tuning *tuning) {
    if (!tuning)
        return;
    unload(tuning);
    pthread_mutex_destroy(&tuning->lock);
    free(tuning);
}

void clf_fleet_tuning(clf_fleet *fleet, clf_tuning_policy policy) {
    if (!fleet)
        return;
    pthread_mutex_lock(&fleet->tuning->lock);
    fleet->tuning->policy = policy;
    unload(fleet->tuning);
    pthread_mutex_unlock(&fleet->tuning->lock);
}

/* Takes ownership of the entries, and returns the least work among them. */
static double fill_list(entry_list *s, json_t *entries) {
    double least = INFINITY;
    s->entries = entries;
    s->keys = calloc(json_array_size(entries) + 1, sizeof *s->keys);
    for (; s->keys && s->count < json_array_size(entries); s->count++) {
        const clf_entry *entry = json_array_get(entries, s->count);
        s->keys[s->count] = (struct key){clf_entry_subject(entry), clf_entry_work(entry)};
        least = fmin(least, clf_entry_work(entry));
    }
    return least;
}

/* Identical devices share a file, so only the first of them warns about it. */
static json_t *read_own(clf_fleet *fleet, unsigned index) {
    clf_error *cause = NULL;
    char path[PATH_MAX];
    json_t *entries = clf_tuning_read(&fleet->devices[index], &cause);
    if (cause && clf_tuning_first_alike(fleet, index) == index &&
        clf_tuning_path(&fleet->devices[index], path))
        clf_fleet_warn(fleet, "the tuning in %s is ignored, since %s", path,
                       clf_error_message(cause));
    clf_error_release(cause);
    return entries;
}

static void load(clf_fleet *fleet) {
    clf_tuning *tuning = fleet->tuning;
    CLF_ASSERT_HELD(&tuning->lock);
    if (tuning->least_work > 0)
        return;
    const char *shipped = strchr(shipped_source, '[');
    double least = INFINITY;
    for (unsigned i = 0; i < fleet->device_count; i++) {
        const clf_device *device = &fleet->devices[i];
        entry_list *lists = tuning->lists[i];
        if (device->selected && tuning->policy == CLF_TUNING_ALL)
            least = fmin(least, fill_list(&lists[OWN], read_own(fleet, i)));
        if (device->selected && tuning->policy != CLF_TUNING_OFF)
            least =
                fmin(least, fill_list(&lists[SHIPPED], clf_tuning_read_shipped(device, shipped)));
    }
    tuning->least_work = least / WORK_RATIO;
}

unsigned clf_tuning_first_alike(const clf_fleet *fleet, unsigned device) {
    char own[PATH_MAX], other[PATH_MAX];
    for (unsigned i = 0; i < device; i++)
        if (fleet->devices[i].selected && clf_tuning_path(&fleet->devices[device], own) &&
            clf_tuning_path(&fleet->devices[i], other) && strcmp(own, other) == 0)
            return i;
    return device;
}

bool clf_tuning_may_cover(clf_fleet *fleet, double work) {
    clf_tuning *tuning = fleet->tuning;
    if (tuning->least_work == 0) {
        pthread_mutex_lock(&tuning->lock);
        load(fleet);
        pthread_mutex_unlock(&tuning->lock);
    }
    return work >= tuning->least_work;
}

static struct key *nearest(const entry_list *s, clf_tuning_query query) {
    struct key *best = NULL;
    double least = INFINITY;
    for (size_t i = 0; i < s->count; i++) {
        struct key *key = &s->keys[i];
        bool is_ample = query.ample_work > 0 && key->work >= query.ample_work;
        if (!key->subject || WORK_RATIO * query.work < key->work ||
            (!is_ample && query.work > WORK_RATIO * key->work) ||
            strcmp(key->subject, query.subject) != 0)
            continue;
        double distance = fmax(query.work / key->work, key->work / query.work);
        best = distance <= least ? key : best;
        least = fmin(least, distance);
    }
    return best;
}

bool clf_tuning_find(clf_fleet *fleet, unsigned device, clf_tuning_query query,
                     clf_entry_acceptor *acceptor, void *user) {
    clf_tuning *tuning = fleet->tuning;
    clf_entry_verdict verdict = CLF_ENTRY_SKIPPED;
    pthread_mutex_lock(&tuning->lock);
    load(fleet);
    for (unsigned i = 0; i < SOURCES && verdict != CLF_ENTRY_ACCEPTED; i++) {
        const entry_list *s = &tuning->lists[device][i];
        struct key *found = nearest(s, query);
        if (!found)
            continue;
        verdict = acceptor(user, json_array_get(s->entries, (size_t)(found - s->keys)));
        if (verdict != CLF_ENTRY_INVALID)
            continue;
        found->subject = NULL;
        char path[PATH_MAX];
        if (i == OWN && clf_tuning_first_alike(fleet, device) == device &&
            clf_tuning_path(&fleet->devices[device], path))
            clf_fleet_warn(fleet,
                           "the tuning of \"%s\" in %s is ignored, since it has values that "
                           "tuning would not give",
                           query.subject, path);
    }
    pthread_mutex_unlock(&tuning->lock);
    return verdict == CLF_ENTRY_ACCEPTED;
}

bool clf_tuning_store(clf_fleet *fleet, unsigned device, clf_entry *entry, clf_error **error) {
    bool ok =
        clf_allocated(entry, error) && clf_tuning_write(&fleet->devices[device], entry, error);
    json_decref(entry);
    pthread_mutex_lock(&fleet->tuning->lock);
    unload(fleet->tuning);
    pthread_mutex_unlock(&fleet->tuning->lock);
    return ok;
}
