/* What ImageJ keeps in tags of its own, beside its description. */
#ifndef CLI_FILES_IMAGEJ_TAGS_H
#define CLI_FILES_IMAGEJ_TAGS_H

#include "files/metadata.h"
#include "files/tiff.h"

#define IMAGEJ_TABLE_COLOURS 256

/* Rewrites the labels, colour tables, overlays and display ranges among `tags`: with their numbers
 * in the other byte order, or with only what is true of an output. They are removed if they are
 * damaged. */
void imagej_tags_swap(GArray *tags);
void imagej_tags_fit(GArray *tags, const image_layout *output);

/* ImageJ gives an image of any depth a ColorMap of 256 colours. Past 8 bits, libtiff neither reads
 * nor writes one of that size. */

/* Of the page that libtiff is on. Returns NULL if it has none. */
GBytes *imagej_table_read(const tiff_file *file);

/* Sets the table on the first page under a spare tag number, which the second call changes to
 * ColorMap's once the file is complete. */
void imagej_table_set(TIFF *handle, GBytes *table);
bool imagej_table_rename(int fd, GError **error);

#endif
