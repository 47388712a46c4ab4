#include "gauges.h"

#include "layer/faults.h"
#include "testing.h"

#include <dirent.h>
#include <malloc.h>
#include <stdio.h>
#include <unistd.h>

static const char *const names[GAUGES] = {
    [HEAP_KIB] = "KiB of heap",    [RESIDENT_KIB] = "KiB resident",     [THREADS] = "threads",
    [DESCRIPTORS] = "descriptors", [OPENCL_OBJECTS] = "OpenCL objects",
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
        printf("%zu %s%s", r->of[i], names[i], i + 1 < GAUGES ? ", " : "\n");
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

bool report_growth(const reading *readings, size_t count, const reading *slack) {
    size_t quarter = count / 4;
    bool is_flat = true;
    for (size_t i = 0; i < GAUGES; i++) {
        size_t early = median(readings + quarter, quarter, i);
        size_t late = median(readings + count - quarter, quarter, i);
        bool grew = late > early + slack->of[i];
        printf("%s: %zu, and then %zu%s\n", names[i], early, late, grew ? ": GROWTH" : "");
        is_flat &= !grew;
    }
    return is_flat;
}
