/* What `clfleet exec` and the platform agree on: the environment, and the files that a process
 * leaves for the report and the trace. The command includes this too. */
#ifndef CLF_OPENCL_EXEC_H
#define CLF_OPENCL_EXEC_H

#include <stdatomic.h>
#include <stdint.h>
#include <string.h>

/* If this is set, warnings go to standard error. */
#define CLF_EXEC "CLFLEET_EXEC"

/* How the paths of records, and of traces, begin. Each process makes files of its own. */
#define CLF_EXEC_FILES "CLFLEET_EXEC_FILES"
#define CLF_RECORD_SUFFIX ".record1"
#define CLF_TRACE_SUFFIX ".trace1"

/* If this is set there is a trace, which begins at so many microseconds of CLOCK_MONOTONIC. */
#define CLF_EXEC_TRACE "CLFLEET_EXEC_TRACE"

/* A process counts straight into a mapped file, so its record outlives a crash or a signal. The
 * file has a header and then entries, each padded to CLF_RECORD_ALIGNMENT. */
#define CLF_RECORD_ALIGNMENT 8

typedef struct {
    _Atomic uint32_t size;    /* The bytes of the header and of the finished entries. */
    _Atomic uint32_t is_full; /* An entry found no room. */
} clf_record_header;

typedef enum {
    CLF_ENTRY_DEVICE,
    CLF_ENTRY_KERNEL,
    CLF_ENTRY_REASON,
} clf_entry_kind;

/* A device's counts are indexed by clf_usage, and its time is in nanoseconds. These index a
 * kernel's. A reason has only the first. */
enum {
    CLF_COUNT_LAUNCHES,
    CLF_COUNT_SPLITTABLE,
    CLF_COUNT_SPLIT,
    CLF_COUNT_ENDED,
    CLF_ENTRY_COUNTS = 6
};

typedef struct {
    uint32_t kind;
    uint32_t owner; /* A device's index, or the offset of a reason's kernel in the file. */
    _Atomic uint64_t counts[CLF_ENTRY_COUNTS];
    char text[]; /* A name, or the reason. */
} clf_record_entry;

static inline size_t clf_record_entry_size(const char *text) {
    size_t units = strlen(text) / CLF_RECORD_ALIGNMENT + 1;
    return sizeof(clf_record_entry) + units * CLF_RECORD_ALIGNMENT;
}

/* Reads a size such as "512K", "1.5 GiB" or "4096", the same in any locale. Returns 0 if the text
 * is no size, or is above 2^62. */
static inline uint64_t clf_parse_size(const char *text) {
    const char *const spaces = " \t\r\n", *const digits = "0123456789", *const units = "KMGTkmgt";
    double size = 0, divisor = 1;
    text += strspn(text, spaces);
    size_t whole = strspn(text, digits);
    size_t decimals = whole && text[whole] == '.' ? strspn(text + whole + 1, digits) : 0;
    for (; whole; whole--)
        size = 10 * size + (*text++ - '0');
    for (text += decimals > 0; decimals; decimals--, divisor *= 10)
        size = 10 * size + (*text++ - '0');
    text += strspn(text, spaces);
    const char *unit = *text ? strchr(units, *text) : NULL;
    if (unit) {
        size *= (double)((uint64_t)1024 << (10 * ((unit - units) % 4)));
        text += text[1] == 'i' || text[1] == 'I' ? 2 : 1;
    }
    text += *text == 'b' || *text == 'B';
    size /= divisor;
    return text[strspn(text, spaces)] || !(size <= 0x1p62) ? 0 : (uint64_t)size;
}

#endif
