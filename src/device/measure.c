#include "device/measure.h"

#include "base/clock.h"
#include "base/error.h"
#include "device/program.h"
#include "device/transfer.h"

#include "measure.cl.h"

#include <math.h>
#include <stdio.h>

#define QUEUES 8
#define SAMPLES 5
#define LAUNCHES 20

/* A trial is made larger until it takes this long. */
#define ENOUGH_SECONDS 0.02

/* Far past any cache, and for a link, past its latency. */
#define MOST_BYTES (256 * CLF_MIB)
#define LINK_BYTES (64 * CLF_MIB)

/* llvmpipe cuts longer loops short. */
#define MOST_ROUNDS 32768

typedef struct {
    clf_device *device;
    clf_lane lanes[QUEUES];
    cl_program program;
    clf_buffer *buffers[2];
    clf_pinned pinned;
    size_t bytes;              /* Of each buffer. */
    size_t floats, run, group; /* The kernels' shape. */
    clf_error *error;
} bench;

/* Enqueues work of some size. */
typedef bool trial(bench *b, size_t size);

static bool launch(bench *b, unsigned lane, const char *kernel, size_t items, size_t rounds) {
    cl_int count = (cl_int)rounds;
    const clf_kernel_argument arguments[] = {{&b->buffers[0]->memory, sizeof(cl_mem)},
                                             {&b->buffers[1]->memory, sizeof(cl_mem)},
                                             {&count, sizeof count}};
    clf_grid grid = {1, {items}, {b->group}, {0}};
    return clf_lane_open(&b->lanes[lane], &b->error) &&
           clf_lane_launch(&b->lanes[lane], b->program, kernel, &grid, arguments,
                           CLF_COUNT(arguments), &b->error) &&
           clf_lane_flush(&b->lanes[lane], &b->error);
}

static clf_host_span pinned_span(const bench *b, size_t bytes) {
    return (clf_host_span){b->pinned.data, {.run = bytes}, .pinned_by = b->device};
}

static bool upload(bench *b, size_t bytes) {
    return clf_upload(b->lanes, pinned_span(b, bytes), b->buffers[0]->memory, 0, &b->error);
}

static bool download(bench *b, size_t bytes) {
    return clf_download(b->lanes, b->buffers[0]->memory, 0, pinned_span(b, bytes), &b->error);
}

static size_t group_bytes(const bench *b) {
    return b->floats * sizeof(cl_float) * b->run * b->group;
}

static bool copy(bench *b, size_t bytes) {
    return launch(b, 0, "copy", bytes / group_bytes(b) * b->group, 0);
}

static size_t filling_items(const bench *b) {
    return b->group * clf_max(b->device->traits.compute_units, 1) * 32;
}

static bool compute(bench *b, size_t rounds) {
    return launch(b, 0, "compute", filling_items(b), rounds);
}

static bool launch_and_wait(bench *b, size_t count) {
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++)
        ok = launch(b, 0, "compute", b->group, 0) && clf_lane_finish(b->lanes, &b->error);
    return ok;
}

static bool on_one_queue(bench *b, size_t rounds) {
    bool ok = true;
    for (unsigned i = 0; ok && i < QUEUES; i++)
        ok = launch(b, 0, "compute", b->group, rounds);
    return ok;
}

static bool on_many_queues(bench *b, size_t rounds) {
    bool ok = true;
    for (unsigned i = 0; ok && i < QUEUES; i++)
        ok = launch(b, i, "compute", b->group, rounds);
    return ok;
}

/* The least of several times, since all that disturbs one makes it longer. */
static double seconds_for(bench *b, trial *run, size_t size, unsigned samples) {
    double least = INFINITY;
    for (unsigned i = 0; !b->error && i < samples; i++) {
        double start = clf_now();
        for (unsigned lane = 0; lane < QUEUES; lane++)
            b->lanes[lane].spin_until = INFINITY;
        run(b, size);
        for (unsigned lane = 0; lane < QUEUES; lane++)
            clf_lane_finish(&b->lanes[lane], &b->error);
        least = fmin(least, clf_now() - start);
    }
    return least;
}

/* Starts small and grows, since a simulator would take hours over a size that shows a GPU's
 * speed. */
