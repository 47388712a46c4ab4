#include "report.h"

#include "files/io.h"

#include <unistd.h>

json_t *report_device(unsigned index, const char *name, const double usage[USAGE_MEASURES]) {
    return json_pack("{s:i, s:o, s:I, s:I, s:I, s:I, s:f, s:b}", "index", (int)index, "name",
                     json_text(name), "tiles", (json_int_t)usage[CLF_USAGE_TILES], "steps",
                     (json_int_t)usage[CLF_USAGE_STEPS], "bytes_in",
                     (json_int_t)usage[CLF_USAGE_BYTES_IN], "bytes_out",
                     (json_int_t)usage[CLF_USAGE_BYTES_OUT], "busy_s",
                     usage[CLF_USAGE_BUSY_SECONDS], "failed", usage[CLF_USAGE_FAILURES] > 0);
}

json_t *report_file(const char *input, const char *output, const GError *failure) {
    return json_pack("{s:o, s:o, s:o}", "input", json_text(input), "output", json_text(output),
                     "error", failure ? json_text(failure->message) : json_null());
}

bool commit_report(output_file *file, double seconds, json_t *devices, const char *key,
                   json_t *more, GError **error) {
    g_autoptr(json_t) report = json_pack("{s:i, s:f, s:o, s:o*}", "version", 1, "wall_s", seconds,
                                         "devices", devices, key, more);
    g_autofree char *text = json_dumps(report, JSON_STYLE);
    if (!text)
        return FAIL(error, "out of memory");
    return write_all(file->fd, text, strlen(text), error) && write_all(file->fd, "\n", 1, error) &&
           output_commit(file, error);
}

void usage_add(usage_total *total, const clf_fleet *fleet, const GPtrArray *jobs) {
    unsigned devices = clf_fleet_device_count(fleet);
    if (!total->devices)
        total->devices = g_malloc0_n(devices, sizeof *total->devices);
    for (guint i = 0; jobs && i < jobs->len; i++) {
        const clf_job *job = g_ptr_array_index(jobs, i);
        total->seconds += clf_job_seconds(job);
        for (unsigned index = 0; index < devices; index++)
            for (clf_usage measure = 0; measure < USAGE_MEASURES; measure++)
                total->devices[index][measure] += clf_job_usage(job, index, measure);
    }
}

bool write_report(output_file *file, const clf_fleet *fleet, const usage_total *total,
                  json_t *files, GError **error) {
    json_t *devices = json_array();
    for (unsigned index = 0; total->devices && index < clf_fleet_device_count(fleet); index++) {
        const clf_device *device = clf_fleet_device(fleet, index);
        if (clf_device_selected(device))
            json_array_append_new(
                devices, report_device(index, clf_device_name(device), total->devices[index]));
    }
    return commit_report(file, total->seconds, devices, "files", json_incref(files), error);
}

bool write_trace(output_file *file, clf_fleet *fleet, GError **error) {
    FILE *stream = fdopen(dup(file->fd), "w");
    if (!stream)
        return FAIL_ERRNO(error);
    clf_error *cause = NULL;
    if (!clf_fleet_write_trace(fleet, stream, &cause))
        adopt_failure(error, cause);
    bool ok = fclose(stream) == 0 || cause || FAIL_ERRNO(error);
    return ok && !cause && output_commit(file, error);
}
