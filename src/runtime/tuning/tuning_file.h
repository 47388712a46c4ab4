/* The file that holds the tuning of one device under one driver. docs/tuning.md gives its format.
 */
#ifndef CLF_RUNTIME_TUNING_TUNING_FILE_H
#define CLF_RUNTIME_TUNING_TUNING_FILE_H

#include "device/device.h"
#include "runtime/tuning/tuning_entry.h"

#include <limits.h>

/* Returns false if there is no folder for caches. */
bool clf_tuning_path(const clf_device *device, char path[PATH_MAX]);

/* Returns an array of valid entries, or NULL if there is no file. It also returns NULL, with an
 * error, if the file must be ignored: CLF_ERROR_UNSUPPORTED if a later release wrote it. */
json_t *clf_tuning_read(const clf_device *device, clf_error **error);

/* Likewise, from text that is an array of such files. The driver and compute units may differ. */
json_t *clf_tuning_read_shipped(const clf_device *device, const char *text);

/* Fails if clf_tuning_write is bound to, so that no time is spent on tuning that can't be stored.
 */
bool clf_tuning_is_writable(const clf_device *device, clf_error **error);

/* Reads the file again and adds the entry, in place of any entry of that subject and work. Any
 * number of processes may do so at once. A file that must be ignored is kept under another name. */
bool clf_tuning_write(const clf_device *device, clf_entry *entry, clf_error **error);

#endif
