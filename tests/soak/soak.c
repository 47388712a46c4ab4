/* Threads share one fleet and run mixed jobs on it, while its devices fail and memory is short.
 *
 *   soak [SECONDS [SEED]]
 *
 * library.c and platform.c each make a program of this, which needs the environment in meson.build.
 * So run `meson test -C build --suite soak -v --test-args 1200`.
 * The time is divided into rounds. Between them the fleet is idle, and the gauges are read. */
#include "base/clock.h"
#include "device/program.h"
#include "gauges.h"
#include "layer/faults.h"
#include "runtime/fleet.h"
#include "subject.h"

#include <math.h>
#include <signal.h>
#include <unistd.h>

#define WORKERS 16
#define SHORTEST_ROUND 0.5
#define MICROSECONDS_PER_FAULT 20000

/* A round that is so late has hung. The first may have every program to compile. */
#define PATIENCE_SECONDS 600

/* In a shorter run the pools are still filling. */
#define SECONDS_TO_JUDGE_GROWTH 600

typedef struct {
    clf_fleet *fleet;
    uint64_t seed;
    double until;
    pthread_t thread;
} worker;

static _Atomic size_t at_work, recoveries;

static void count_recovery(void *user, const char *message) {
    recoveries++;
}

static void bark(int signal) {
    static const char message[] = "The soak has hung.\n";
    if (write(STDERR_FILENO, message, sizeof message - 1))
        abort();
}

static void *work(void *argument) {
    worker *w = argument;
    do {
        weighted_workload *chosen = workloads;
        for (size_t lot = pick(&w->seed, 0, 99); lot >= chosen->percent; chosen++)
            lot -= chosen->percent;
        chosen->clean += chosen->run(w->fleet, &w->seed);
        chosen->runs++;
    } while (clf_now() < w->until);
    at_work--;
    return NULL;
}

static void run_round(clf_fleet *fleet, uint64_t *seed, size_t round, double until) {
    alarm(PATIENCE_SECONDS + (unsigned)(until - clf_now() + 1));
    clf_fleet_schedule(fleet, pick(seed, 0, 3) ? CLF_SCHEDULE_ADAPTIVE : CLF_SCHEDULE_STATIC);
    fault_schedule_begin(seed, round);
    uint64_t fault_schedule_seed = pick(seed, 0, UINT32_MAX);
    worker workers[WORKERS];
    at_work = WORKERS;
    for (worker *w = workers; w < workers + WORKERS; w++) {
        *w = (worker){fleet, pick(seed, 0, UINT32_MAX), .until = until};
        assert_int_equal(pthread_create(&w->thread, NULL, work, w), 0);
    }
    while (at_work) {
        usleep(MICROSECONDS_PER_FAULT);
        fault_schedule_change(&fault_schedule_seed);
    }
    for (worker *w = workers; w < workers + WORKERS; w++)
        pthread_join(w->thread, NULL);
    while (!clf_fleet_finish(fleet, 1))
        continue;
}

/* PoCL loads over 100 MiB of built-in functions for a device's first program that is in no cache,
 * which could otherwise come at any time. */
static void load_compilers(clf_fleet *fleet) {
    for (unsigned i = 0; i < DEVICES; i++) {
        char text[128];
        snprintf(text, sizeof text, "kernel void k(global float *x) { x[%u] = sin(%.6ff); }", i,
                 clf_now());
        cl_program built =
            clf_program_compile(&fleet->devices[i], &(clf_program_source){.text = text}, NULL);
        assert_non_null(built);
        clReleaseProgram(built);
    }
}

/* Returns how many readings it took. */
static size_t run_rounds(clf_fleet *fleet, uint64_t seed, double seconds, reading *readings) {
    size_t rounds = (size_t)fmin(fmax(seconds / SHORTEST_ROUND, 1), MOST_READINGS);
    size_t recovered = 0;
    double start = clf_now();
    for (size_t round = 0; round < rounds; round++) {
        double due = start + seconds * (double)(round + 1) / (double)rounds;
        run_round(fleet, &seed, round, fmax(due, clf_now() + SHORTEST_ROUND));
        readings[round] = read_gauges();
        printf("%.0f s: %zu jobs, %zu faults, %zu recoveries; ", clf_now() - start,
               (size_t)fleet->submitted, faults_read().failed, (size_t)recoveries);
        print_reading(&readings[round]);
        if ((round + 1) % FAULT_PHASES == 0) {
            /* Otherwise the devices that fail are no longer given work. */
            assert_true(recoveries > recovered);
            recovered = recoveries;
        }
    }
    return rounds;
}

static void report_work(const clf_fleet *fleet) {
    for (const weighted_workload *w = workloads; w->name; w++)
        printf("%s: %zu, of which %zu had no error\n", w->name, (size_t)w->runs, (size_t)w->clean);
    printf("%zu jobs, %zu faults, %zu recoveries\n", (size_t)fleet->submitted, faults_read().failed,
           (size_t)recoveries);
    printf("Errors reported: %zu of a device, %zu of memory, %zu of a stream, %zu cancellations\n",
           excused(CLF_ERROR_DEVICE), excused(CLF_ERROR_MEMORY), excused(CLF_ERROR_STREAM),
           excused(CLF_ERROR_CANCELLED));
}

int main(int argc, char **argv) {
    double seconds = argc > 1 ? strtod(argv[1], NULL) : 3;
    uint64_t seed = argc > 2 ? strtoul(argv[2], NULL, 10) : 1;
    /* Otherwise an assertion that fails outside a cmocka test exits without its message. */
    setenv("CMOCKA_TEST_ABORT", "1", 1);
    setvbuf(stdout, NULL, _IOLBF, 0);
    signal(SIGALRM, bark);
    clf_fleet *fleet = open_subject();
    assert_int_equal(clf_fleet_device_count(fleet), DEVICES);
    clf_fleet_on_warning(fleet, count_recovery, NULL);
    if (seconds >= SECONDS_TO_JUDGE_GROWTH)
        load_compilers(fleet);

    reading readings[MOST_READINGS];
    size_t count = run_rounds(fleet, seed, seconds, readings);
    report_work(fleet);
    close_subject(fleet);
    return seconds >= SECONDS_TO_JUDGE_GROWTH && !report_growth(readings, count, &slack);
}
