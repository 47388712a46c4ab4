/* Build options. Drivers disagree on how to quote them, so -D and -I never reach a driver as
 * options: they become part of the source. */
#ifndef CLF_SOURCE_OPTIONS_H
#define CLF_SOURCE_OPTIONS_H

#include <clfleet/error.h>

#define CLF_MAX_FOLDERS 64
#define CLF_MAX_OPTION_BYTES ((size_t)1 << 20)
#define CLF_MAX_FLAG_BYTES 1024 /* Of the options that reach a driver. */

typedef struct {
    char *defines; /* A #define line for each -D. */
    char *flags;   /* All that is neither -D nor -I. */
    const char *folders[CLF_MAX_FOLDERS];
    unsigned folder_count;
    char *words; /* What `folders` point into. */
} clf_options;

/* `text` is split into words as a shell would. Clear the options whether or not this succeeds. */
bool clf_options_parse(clf_options *options, const char *text, clf_error **error);
void clf_options_clear(clf_options *options);

#endif
