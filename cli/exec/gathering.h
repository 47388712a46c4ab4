/* Gathering the files that the program's processes leave into one report and one trace. */
#ifndef CLI_EXEC_GATHERING_H
#define CLI_EXEC_GATHERING_H

#include "options.h"

typedef struct gathering gathering;

/* Opens the outputs, and sets the variables that ask processes for their files. The options must
 * outlast it. */
gathering *gathering_open(const job_options *options, GError **error);

/* Call it once the program has ended. */
bool gathering_write(gathering *files, GError **error);

void gathering_free(gathering *files);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gathering, gathering_free)

#endif
