/* Threads share one fleet and run mixed jobs on it, while its devices fail and memory is short.
 *
 *   soak [SECONDS [SEED]]
 *
 * It needs the environment in meson.build, so run `meson test -C build soak -v --test-args 1200`.
 * The time is divided into rounds. Between them the fleet is idle, and the gauges are read. */
#include "base/clock.h"
#include "gauges.h"
#include "layer/faults.h"
#include "runtime/fleet.h"
#include "workloads.h"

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

static struct {
    const char *name;
    workload_runner *run;
    size_t percent;
    _Atomic size_t runs, clean;
} workloads[] = {
    {"graphs of small jobs", run_small_jobs, .percent = 20},
    {"halos and sums", run_halos_and_sums, .percent = 20},
    {"relays of callbacks", run_relay, .percent = 15},
    {"filter chains", run_filters, .percent = 20},
    {"reductions", run_reductions, .percent = 12},
    {"matrix products", run_matrix_product, .percent = 12},
    {"fleets of their own", run_on_a_new_fleet, .percent = 1},
};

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
        size_t which = 0;
        for (size_t lot = pick(&w->seed, 0, 99); lot >= workloads[which].percent; which++)
            lot -= workloads[which].percent;
        workloads[which].clean += workloads[which].run(w->fleet, &w->seed);
        workloads[which].runs++;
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
    for (size_t i = 0; i < COUNT(workloads); i++)
        printf("%s: %zu, of which %zu had no error\n", workloads[i].name, (size_t)workloads[i].runs,
               (size_t)workloads[i].clean);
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
    clf_fleet *fleet = open_in_a_lull();
    assert_int_equal(clf_fleet_device_count(fleet), DEVICES);
    clf_fleet_on_warning(fleet, count_recovery, NULL);

    reading readings[MOST_READINGS];
    size_t count = run_rounds(fleet, seed, seconds, readings);
    report_work(fleet);
    clf_fleet_release(fleet);
    assert_int_equal(faults_read().alive, 0);
    return seconds >= SECONDS_TO_JUDGE_GROWTH && !report_growth(readings, count);
}