static size_t grow(bench *b, trial *run, size_t size, size_t most) {
    while (!b->error && size <= most / 2 && seconds_for(b, run, size, 2) < ENOUGH_SECONDS)
        size *= 2;
    return size;
}

static double rate_of(bench *b, trial *run, size_t least, size_t most) {
    size_t size = grow(b, run, least, most);
    return (double)size / seconds_for(b, run, size, SAMPLES);
}

static double link_rate(bench *b, trial *run) {
    size_t bytes = clf_min(b->bytes, LINK_BYTES);
    return clf_pinned_new(&b->pinned, b->device, bytes, &b->error) ? rate_of(b, run, bytes, bytes)
                                                                   : 0;
}

static double take(bench *b, clf_measure measure) {
    size_t rounds;
    switch (measure) {
    case CLF_MEASURE_UPLOAD:
        return link_rate(b, upload);
    case CLF_MEASURE_DOWNLOAD:
        return link_rate(b, download);
    case CLF_MEASURE_MEMORY:
        return 2 * rate_of(b, copy, group_bytes(b), b->bytes);
    case CLF_MEASURE_ARITHMETIC:
        return (double)(64 * b->floats * filling_items(b)) * rate_of(b, compute, 1, MOST_ROUNDS);
    case CLF_MEASURE_LAUNCH:
        return seconds_for(b, launch_and_wait, LAUNCHES, SAMPLES) / LAUNCHES;
    case CLF_MEASURE_OVERLAP:
        rounds = grow(b, on_one_queue, 1, MOST_ROUNDS);
        return seconds_for(b, on_one_queue, rounds, SAMPLES) /
               seconds_for(b, on_many_queues, rounds, SAMPLES);
    }
    CLF_FAIL(&b->error, CLF_ERROR_ARGUMENT, "%d is not a measure", (int)measure);
    return 0;
}

static bool build(bench *b) {
    const clf_traits *traits = &b->device->traits;
    bool long_runs = traits->shape == CLF_SHAPE_CPU;
    b->floats = !long_runs ? 4 : traits->vector_bytes >= 64 ? 16 : 8;
    b->run = long_runs ? 1024 : 1;
    b->group = long_runs ? 1 : clf_min(traits->max_group, b->device->identity.emulated ? 16 : 256);
    clf_program_source source = {.text = measure_source};
    snprintf(source.options, sizeof source.options,
             "-cl-std=CL1.2 -w -DVECTOR=float%zu -DLOAD=vload%zu -DRUN=%zu -DHAS_FMA=%d", b->floats,
             b->floats, b->run, traits->has_fma);
    b->program = clf_program_get(b->device, &source, NULL, &b->error);
    return b->program != NULL;
}

/* The buffers are written first, since memory that was never touched reads too fast. */
static bool allocate(bench *b) {
    size_t reserved, room;
    clf_pool_room(&b->device->pool, &reserved, &room);
    b->bytes = clf_min(clf_min(MOST_BYTES, b->device->traits.max_buffer), room / 2);
    b->bytes = clf_max(b->bytes, group_bytes(b));
    const clf_loan loans[] = {{.bytes = b->bytes}, {.bytes = b->bytes}};
    return clf_pool_borrow(&b->device->pool, loans, 2, b->buffers, &b->error) &&
           clf_zero_on_device(b->lanes, b->buffers[0]->memory, &(clf_byte_box){.run = b->bytes},
                              &b->error) &&
           clf_lane_finish(b->lanes, &b->error);
}

bool clf_measure_device(clf_device *device, clf_measure measure, double *value, clf_error **error) {
    bench b = {.device = device};
    for (unsigned i = 0; i < QUEUES; i++)
        b.lanes[i].device = device;
    double found =
        build(&b) && clf_lane_open(b.lanes, &b.error) && allocate(&b) ? take(&b, measure) : 0;
    for (unsigned i = 0; i < QUEUES; i++)
        clf_lane_close(&b.lanes[i]);
    clf_pinned_free(&b.pinned);
    clf_pool_return(&device->pool, b.buffers, 2);
    if (!b.error) {
        *value = found;
        return true;
    }
    clf_error_share(error, b.error);
    clf_error_release(b.error);
    return false;
}
