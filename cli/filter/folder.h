/* The outputs of a batch: their names in the folder, and whether all can be written safely. */
#ifndef CLI_FILTER_FOLDER_H
#define CLI_FILTER_FOLDER_H

#include "filter/request.h"

/* Returns a path for each input, or NULL if any would replace another or a file that is read. */
GStrv folder_name_outputs(const filter_request *request, GError **error);

/* Makes the folder if it is not there, and fails if it can't be written to. */
bool folder_prepare(const char *folder, GError **error);

#endif
