/* The smaller levels of one plane at a time. While a level's rows go by, the next level is made of
 * them, and waits in a temporary file. Level 0 is the plane itself. */
#ifndef CLI_FILES_PYRAMID_H
#define CLI_FILES_PYRAMID_H

#include "files/image.h"

/* A TIFF's sides are under 2^32. */
#define PYRAMID_MAX_LEVELS 32

typedef struct pyramid pyramid;

/* Whether a plane gets a smaller level: it is more than one tile, and both its sides can halve. */
bool pyramid_has_levels(const image_layout *layout);

/* The temporary file goes beside `output`. */
pyramid *pyramid_new(const image_layout *layout, const output_file *output, GError **error);
void pyramid_free(pyramid *levels);

unsigned pyramid_count(const pyramid *levels);

const image_layout *pyramid_level(const pyramid *levels, unsigned index);

/* Takes the rows of a plane, in order. */
bool pyramid_take(pyramid *levels, size_t first, size_t count, const void *rows, GError **error);

typedef bool pyramid_sink(void *user, size_t first, size_t count, const void *rows, GError **error);

/* Gives all the rows of a level. Once a plane is taken, call this for each from 1 on, in order. */
bool pyramid_give(pyramid *levels, unsigned index, pyramid_sink *sink, void *user, GError **error);

#endif
