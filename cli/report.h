/* --report and --trace: what each device did, as JSON. */
#ifndef CLI_REPORT_H
#define CLI_REPORT_H

#include "files/output.h"
#include "json.h"

#define USAGE_MEASURES (CLF_USAGE_FAILURES + 1)

/* A device's entry in a report. `usage` is indexed by clf_usage. */
json_t *report_device(unsigned index, const char *name, const double usage[USAGE_MEASURES]);

/* A file's entry in the report of a batch. `failure` is NULL if it was written. */
json_t *report_file(const char *input, const char *output, const GError *failure);

/* Writes and commits a report, and takes over the two lists. `more` goes under `key`, and may be
 * NULL. */
bool commit_report(output_file *file, double seconds, json_t *devices, const char *key,
                   json_t *more, GError **error);

/* What jobs have done, added up. It starts as zeros. */
typedef struct {
    double seconds;
    double (*devices)[USAGE_MEASURES]; /* By index, or NULL before the first addition. */
} usage_total;

/* The jobs have ended, well or not. NULL is none. */
void usage_add(usage_total *total, const clf_fleet *fleet, const GPtrArray *jobs);

/* These write and commit `file`. `files` is a list from report_file, or NULL. */
bool write_report(output_file *file, const clf_fleet *fleet, const usage_total *total,
                  json_t *files, GError **error);
bool write_trace(output_file *file, clf_fleet *fleet, GError **error);

#endif
