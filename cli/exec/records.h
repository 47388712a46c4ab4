/* Adding up the records of a program's processes. */
#ifndef CLI_EXEC_RECORDS_H
#define CLI_EXEC_RECORDS_H

#include "files/output.h"

/* Writes and commits the report of a program that ran for so many seconds. */
bool merge_records(output_file *file, const GPtrArray *paths, double seconds, GError **error);

#endif
