/* --report and --trace: what each device did, as JSON. */
#ifndef CLI_REPORT_H
#define CLI_REPORT_H

#include "files/output.h"
#include "json.h"

#define USAGE_MEASURES (CLF_USAGE_FAILURES + 1)

/* A device's entry in a report. `usage` is indexed by clf_usage. */
json_t *report_device(unsigned index, const char *name, const double usage[USAGE_MEASURES]);

/* Writes and commits a report, and takes over the two lists. `kernels` may be NULL. */
bool commit_report(output_file *file, double seconds, json_t *devices, json_t *kernels,
                   GError **error);

/* These write and commit `file`. The jobs have ended, well or not, and their figures are added. */
bool write_report(output_file *file, const clf_fleet *fleet, const GPtrArray *jobs, GError **error);
bool write_trace(output_file *file, clf_fleet *fleet, GError **error);

#endif
