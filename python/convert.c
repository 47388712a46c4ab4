#include "convert.h"

#include <math.h>
#include <pthread.h>
#include <sched.h>
#include <stdbool.h>
#include <string.h>

#define MOST_AXES 64
#define MOST_THREADS 16

/* Starting a thread takes as long as converting about this much. They start one after another, so
 * the best number is the square root of the array's size in these units. */
#define START_BYTES (256 * 1024.0)

/* Packed runs go so fast that each thread needs this much. */
#define PACKED_BYTES (4 * 1024 * 1024.0)

/* These are fast only once they are compiled for constant sizes and steps. */
#define SPECIALISED static inline __attribute__((always_inline))

/* The oldest x86-64 processors have no shuffle of bytes. */
#ifdef __x86_64__
#define WITH_SHUFFLES __attribute__((target_clones("avx2", "default")))
#else
#define WITH_SHUFFLES
#endif

typedef struct {
    char *to;
    const char *from;
    size_t element_bytes;
    const transpose_axis *axes;
    unsigned count;
    convert_method method;
    unsigned cut; /* The axis that threads share. */
    ptrdiff_t part, parts;
} conversion;

SPECIALISED void convert_run(char *restrict to, const char *restrict from, transpose_axis run,
                             size_t size, convert_method method) {
    for (ptrdiff_t i = 0; i < run.length; i++) {
        char *place = to + i * run.to;
        const char *element = from + i * run.from;
        if (method == CONVERT_COPY) {
            memcpy(place, element, size);
        } else if (method == CONVERT_TRUTH) {
            *place = (char)(*element != 0);
        } else {
            for (size_t byte = 0; byte < size; byte++)
                place[byte] = element[size - 1 - byte];
        }
    }
}

/* The compiler makes vectors of the steps that it is told. */
SPECIALISED void convert_usual_run(char *to, const char *from, transpose_axis run, ptrdiff_t size,
                                   convert_method method) {
    if (run.to == size && run.from == size)
        convert_run(to, from, (transpose_axis){run.length, size, size}, (size_t)size, method);
    else if (run.to == size && run.from == -size)
        convert_run(to, from, (transpose_axis){run.length, size, -size}, (size_t)size, method);
    else if (run.to == size && run.from == 2 * size)
        convert_run(to, from, (transpose_axis){run.length, size, 2 * size}, (size_t)size, method);
    else
        convert_run(to, from, run, (size_t)size, method);
}

SPECIALISED void convert_sized_run(char *to, const char *from, transpose_axis run, ptrdiff_t size,
                                   convert_method method) {
    if (method == CONVERT_COPY)
        convert_usual_run(to, from, run, size, CONVERT_COPY);
    else
        convert_usual_run(to, from, run, size, size == 1 ? CONVERT_TRUTH : CONVERT_SWAP);
}

WITH_SHUFFLES static void convert_any_run(char *to, const char *from, const transpose_axis *run,
                                          size_t size, convert_method method) {
    if (size == 1)
        convert_sized_run(to, from, *run, 1, method);
    else if (size == 2)
        convert_sized_run(to, from, *run, 2, method);
    else if (size == 4)
        convert_sized_run(to, from, *run, 4, method);
    else
        convert_sized_run(to, from, *run, 8, method);
}

// NOLINTNEXTLINE(misc-no-recursion): once for each axis.
static void convert_runs(const conversion *work, char *to, const char *from,
                         const transpose_axis *axes, unsigned count) {
    if (count == 1) {
        convert_any_run(to, from, axes, work->element_bytes, work->method);
        return;
    }
    for (ptrdiff_t i = 0; i < axes->length; i++)
        convert_runs(work, to + i * axes->to, from + i * axes->from, axes + 1, count - 1);
}

static void *convert_part(void *argument) {
    const conversion *work = argument;
    transpose_axis axes[MOST_AXES] = {0};
    memcpy(axes, work->axes, work->count * sizeof *axes);
    const transpose_axis whole = work->axes[work->cut];
    ptrdiff_t first = whole.length * work->part / work->parts;
    axes[work->cut].length = whole.length * (work->part + 1) / work->parts - first;
    char *to = work->to + first * whole.to;
    const char *from = work->from + first * whole.from;
    if (work->method == CONVERT_TRANSPOSE)
        transpose_copy(to, from, work->element_bytes, axes, work->count);
    else
        convert_runs(work, to, from, axes, work->count);
    return NULL;
}

static ptrdiff_t count_threads(double bytes, bool is_packed) {
    double best = is_packed ? floor(bytes / PACKED_BYTES) : sqrt(bytes / START_BYTES);
    long worthwhile = lround(fmin(best, MOST_THREADS));
    cpu_set_t cores;
    if (worthwhile > 1 && sched_getaffinity(0, sizeof cores, &cores) == 0)
        return worthwhile < CPU_COUNT(&cores) ? worthwhile : CPU_COUNT(&cores);
    return worthwhile > 1 ? worthwhile : 1;
}

/* The caller takes the first part, and any whose thread can't start. */
static void convert_parts(conversion work) {
    conversion own[MOST_THREADS];
    pthread_t threads[MOST_THREADS];
    size_t started = 0;
    for (work.part = work.parts; work.part--;) {
        own[work.part] = work;
        if (work.part &&
            pthread_create(threads + started, NULL, convert_part, own + work.part) == 0)
            started++;
        else
            convert_part(&work);
    }
    while (started)
        pthread_join(threads[--started], NULL);
}

/* Whether to cut along `axis` rather than `other`. It should be long enough to share evenly, and
 * then leave the longest runs. */
static bool cuts_better(const transpose_axis *axis, const transpose_axis *other, ptrdiff_t parts) {
    if (axis->length < 4 * parts || other->length < 4 * parts)
        return axis->length > other->length;
    return transpose_span(axis) > transpose_span(other);
}

void convert_array(char *to, const char *from, size_t element_bytes, const transpose_axis *axes,
                   unsigned count, convert_method method) {
    conversion work = {to, from, element_bytes, axes, count, method, .cut = 0};
    double bytes = (double)element_bytes;
    for (unsigned i = 0; i < count; i++)
        bytes *= (double)axes[i].length;
    const transpose_axis *run = axes + count - 1;
    work.parts = count_threads(bytes, run->to == (ptrdiff_t)element_bytes && run->from == run->to);
    for (unsigned i = 0; i < count; i++)
        work.cut = cuts_better(axes + i, axes + work.cut, work.parts) ? i : work.cut;
    work.parts = work.parts < axes[work.cut].length ? work.parts : axes[work.cut].length;
    convert_parts(work);
}
