/* The images of an OME-TIFF, which may be spread over several files of one folder. */
#ifndef CLI_FILES_OME_SET_H
#define CLI_FILES_OME_SET_H

#include "files/ome_read.h"

/* It starts as zeros. */
typedef struct {
    char *text; /* In UTF-8. */
    ome_document document;
    GArray *stacks;   /* Of ome_stack. NULL if the description is not about these pages. */
    GPtrArray *pages; /* Of every file. */
} ome_set;

/* `own` are the directories of the reader's file, and `text` is its description. With none, the
 * reader's file is the set's companion, which is only XML. Warns of planes that are missing. */
bool ome_set_read(ome_set *set, tiff_catalogue *catalogue, GPtrArray *own, const char *text,
                  GError **error);
void ome_set_clear(ome_set *set);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ome_set, ome_set_clear)

#endif
