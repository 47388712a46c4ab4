/* Joining a file and all that it includes into one text. That text alone decides what is built, so
 * neither our cache nor a driver's can miss a change to a header. #line directives keep the user's
 * own names and line numbers in build logs. */
#ifndef CLF_SOURCE_FLATTEN_H
#define CLF_SOURCE_FLATTEN_H

#include "source/file.h"

#define CLF_MAX_SOURCE_FILES 1024

typedef struct {
    /* Looks for `name` as `includer` would, which is NULL for a name in angle brackets. Sets
     * `*found` to NULL if there is no such file, and to the same pointer each time for the same
     * file. There are at most CLF_MAX_SOURCE_FILES. */
    bool (*find)(void *user, const clf_source_file *includer, const char *name,
                 const clf_source_file **found, clf_error **error);
    void *user;
} clf_file_finder;

/* Returns the text, to be freed. It starts with `defines`. `*complete` is false if a macro names an
 * included file, which only the compiler can then find. */
char *clf_flatten(const clf_source_file *root, const char *defines, clf_file_finder finder,
                  bool *complete, clf_error **error);

#endif
