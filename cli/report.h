/* --report and --trace: what each device did, as JSON. */
#ifndef CLI_REPORT_H
#define CLI_REPORT_H

#include "files/output.h"

#include <clfleet/clfleet.h>

/* These write and commit `file`. The jobs have ended, well or not, and their figures are added. */
bool write_report(output_file *file, const clf_fleet *fleet, const GPtrArray *jobs, GError **error);
bool write_trace(output_file *file, clf_fleet *fleet, GError **error);

#endif
