/* --report: what each device did, as JSON. */
#ifndef CLI_REPORT_H
#define CLI_REPORT_H

#include "files/output.h"

#include <clfleet/clfleet.h>

/* Writes and commits `file`. The job has ended, well or not. */
bool write_report(output_file *file, const clf_fleet *fleet, const clf_job *job, GError **error);

#endif
