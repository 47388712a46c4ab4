#include "rules.h"

#include "base/clock.h"
#include "clock.h"
#include "faults.h"

#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MOST_RULES 8
#define MOST_OBJECTS 16384
#define PATIENCE_SECONDS 280

typedef struct {
    char call[40];
    double device, at, from, over, status, late, then_dead, wraps;
    double noted, takes, each, by_hint, lasts, delay, held, after;
    double seen;
    bool has_fired;
} rule;

typedef struct {
    const void *object;
    int place;
    fate outcome;
} known_object;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* Guards all of these. */
static rule rules[MOST_RULES];
static size_t rule_count, times_set, earlier_naps;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER; /* A rule was set, or has applied. */
static int dead = -2;
static known_object objects[MOST_OBJECTS];
static faults_record record;

/* A rule that is misspelt would make a test pass with no fault. */
static void refuse(const char *word) {
    fprintf(stderr, "the fault layer does not know '%s'\n", word);
    abort();
}

static void read_setting(rule *r, char *word) {
    const struct {
        const char *name;
        double *value;
    } settings[] = {{"device", &r->device},       {"at", &r->at},         {"from", &r->from},
                    {"over", &r->over},           {"status", &r->status}, {"late", &r->late},
                    {"delay", &r->delay},         {"held", &r->held},     {"lasts", &r->lasts},
                    {"then_dead", &r->then_dead}, {"wraps", &r->wraps},   {"noted", &r->noted},
                    {"takes", &r->takes},         {"each", &r->each},     {"by_hint", &r->by_hint},
                    {"after", &r->after}};
    const char *name = strsep(&word, "=");
    for (size_t i = 0; i < sizeof settings / sizeof *settings; i++) {
        if (strcmp(name, settings[i].name) == 0) {
            *settings[i].value = word ? strtod(word, NULL) : 1;
            return;
        }
    }
    refuse(name);
}

static void read_rule(char *text) {
    char *rest, *call = strtok_r(text, " ", &rest);
    if (!call)
        return;
    const char *const *known = faults_calls();
    while (*known && strcmp(*known, call) != 0)
        known++;
    if (!*known || rule_count == MOST_RULES)
        refuse(call);
    rule *r = &rules[rule_count++];
    *r = (rule){.device = -1, .over = -1, .status = CL_OUT_OF_RESOURCES};
    snprintf(r->call, sizeof r->call, "%s", call);
    for (char *word; (word = strtok_r(NULL, " ", &rest));)
        read_setting(r, word);
}

void faults_set(const char *text) {
    char copy[1024], *rest = copy;
    snprintf(copy, sizeof copy, "%s", text);
    pthread_mutex_lock(&lock);
    rule_count = record.fired = record.waits_spun = 0;
    earlier_naps = clock_naps();
    dead = -2;
    times_set++;
    pthread_cond_broadcast(&changed);
    while (rest)
        read_rule(strsep(&rest, ";"));
    pthread_mutex_unlock(&lock);
}

faults_record faults_read(void) {
    pthread_mutex_lock(&lock);
    faults_record copy = record;
    copy.naps = clock_naps() - earlier_naps;
    pthread_mutex_unlock(&lock);
    return copy;
}

/* A test that would wait for ever fails instead. */
static void await_change(void) {
    struct timespec deadline = {.tv_sec = time(NULL) + PATIENCE_SECONDS};
    if (pthread_cond_timedwait(&changed, &lock, &deadline) == 0)
        return;
    fputs("the fault layer has waited in vain\n", stderr);
    abort();
}

void faults_await(size_t fired) {
    pthread_mutex_lock(&lock);
    while (record.fired < fired)
        await_change();
    pthread_mutex_unlock(&lock);
}

typedef struct {
    const char *name;
    int place;
    size_t bytes, items;
    double hint;
    bool is_wrap;
} call_facts;

