#include "record.h"

#include "base/host.h"
#include "exec.h"
#include "exit.h"
#include "process_file.h"

#include <search.h>
#include <sys/mman.h>

/* The file is mapped once at this size, and grows within it. */
#define MOST_BYTES (16 * CLF_MIB)

/* A kernel's further reasons are not kept. */
#define MOST_REASONS 8

struct clf_kernel_record {
    const char *name;
    atomic_bool has_run;
    clf_record_entry *entry; /* NULL if its launches are not counted. */
    clf_record_entry *_Atomic reasons[MOST_REASONS];
};

static struct {
    /* These are set before the platform has a device. */
    clf_record_header *header; /* NULL unless there is a record. */
    char path[PATH_MAX];
    clf_record_entry *devices[CLF_MAX_DEVICES]; /* NULL for one that is not selected. */

    pthread_mutex_t lock; /* Guards `kernels`, and the adding of entries. */
    void *kernels;        /* A tree, by name. */
} record = {.lock = PTHREAD_MUTEX_INITIALIZER};

/* A write through the map to a full disk would raise SIGBUS, so blocks are reserved first. No
 * descriptor is kept, since the program may close all that it does not know. */
static bool reserve(size_t bytes) {
    int fd = bytes <= clf_min(MOST_BYTES, clf_host_limit(RLIMIT_FSIZE))
                 ? open(record.path, O_WRONLY | O_CLOEXEC)
                 : -1;
    bool ok = fd >= 0 && posix_fallocate(fd, 0, (off_t)bytes) == 0;
    if (fd >= 0)
        close(fd);
    return ok;
}

/* Returns NULL if there is no record, or no room in it. */
static clf_record_entry *add_entry(clf_entry_kind kind, size_t owner, const char *text) {
    CLF_ASSERT_HELD(&record.lock);
    clf_record_header *header = record.header;
    if (!header || header->is_full)
        return NULL;
    size_t end = header->size + clf_record_entry_size(text);
    if (!reserve(end)) {
        header->is_full = true;
        return NULL;
    }
    clf_record_entry *entry = (void *)((char *)header + header->size);
    entry->kind = kind;
    entry->owner = (uint32_t)owner;
    memcpy(entry->text, text, strlen(text) + 1);
    header->size = (uint32_t)end;
    return entry;
}

bool clf_record_start(const clf_fleet *fleet, const char *prefix, clf_error **error) {
    int fd = clf_process_file(prefix, CLF_RECORD_SUFFIX, record.path, error);
    if (fd < 0)
        return false;
    void *map = reserve(sizeof *record.header)
                    ? mmap(NULL, MOST_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0)
                    : MAP_FAILED;
    close(fd);
    if (map == MAP_FAILED) {
        CLF_FAIL(error, CLF_ERROR_FILE, "there is no room for '%s'", record.path);
        return false;
    }
    pthread_mutex_lock(&record.lock);
    record.header = map;
    record.header->size = sizeof *record.header;
    for (unsigned i = 0; i < fleet->device_count; i++)
        if (fleet->devices[i].selected)
            record.devices[i] = add_entry(CLF_ENTRY_DEVICE, i, fleet->devices[i].name);
    pthread_mutex_unlock(&record.lock);
    return true;
}

static int compare_names(const void *a, const void *b) {
    return strcmp(((const clf_kernel_record *)a)->name, ((const clf_kernel_record *)b)->name);
}

static clf_kernel_record *add_kernel(const char *name) {
    size_t size = strlen(name) + 1;
    clf_kernel_record *kernel = calloc(1, sizeof *kernel + size);
    if (!kernel)
        return NULL;
    kernel->name = memcpy(kernel + 1, name, size);
    if (!tsearch(kernel, &record.kernels, compare_names)) {
        free(kernel);
        return NULL;
    }
    kernel->entry = add_entry(CLF_ENTRY_KERNEL, 0, name);
    return kernel;
}

clf_kernel_record *clf_record_of(const char *name) {
    pthread_mutex_lock(&record.lock);
    clf_kernel_record **known =
        tfind(&(clf_kernel_record){.name = name}, &record.kernels, compare_names);
    clf_kernel_record *kernel = known ? *known : add_kernel(name);
    pthread_mutex_unlock(&record.lock);
    return kernel;
}

const char *clf_record_name(const clf_kernel_record *kernel) {
    return kernel->name;
}

static void count(clf_record_entry *entry, unsigned index, uint64_t amount) {
    if (entry && amount)
        atomic_fetch_add_explicit(&entry->counts[index], amount, memory_order_relaxed);
}

static clf_record_entry *reason_of(clf_kernel_record *kernel, const char *why) {
    for (unsigned i = 0; i < MOST_REASONS; i++) {
        if (!kernel->reasons[i]) {
            size_t offset = (size_t)((char *)kernel->entry - (char *)record.header);
            pthread_mutex_lock(&record.lock);
            if (!kernel->reasons[i])
                kernel->reasons[i] = add_entry(CLF_ENTRY_REASON, offset, why);
            pthread_mutex_unlock(&record.lock);
        }
        clf_record_entry *reason = kernel->reasons[i];
        if (!reason || strcmp(reason->text, why) == 0)
            return reason;
    }
    return NULL;
}

void clf_record_launch(clf_kernel_record *kernel, const char *why) {
    if (!kernel->entry)
        return;
    count(kernel->entry, CLF_COUNT_LAUNCHES, 1);
    if (why)
        count(reason_of(kernel, why), CLF_COUNT_LAUNCHES, 1);
    else
        count(kernel->entry, CLF_COUNT_SPLITTABLE, 1);
}

void clf_record_job(clf_kernel_record *kernel, const clf_job *job) {
    /* PoCL generates a kernel's code as it first runs. */
    if (kernel && !kernel->has_run) {
        kernel->has_run = true;
        clf_exit_renew();
    }
    if (!record.header)
        return;
    size_t tiles = 0;
    for (unsigned i = 0; i < job->fleet->device_count; i++) {
        const clf_job_device *used = &job->devices[i];
        clf_record_entry *device = record.devices[i];
        tiles += used->tiles;
        count(device, CLF_USAGE_TILES, used->tiles);
        count(device, CLF_USAGE_STEPS, used->steps);
        count(device, CLF_USAGE_BYTES_IN, used->traffic.in);
        count(device, CLF_USAGE_BYTES_OUT, used->traffic.out);
        count(device, CLF_USAGE_BUSY_SECONDS, (uint64_t)(used->busy_seconds * 1e9));
        count(device, CLF_USAGE_FAILURES, used->failures);
    }
    if (kernel) {
        count(kernel->entry, CLF_COUNT_SPLIT, tiles > 1);
        count(kernel->entry, CLF_COUNT_ENDED, 1);
    }
}
