/* Writing a fleet's timeline as Chrome's trace-event JSON. */
#ifndef CLF_RUNTIME_TRACE_H
#define CLF_RUNTIME_TRACE_H

#include "runtime/fleet.h"

/* Writes a recording, with each event on a line of its own, and frees its spans. */
bool clf_trace_write(clf_fleet *fleet, clf_recording recording, FILE *file, clf_error **error);

#endif
