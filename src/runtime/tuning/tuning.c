#include "runtime/tuning/tuning.h"

#include "base/error.h"
#include "runtime/fleet.h"
#include "runtime/tuning/tuning_file.h"

#include "runtime/log.h"
#include "shipped.cl.h"

#include <clfleet/tune.h>
#include <math.h>
#include <stdlib.h>

/* An entry serves jobs with so many times less work, or more. */
#define REACH 2

enum {
    OWN,
    SHIPPED,
    SHELVES
};

/* What a search of the entries looks at is copied out of them. */
typedef struct {
    json_t *entries;
    size_t count;
    struct label {
        const char *subject; /* NULL if it was dropped. */
        double work;
    } * labels;
} shelf;

struct clf_tuning {
    _Atomic double least_work; /* That any entry serves. It is 0 while the files are unread. */
    pthread_mutex_t lock;      /* Guards the rest. */
    clf_tuning_policy policy;
    unsigned device_count;
    shelf shelves[][SHELVES];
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
    clf_tuning *tuning = calloc(1, sizeof *tuning + devices * sizeof *tuning->shelves);
    if (!clf_allocated(tuning, error) || !read_variable(&tuning->policy, error)) {
        free(tuning);
        return NULL;
    }
    tuning->lock = CLF_BRIEF_LOCK;
    tuning->device_count = devices;
    return tuning;
}

static void forget(clf_tuning *tuning) {
    tuning->least_work = 0;
    for (unsigned i = 0; i < tuning->device_count; i++) {
        for (shelf *s = tuning->shelves[i]; s < tuning->shelves[i] + SHELVES; s++) {
            json_decref(s->entries);
            free(s->labels);
            *s = (shelf){0};
        }
    }
}

void clf_tuning_close(clf_tuning *tuning) {
    if (!tuning)
        return;
    forget(tuning);
    pthread_mutex_destroy(&tuning->lock);
    free(tuning);
}

void clf_fleet_tuning(clf_fleet *fleet, clf_tuning_policy policy) {
    if (!fleet)
        return;
    pthread_mutex_lock(&fleet->tuning->lock);
    fleet->tuning->policy = policy;
    forget(fleet->tuning);
    pthread_mutex_unlock(&fleet->tuning->lock);
}

/* Takes the entries over, and returns the least work among them. */
static double fill(shelf *s, json_t *entries) {
    double least = INFINITY;
    s->entries = entries;
    s->labels = calloc(json_array_size(entries) + 1, sizeof *s->labels);
    for (; s->labels && s->count < json_array_size(entries); s->count++) {
        const clf_entry *entry = json_array_get(entries, s->count);
        s->labels[s->count] = (struct label){clf_entry_subject(entry), clf_entry_work(entry)};
        least = fmin(least, clf_entry_work(entry));
    }
    return least;
}

/* Devices that are alike have one file, which is worth one warning. */
static json_t *read_own(clf_fleet *fleet, unsigned index) {
    clf_error *cause = NULL;
    char path[PATH_MAX];
    json_t *entries = clf_tuning_read(&fleet->devices[index], &cause);
    if (cause && clf_tuning_twin(fleet, index) == index &&
        clf_tuning_path(&fleet->devices[index], path))
        clf_fleet_warn(fleet, "the tuning in %s is ignored, since %s", path,
                       clf_error_message(cause));
    clf_error_release(cause);
    return entries;
}

/* The lock is held. */
static void load(clf_fleet *fleet) {
    clf_tuning *tuning = fleet->tuning;
    if (tuning->least_work > 0)
        return;
    const char *shipped = strchr(shipped_source, '[');
    double least = INFINITY;
    for (unsigned i = 0; i < fleet->device_count; i++) {
        const clf_device *device = &fleet->devices[i];
        shelf *shelves = tuning->shelves[i];
        if (device->selected && tuning->policy == CLF_TUNING_ALL)
            least = fmin(least, fill(&shelves[OWN], read_own(fleet, i)));
        if (device->selected && tuning->policy != CLF_TUNING_OFF)
            least = fmin(least, fill(&shelves[SHIPPED], clf_tuning_read_shipped(device, shipped)));
    }
    tuning->least_work = least / REACH;
}

unsigned clf_tuning_twin(const clf_fleet *fleet, unsigned device) {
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

static struct label *nearest(const shelf *s, clf_topic topic) {
    struct label *best = NULL;
    double least = INFINITY;
    for (size_t i = 0; i < s->count; i++) {
        struct label *label = &s->labels[i];
        bool is_ample = topic.ample_work > 0 && label->work >= topic.ample_work;
        if (!label->subject || REACH * topic.work < label->work ||
            (!is_ample && topic.work > REACH * label->work) ||
            strcmp(label->subject, topic.subject) != 0)
            continue;
        double distance = fmax(topic.work / label->work, label->work / topic.work);
        best = distance <= least ? label : best;
        least = fmin(least, distance);
    }
    return best;
}

bool clf_tuning_find(clf_fleet *fleet, unsigned device, clf_topic topic, clf_entry_taker *taker,
                     void *user) {
    clf_tuning *tuning = fleet->tuning;
    clf_entry_verdict verdict = CLF_ENTRY_PASSED;
    pthread_mutex_lock(&tuning->lock);
    load(fleet);
    for (unsigned i = 0; i < SHELVES && verdict != CLF_ENTRY_TAKEN; i++) {
        const shelf *s = &tuning->shelves[device][i];
        struct label *found = nearest(s, topic);
        if (!found)
            continue;
        verdict = taker(user, json_array_get(s->entries, (size_t)(found - s->labels)));
        if (verdict != CLF_ENTRY_UNFIT)
            continue;
        found->subject = NULL;
        char path[PATH_MAX];
        if (i == OWN && clf_tuning_twin(fleet, device) == device &&
            clf_tuning_path(&fleet->devices[device], path))
            clf_fleet_warn(fleet,
                           "the tuning of \"%s\" in %s is ignored, since it has values that "
                           "tuning would not give",
                           topic.subject, path);
    }
    pthread_mutex_unlock(&tuning->lock);
    return verdict == CLF_ENTRY_TAKEN;
}

bool clf_tuning_store(clf_fleet *fleet, unsigned device, clf_entry *entry, clf_error **error) {
    bool ok =
        clf_allocated(entry, error) && clf_tuning_write(&fleet->devices[device], entry, error);
    json_decref(entry);
    pthread_mutex_lock(&fleet->tuning->lock);
    forget(fleet->tuning);
    pthread_mutex_unlock(&fleet->tuning->lock);
    return ok;
}
