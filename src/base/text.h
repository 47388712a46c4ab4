/* Building a string with stdio. */
#ifndef CLF_BASE_TEXT_H
#define CLF_BASE_TEXT_H

#include "base/error.h"

#include <stdio.h>
#include <stdlib.h>

/* It must not move while it is open. */
typedef struct {
    FILE *file;
    char *data;
    size_t size;
} clf_text;

static inline bool clf_text_open(clf_text *text, clf_error **error) {
    *text = (clf_text){0};
    text->file = open_memstream(&text->data, &text->size);
    return clf_allocated(text->file, error);
}

/* Returns the string, to be freed, or NULL if memory ran out or `keep` is false. */
static inline char *clf_text_close(clf_text *text, bool keep, clf_error **error) {
    bool whole = text->file && !ferror(text->file);
    whole &= text->file && fclose(text->file) == 0;
    if (keep && clf_allocated(whole ? text->data : NULL, error))
        return text->data;
    free(text->data);
    return NULL;
}

#endif
