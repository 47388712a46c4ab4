/* Joining the traces of a program's processes, which share one clock. */
#ifndef CLI_EXEC_TRACES_H
#define CLI_EXEC_TRACES_H

#include "files/output.h"

/* Writes and commits the trace. A process may have several files, and `paths` is sorted. */
bool merge_traces(output_file *file, const GPtrArray *paths, GError **error);

#endif
