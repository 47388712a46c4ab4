#include "runtime/trace.h"

#include "base/error.h"
#include "runtime/log.h"
#include "runtime/waiting.h"

#include <errno.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>

#define VERSION 1
#define STYLE (JSON_COMPACT | JSON_REAL_PRECISION(13))

/* A track's number is its role's times this, plus its lane's. */
#define ROLE_TRACKS 100

static const char *const kinds[] = {[CLF_COMMAND_UPLOAD] = "upload",
                                    [CLF_COMMAND_KERNEL] = "kernel",
                                    [CLF_COMMAND_DOWNLOAD] = "download",
                                    [CLF_COMMAND_CLEAR] = "clear",
                                    [CLF_COMMAND_COPY] = "copy"};

static int track_of(const clf_span *span) {
    return (int)(span->role * ROLE_TRACKS + span->lane);
}

static int compare(const void *one, const void *other) {
    const clf_span *a = one, *b = other;
    if (a->device != b->device)
        return a->device < b->device ? -1 : 1;
    if (track_of(a) != track_of(b))
        return track_of(a) - track_of(b);
    return (a->begin > b->begin) - (a->begin < b->begin);
}

/* A viewer takes process 0 for the system's idle time. */
static int process_of(unsigned device) {
    return (int)device + 1;
}

/* A name that is not UTF-8 is left out. */
static json_t *device_event(const clf_device *device) {
    json_t *name = json_sprintf("device %u: %s", device->index, device->name);
    return json_pack("{s:s, s:s, s:i, s:{s:o}}", "ph", "M", "name", "process_name", "pid",
                     process_of(device->index), "args", "name",
                     name ? name : json_sprintf("device %u", device->index));
}

static json_t *track_event(const clf_span *span) {
    json_t *name = span->role == CLF_ROLE_SLABS
                       ? json_string("resident data")
                       : json_sprintf("%squeue %u",
                                      span->role == CLF_ROLE_EXPRESS ? "express " : "", span->lane);
    return json_pack("{s:s, s:s, s:i, s:i, s:{s:o}}", "ph", "M", "name", "thread_name", "pid",
                     process_of(span->device), "tid", track_of(span), "args", "name", name);
}

static json_t *count_or_none(uint64_t count) {
    return count ? json_integer((json_int_t)count) : NULL;
}

static json_t *span_event(const clf_span *span, int64_t begin, int64_t end) {
    const char *kind = kinds[span->info.kind];
    json_t *name = json_string(span->info.kernel);
    return json_pack("{s:s, s:o, s:s, s:i, s:i, s:f, s:f, s:{s:o*, s:o*}}", "ph", "X", "name",
                     name ? name : json_string(kind), "cat", kind, "pid", process_of(span->device),
                     "tid", track_of(span), "ts", (double)begin / 1e3, "dur",
                     (double)(end - begin) / 1e3, "args", "job", count_or_none(span->info.job),
                     "bytes", count_or_none(span->info.bytes));
}

typedef struct {
    FILE *file;
    bool ok, has_event;
} output;

static void put(output *out, json_t *event) {
    out->ok = out->ok && fputs(out->has_event ? ",\n" : "\n", out->file) >= 0 &&
              json_dumpf(event, out->file, STYLE) == 0;
    out->has_event = true;
    json_decref(event);
}

/* A queue runs one command at a time, so any overlap is an error in matching the clocks. */
static void put_spans(output *out, const clf_recording *recording) {
    int64_t free_at = 0;
    for (size_t i = 0; out->ok && i < recording->count; i++) {
        const clf_span *span = &recording->spans[i];
        if (!i || span->device != span[-1].device || track_of(span) != track_of(span - 1)) {
            put(out, track_event(span));
            free_at = 0;
        }
        int64_t begin = (int64_t)((span->begin - recording->began_at) * 1e9);
        int64_t end = (int64_t)((span->end - recording->began_at) * 1e9);
        begin = begin > free_at ? begin : free_at + 1;
        free_at = end > begin ? end : begin;
        put(out, span_event(span, begin, free_at));
    }
}

bool clf_trace_write(clf_fleet *fleet, clf_recording recording, FILE *file, clf_error **error) {
    if (recording.dropped)
        clf_fleet_warn(fleet, "the trace has the first %zu commands, and lacks %zu more",
                       recording.count, recording.dropped);
    if (recording.count)
        qsort(recording.spans, recording.count, sizeof *recording.spans, compare);

    output out = {file, fprintf(file, "{\"version\":%d,\"traceEvents\":[", VERSION) > 0, false};
    for (unsigned i = 0; i < fleet->device_count; i++)
        if (fleet->devices[i].selected)
            put(&out, device_event(&fleet->devices[i]));
    put_spans(&out, &recording);
    out.ok = out.ok && fputs("\n]}\n", file) >= 0 && fflush(file) == 0;
    if (!out.ok)
        CLF_FAIL(error, CLF_ERROR_FILE, "the trace is incomplete: %s", strerror(errno));
    free(recording.spans);
    return out.ok;
}

void clf_fleet_start_trace(clf_fleet *fleet) {
    if (fleet)
        clf_timeline_start(&fleet->timeline);
}

bool clf_fleet_write_trace(clf_fleet *fleet, FILE *file, clf_error **error) {
    if (!clf_given(fleet, "fleet", error) || !clf_given(file, "file", error))
        return false;
    if (!fleet->timeline.is_on) {
        CLF_FAIL(error, CLF_ERROR_ARGUMENT, "there is no trace: call clf_fleet_start_trace first");
        return false;
    }
    clf_await_conflicts(fleet, (clf_use){{0, SIZE_MAX}, .exclusive = true});
    return clf_trace_write(fleet, clf_timeline_stop(&fleet->timeline), file, error);
}
