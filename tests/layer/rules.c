#include "rules.h"

#include "base/clock.h"
#include "faults.h"

#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MOST_RULES 8
#define MOST_OBJECTS 16384

typedef struct {
    char call[40];
    double device, at, from, over, status, late, delay, held, lasts, then_dead, wraps;
    double seen;
} rule;

typedef struct {
    const void *object;
    int place;
    fate outcome;
} known_object;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* Guards all of these. */
static rule rules[MOST_RULES];
static size_t rule_count, times_set;
static pthread_cond_t set_anew = PTHREAD_COND_INITIALIZER;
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
                    {"then_dead", &r->then_dead}, {"wraps", &r->wraps}};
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
    dead = -2;
    times_set++;
    pthread_cond_broadcast(&set_anew);
    while (rest)
        read_rule(strsep(&rest, ";"));
    pthread_mutex_unlock(&lock);
}

faults_record faults_read(void) {
    pthread_mutex_lock(&lock);
    faults_record copy = record;
    pthread_mutex_unlock(&lock);
    return copy;
}

static bool applies(rule *r, const char *call, int place, size_t bytes, bool is_wrap) {
    if (strcmp(r->call, call) != 0 || (r->device >= 0 && place >= 0 && place != r->device) ||
        (double)bytes <= r->over || (r->wraps > 0 && !is_wrap))
        return false;
    r->seen++;
    return r->at > 0 ? r->seen == r->at : r->seen >= r->from;
}

static fate apply(const char *call, int place, size_t bytes, bool is_wrap) {
    double delay = 0, held = 0;
    pthread_mutex_lock(&lock);
    fate outcome = {.status = place == dead ? CL_OUT_OF_RESOURCES : CL_SUCCESS};
    for (rule *r = rules; r < rules + rule_count; r++) {
        if (!applies(r, call, place, bytes, is_wrap))
            continue;
        record.fired++;
        delay += r->delay;
        held += r->held;
        if (r->lasts > 0)
            outcome.ends_at = clf_now() + r->lasts;
        else if (r->delay == 0 && r->held == 0)
            *(r->late > 0 ? &outcome.late_status : &outcome.status) = (cl_int)r->status;
        if (r->then_dead > 0 && place >= 0)
            dead = place;
    }
    record.failed += outcome.status || outcome.late_status;
    for (size_t seen = times_set; held > 0 && seen == times_set;)
        pthread_cond_wait(&set_anew, &lock);
    pthread_mutex_unlock(&lock);
    if (delay > 0)
        usleep((useconds_t)(delay * 1e6));
    return outcome;
}

fate rules_apply(const char *call, int place, size_t bytes) {
    return apply(call, place, bytes, false);
}

fate rules_apply_to_buffer(int place, size_t bytes, bool is_wrap) {
    return apply("clCreateBuffer", place, bytes, is_wrap);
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
