/* Which of a TIFF's images is read, and telling the user of the others. */
#ifndef CLI_FILES_TIFF_CHOICE_H
#define CLI_FILES_TIFF_CHOICE_H

#include "files/ome_set.h"
#include "files/tiff_series.h"

/* It starts as zeros. */
typedef struct {
    const tiff_image *base;  /* The largest level. */
    const tiff_image *image; /* The level that is read. */
    GPtrArray *series;       /* Those that it is made of: one, or several that make one stack. */
    tiff_image *joined;      /* That stack, or NULL. */
} tiff_choice;

/* Follows the reader's choice, and records what that leaves out. `series` has all that are in
 * `pages`, and `ome` is where they came from, if it has stacks. */
bool tiff_choose(tiff_choice *choice, tiff_catalogue *catalogue, const GPtrArray *series,
                 const GPtrArray *pages, const ome_set *ome, GError **error);
void tiff_choice_clear(tiff_choice *choice);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tiff_choice, tiff_choice_clear)

#endif
