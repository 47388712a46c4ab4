/* Sorting a TIFF's pages into series, each an image with the levels of its pyramid. They are
 * numbered as tifffile numbers them. */
#ifndef CLI_FILES_TIFF_SERIES_H
#define CLI_FILES_TIFF_SERIES_H

#include "files/ome_read.h"

/* A series, or one of its smaller levels. */
typedef struct {
    /* With `in_subs`, its planes are in SubIFD number `sub` of each of these. Those are listed only
     * if the image is read. */
    GPtrArray *pages;
    bool in_subs;
    size_t sub;

    const tiff_directory *first; /* The page of its first plane. */
    size_t planes;
    size_t depth;         /* The planes in a volume, if the series knows that, or else 0. */
    const ome_stack *ome; /* Or NULL. */
    GPtrArray *levels;    /* Of tiff_image, without itself. */
} tiff_image;

/* It takes `pages`, which is not empty. */
tiff_image *tiff_image_new(GPtrArray *pages);
void tiff_image_free(void *pointer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tiff_image, tiff_image_free)

/* Gives a new array of the pages of its planes, once they are known to make a stack. */
GPtrArray *tiff_image_list(tiff_catalogue *catalogue, const tiff_image *image, GError **error);

/* Makes every SubIFD of an image one of its levels, or only those that are smaller copies. */
void tiff_image_find_levels(tiff_catalogue *catalogue, tiff_image *image, bool all);

/* These append to an array of tiff_image. */
void tiff_series_of_ome(tiff_catalogue *catalogue, const GArray *stacks, GPtrArray *series);
bool tiff_series_of_scn(const GPtrArray *pages, GPtrArray *series, GError **error);

/* Appends series for those of `pages` that are in none yet. */
bool tiff_series_of_rest(tiff_catalogue *catalogue, const GPtrArray *pages, bool is_slide,
                         GPtrArray *series, GError **error);

/* What the pages of a stack that starts with `first` give its description to be checked against. */
described_file tiff_described(const tiff_directory *first, size_t pages);

#endif
