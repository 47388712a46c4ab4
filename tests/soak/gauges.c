#include "gauges.h"

#include "layer/faults.h"
#include "testing.h"

#include <dirent.h>
#include <malloc.h>
#include <stdio.h>
#include <unistd.h>

/* The slack is for pools, which are bounded, but reach their bounds only by chance, and for PoCL's
 * LLVM, whose log and tables grow a little with each program that a new fleet loads. */
static const struct {
    const char *name;
    size_t slack;
} gauges[GAUGES] = {
    [HEAP_KIB] = {"KiB of heap", 1024},
    [RESIDENT_KIB] = {"KiB resident", 8192},
    [THREADS] = {"threads", 0},
    [DESCRIPTORS] = {"descriptors", 0},
    [OPENCL_OBJECTS] = {"OpenCL objects", 100},
};

static size_t count_entries(const char *path) {
    DIR *folder = opendir(path);
    size_t count = 0;
    for (const struct dirent *entry; folder && (entry = readdir(folder));)
        count += entry->d_name[0] != '.';
    assert_true(folder && closedir(folder) == 0);
    return count;
}

static size_t resident_bytes(void) {
    FILE *file = fopen("/proc/self/statm", "r");
    size_t pages = 0;
    assert_true(file && fscanf(file, "%*u %zu", &pages) == 1 && fclose(file) == 0);
    return pages * (size_t)getpagesize();
}

reading read_gauges(void) {
    malloc_trim(0);
    struct mallinfo2 heap = mallinfo2();
    return (reading){{
        [HEAP_KIB] = (heap.uordblks + heap.hblkhd) / 1024,
        [RESIDENT_KIB] = resident_bytes() / 1024,
        [THREADS] = count_entries("/proc/self/task"),
        [DESCRIPTORS] = count_entries("/proc/self/fd"),
        [OPENCL_OBJECTS] = (size_t)faults_read().alive,
    }};
}

void print_reading(const reading *r) {
    for (size_t i = 0; i < GAUGES; i++)
        printf("%zu %s%s", r->of[i], gauges[i].name, i + 1 < GAUGES ? ", " : "\n");
}

static int ascending(const void *a, const void *b) {
    return (*(const size_t *)a > *(const size_t *)b) - (*(const size_t *)a < *(const size_t *)b);
}

static size_t median(const reading *readings, size_t count, size_t gauge) {
    size_t values[MOST_READINGS];
    for (size_t i = 0; i < count; i++)
        values[i] = readings[i].of[gauge];
    qsort(values, count, sizeof *values, ascending);
    return values[count / 2];
}

bool report_growth(const reading *readings, size_t count) {
    size_t quarter = count / 4;
    bool is_flat = true;
    for (size_t i = 0; i < GAUGES; i++) {
        size_t early = median(readings + quarter, quarter, i);
        size_t late = median(readings + count - quarter, quarter, i);
        bool grew = late > early + gauges[i].slack;
        printf("%s: %zu, and then %zu%s\n", gauges[i].name, early, late, grew ? ": GROWTH" : "");
        is_flat &= !grew;
    }
    return is_flat;
}