static bool applies(rule *r, const call_facts *call) {
    if (strcmp(r->call, call->name) != 0 ||
        (r->device >= 0 && call->place >= 0 && call->place != r->device) ||
        (double)call->bytes <= r->over || (r->wraps > 0 && !call->is_wrap))
        return false;
    r->seen++;
    return r->at > 0 ? r->seen == r->at : r->seen >= r->from;
}

static bool fails(const rule *r) {
    return r->noted + r->takes + r->lasts + r->delay + r->held + r->after == 0;
}

static double seconds_taken(const rule *r, const call_facts *call) {
    return r->takes * (r->each > 0 ? (double)(call->bytes + call->items) : 1) *
           (r->by_hint > 0 ? call->hint : 1);
}

static fate apply(call_facts call) {
    double delay = 0, held = 0, takes = 0;
    const rule *awaited = NULL;
    pthread_mutex_lock(&lock);
    fate outcome = {.status = call.place == dead ? CL_OUT_OF_RESOURCES : CL_SUCCESS};
    for (rule *r = rules; r < rules + rule_count; r++) {
        if (!applies(r, &call))
            continue;
        record.fired++;
        r->has_fired = true;
        pthread_cond_broadcast(&changed);
        delay += r->delay;
        held += r->held;
        takes += seconds_taken(r, &call);
        if (r->after > 0)
            awaited = &rules[(size_t)r->after - 1];
        if (r->lasts > 0)
            outcome.ends_at = clf_now() + r->lasts;
        if (fails(r))
            *(r->late > 0 ? &outcome.late_status : &outcome.status) = (cl_int)r->status;
        if (r->then_dead > 0 && call.place >= 0)
            dead = call.place;
    }
    record.failed += outcome.status || outcome.late_status;
    for (size_t seen = times_set;
         seen == times_set && (held > 0 || (awaited && !awaited->has_fired));)
        await_change();
    pthread_mutex_unlock(&lock);
    if (takes > 0)
        faults_pass_time(takes);
    if (delay > 0)
        usleep((useconds_t)(delay * 1e6));
    return outcome;
}

fate rules_apply(const char *call, int place, size_t bytes) {
    return apply((call_facts){call, place, .bytes = bytes});
}

fate rules_apply_to_buffer(int place, size_t bytes, bool is_wrap) {
    return apply((call_facts){"clCreateBuffer", place, .bytes = bytes, .is_wrap = is_wrap});
}

fate rules_apply_to_kernel(int place, size_t items, double hint) {
    return apply((call_facts){"clEnqueueNDRangeKernel", place, .items = items, .hint = hint});
}

/* The caller holds the lock. Those in use are the first `record.alive`. */
static known_object *find(const void *object) {
    for (long i = 0; i < record.alive; i++)
        if (objects[i].object == object)
            return &objects[i];
    return NULL;
}

void rules_made(const void *object, int place, fate outcome) {
    pthread_mutex_lock(&lock);
    if (record.alive == MOST_OBJECTS)
        refuse("so many objects");
    if (object)
        objects[record.alive++] = (known_object){object, place, outcome};
    pthread_mutex_unlock(&lock);
}

void rules_released(const void *object) {
    pthread_mutex_lock(&lock);
    known_object *known = find(object);
    if (!known)
        refuse("an object that is released");
    else
        *known = objects[--record.alive];
    pthread_mutex_unlock(&lock);
}

static known_object look_up(const void *object) {
    pthread_mutex_lock(&lock);
    const known_object *known = find(object);
    known_object copy = known ? *known : (known_object){.place = -1};
    pthread_mutex_unlock(&lock);
    return copy;
}

int rules_place(const void *object) {
    return look_up(object).place;
}

fate rules_fate(const void *event) {
    return look_up(event).outcome;
}

void rules_count_spin(void) {
    pthread_mutex_lock(&lock);
    record.waits_spun++;
    pthread_mutex_unlock(&lock);
}
