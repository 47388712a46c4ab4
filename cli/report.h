/* --report and --trace: what each device did, as JSON. */
#ifndef CLI_REPORT_H
#define CLI_REPORT_H

#include "files/output.h"

#include <clfleet/clfleet.h>

/* These write and commit `file`. The job has ended, well or not. */
bool write_report(output_file *file, const clf_fleet *fleet, const clf_job *job, GError **error);
bool write_trace(output_file *file, clf_fleet *fleet, GError **error);

#endif
