/* Times small jobs, and prints a contender's name and its seconds for each job, once a round.
 * Usage: small SELECTOR ROUNDS overlap|chain */
#include "small.h"

#include "small.cl.h"

#include <pthread.h>
#include <string.h>

#define THREADS 16
#define JOBS 3072
#define INDEPENDENT 512
#define KERNEL_SECONDS 200e-6
#define WARMING_SECONDS 0.3

const char *const small_text = small_source;

static clf_fleet *fleet;
static unsigned turns;

typedef struct {
    clf_launch *launch;
    clf_array *in, *out;
    unsigned each, runs;
    pthread_t thread;
} work;

static void check(const clf_error *error) {
    require(!error, error ? clf_error_message(error) : "");
}

static clf_launch *make_launch(const char *name) {
    clf_error *error = NULL;
    clf_kernel *kernel = clf_kernel_from_source(fleet, small_text, name, NULL, &error);
    clf_launch *launch = clf_launch_new(kernel, 1, (size_t[]){ITEMS}, &error);
    check(error);
    clf_launch_local(launch, (size_t[]){ITEMS});
    return launch;
}

static clf_array *make_array(unsigned each, bool resident) {
    size_t count = ITEMS * each;
    return resident
               ? clf_array_resident(fleet, CLF_U32, 1, &count, NULL)
               : clf_array_wrap(fleet, calloc(count, sizeof(uint32_t)), CLF_U32, 1, &count, NULL);
}

static work connect(const char *name, clf_array *in, clf_array *out, unsigned each) {
    work w = {make_launch(name), in, out, .each = each};
    clf_launch_in(w.launch, "in", in);
    clf_launch_out(w.launch, "out", out);
    return w;
}

static work in_place(const char *name, const char *parameter, clf_array *array, unsigned each) {
    work w = {make_launch(name), array, array, .each = each};
    clf_launch_inout(w.launch, parameter, array);
    return w;
}

static work *make_busy(unsigned count, unsigned each, bool updates) {
    work *all = calloc(count, sizeof *all);
    for (unsigned i = 0; i < count; i++) {
        clf_array *in = make_array(each, each == 1);
        all[i] = updates ? in_place("update", "out", in, each)
                         : connect("busy", in, make_array(each, each == 1), each);
        clf_launch_number(all[i].launch, "turns", turns);
        clf_launch_number(all[i].launch, "each", each);
        uint32_t *numbers = clf_array_write(in, NULL);
        for (uint32_t j = 0; j < ITEMS * each; j++)
            numbers[j] = i + j;
    }
    return all;
}

static void check_busy(const work *all, unsigned count) {
    uint32_t ends[ITEMS];
    for (uint32_t id = 0; id < ITEMS; id++)
        ends[id] = id;
    for (unsigned i = 0; i < turns; i++)
        for (uint32_t id = 0; id < ITEMS; id++)
            ends[id] = ends[id] * ends[id] + 12345;
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t *out = clf_array_read(all[i].out, NULL);
        uint32_t times = all[i].in == all[i].out ? all[i].runs : 1;
        for (uint32_t j = 0; j < ITEMS * all[i].each; j++)
            require(out && out[j] == i + j + times * ends[j % ITEMS], "a job's result is wrong");
    }
}

static void *submit_and_wait(void *argument) {
    work *w = argument;
    clf_error *error = NULL;
    for (unsigned i = 0; i < JOBS / THREADS; i++, w->runs++) {
        clf_job *job = clf_submit(w->launch, &error);
        clf_job_wait(job, &error);
        clf_job_release(job);
    }
    check(error);
    return NULL;
}

static double on_threads(work *all) {
    double start = clf_now();
    for (work *w = all; w < all + THREADS; w++)
        require(!pthread_create(&w->thread, NULL, submit_and_wait, w), "cannot start a thread");
    for (work *w = all; w < all + THREADS; w++)
        pthread_join(w->thread, NULL);
    return (clf_now() - start) / JOBS;
}

