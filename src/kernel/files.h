/* Reading a kernel's files, and joining them into one text. */
#ifndef CLF_KERNEL_FILES_H
#define CLF_KERNEL_FILES_H

#include "source/options.h"

/* Returns the text, to be freed. It starts from the file `path`, or from `source` if that is NULL.
 * `complete` is as for clf_flatten. */
char *clf_read_kernel(const char *path, const char *source, const clf_options *options,
                      bool *complete, clf_error **error);

/* The build options that let the compiler find what we could not. Returns false if they don't fit.
 */
bool clf_folder_options(const char *path, const clf_options *options, char *text, size_t size);

#endif