static double in_turn(work *all, unsigned count, unsigned jobs) {
    double start = clf_now();
    clf_error *error = NULL;
    clf_job *last[INDEPENDENT] = {0};
    for (unsigned i = 0; i < jobs; i++) {
        all[i % count].runs++;
        clf_job_release(last[i % count]);
        last[i % count] = clf_submit(all[i % count].launch, &error);
    }
    for (unsigned i = 0; i < count; i++) {
        clf_job_wait(last[i], &error);
        clf_job_release(last[i]);
    }
    check(error);
    return (clf_now() - start) / jobs;
}

/* Rounds are untimed until drivers have started up and built, and one has been run. */
static int next_round(int round, double start) {
    return round < 0 && clf_now() < start + WARMING_SECONDS ? round : round + 1;
}

static void show(int round, const char *name, double seconds) {
    if (round >= 0)
        printf("%s\t%g\n", name, seconds);
}

static void overlap(int rounds) {
    turns = 1000;
    for (int i = 0; i < 4; i++)
        turns = (unsigned)(turns * KERNEL_SECONDS / queue_busy(turns, 1, 50)) + 1;
    const struct {
        const char *name;
        unsigned count, each;
        bool updates;
    } rows[] = {
        {"threads", THREADS, 1, true},         {"threads, output", THREADS, 1, false},
        {"blocks", THREADS, BLOCK_EACH, true}, {"blocks, output", THREADS, BLOCK_EACH, false},
        {"independent", INDEPENDENT, 1, true}, {"independent, output", INDEPENDENT, 1, false},
    };
    const size_t row_count = sizeof rows / sizeof *rows;
    work *works[sizeof rows / sizeof *rows];
    for (size_t i = 0; i < row_count; i++)
        works[i] = make_busy(rows[i].count, rows[i].each, rows[i].updates);
    double start = clf_now();
    for (int round = -2; round < rounds; round = next_round(round, start)) {
        show(round, "queue", queue_busy(turns, 1, 100));
        show(round, "queue, blocks", queue_busy(turns, BLOCK_EACH, 100));
        for (size_t i = 0; i < row_count; i++)
            show(round, rows[i].name,
                 rows[i].count == THREADS ? on_threads(works[i])
                                          : in_turn(works[i], INDEPENDENT, JOBS));
    }
    for (size_t i = 0; i < row_count; i++)
        check_busy(works[i], rows[i].count);
}

static void chain(int rounds) {
    work counting = in_place("count", "counts", make_array(1, true), 1);
    clf_array *even = make_array(1, true), *odd = make_array(1, true);
    work pair[] = {connect("next", even, odd, 1), connect("next", odd, even, 1)};
    uint32_t jobs = 0;
    double start = clf_now();
    for (int round = -2; round < rounds; round = next_round(round, start), jobs += CHAIN_JOBS) {
        show(round, "event", queue_chain());
        show(round, "update", in_turn(&counting, 1, CHAIN_JOBS));
        show(round, "output", in_turn(pair, 2, CHAIN_JOBS));
    }
    const uint32_t *counts = clf_array_read(counting.out, NULL), *last = clf_array_read(even, NULL);
    for (size_t i = 0; i < ITEMS; i++)
        require(counts && last && counts[i] == jobs && last[i] == jobs,
                "a chain's result is wrong");
}

int main(int argc, char **argv) {
    require(argc == 4, "Usage: small SELECTOR ROUNDS overlap|chain");
    clf_error *error = NULL;
    fleet = clf_fleet_open(argv[1], &error);
    check(error);
    unsigned first = 0;
    while (!clf_device_selected(clf_fleet_device(fleet, first)))
        first++;
    queue_open(clf_device_id(clf_fleet_device(fleet, first)));
    (strcmp(argv[3], "chain") == 0 ? chain : overlap)((int)strtol(argv[2], NULL, 10));
    return 0;
}
